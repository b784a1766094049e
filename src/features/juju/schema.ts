import { isIP } from 'node:net';
import * as z from 'zod';
import { DNS_LABEL, DNS_SUBDOMAIN, IMAGE } from '../../formats/syntax';
import { addIssue, fields, int32, metadata, objectName, text } from '../../inventory/schema/fields';
import { checkConstraints } from './constraints';
import { PREPARE, type Refusal } from './keys';
import {
  checkControllerConfig,
  checkControllerKeys,
  checkModelKeys,
  checkPoolAttributes,
  checkService,
  checkSharedFile,
} from './rules';

/** Fields that are known only so that their error can say more than "unknown". */
function refused(names: string[], [says, remedy]: Refusal): Record<string, z.ZodType> {
  const field = z
    .unknown()
    .superRefine((_, context) => {
      addIssue(context, [], says, remedy);
    })
    .optional()
    .describe(`Refused: it ${says}.`);
  return Object.fromEntries(names.map((name) => [name, field]));
}

const SECRETS = refused(['adminSecret', 'caCert', 'caPrivateKey'], ['stays out of Git', PREPARE]);

const REFUSED = {
  ...SECRETS,
  ...refused(
    ['buildAgent', 'bootstrapImage', 'series', 'bootstrapSeries', 'bootstrapBase'],
    ['is not supported by a controller on Kubernetes', 'Remove it. Juju runs the images of spec.agentVersion.'],
  ),
  ...refused(
    ['supportedBootstrapSeries', 'force', 'placement', 'metadataDir', 'jujuDbSnapPath', 'jujuDbSnapAssertionsPath'],
    ['is only for a controller on machines', 'Remove it.'],
  ),
};

/** Like `fields`, but the refused ones are neither offered in an error nor part of the type. */
function fieldsBut<Shape extends z.ZodRawShape>(shape: Shape, others: object): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).join(' ');
  return z.strictObject(
    { ...shape, ...others },
    { error: (issue) => (issue.code === 'unrecognized_keys' ? known : undefined) },
  );
}

// With "controller-" before it, it names a namespace.
const name = z
  .string()
  .regex(
    /^[a-z0-9](?:[-a-z0-9]{0,50}[a-z0-9])?$/,
    'at most 52 lower-case letters, digits and hyphens, with a letter or digit at each end',
  );

const seconds = int32.min(1).optional();

// A Service takes no IPv6 zone.
const address = z.string().refine((ip) => isIP(ip) !== 0 && !ip.includes('%'), 'an IP address, such as 192.0.2.10');

const bootstrap = fieldsBut(
  {
    timeout: seconds.describe('How long the client waits for the controller, in seconds. The default is 1200.'),
    retryDelay: seconds.describe('Seconds between two attempts to connect. The default is 5.'),
    addressesDelay: seconds.describe("Seconds between two looks for the controller's addresses. The default is 10."),
    serviceType: z
      .enum(['cluster', 'loadbalancer', 'external'])
      .optional()
      .describe('Without it, Juju chooses by the cloud that the cluster runs on.'),
    externalName: text(DNS_SUBDOMAIN).optional().describe('The DNS name for the serviceType external.'),
    externalIPs: z.array(address).optional().describe('For the serviceType external, or one for loadbalancer.'),
  },
  SECRETS,
).superRefine(checkService);

const key = z.string().regex(/^[A-Za-z0-9][-\w./]*$/, 'letters, digits, "-", "_", "." and "/"');

const configuration = z.record(
  key,
  z.union([z.string(), z.number(), z.boolean(), z.array(z.string())], 'text, a number, true, false or a list of texts'),
);

const modelConfiguration = configuration.superRefine(checkModelKeys).optional();
const constraints = z.string().superRefine(checkConstraints).optional();

const storagePool = fields({
  name: z.string().regex(/^[A-Za-z][-A-Za-z0-9]*$/, 'letters, digits and hyphens, with a letter first'),
  type: z.string().regex(/^[a-z][-a-z0-9]*$/, 'a storage provider, such as kubernetes'),
  attributes: z.record(key, z.string()).superRefine(checkPoolAttributes).optional(),
});

const settings = {
  image: text(IMAGE).describe('An image with sh, juju and kubectl on its path.'),
  agentVersion: z
    .string()
    .regex(/^\d{1,9}\.\d{1,9}(?:\.|-[a-z]+)\d{1,9}(?:\.\d{1,9})?$/, 'a version of Juju, such as 3.6.4 or 4.0-beta1')
    .optional()
    .describe('The default is the version of the client in the image.'),
  bootstrap: bootstrap.optional(),
  controllerConfig: configuration
    .superRefine(checkControllerKeys)
    .superRefine(checkControllerConfig)
    .optional()
    .describe("The controller's configuration, under Juju's own keys."),
  modelConfig: modelConfiguration.describe('Configuration of the model `controller`.'),
  modelDefaults: modelConfiguration.describe('Configuration of every model.'),
  constraints: constraints.describe('For the models, such as mem=2G.'),
  bootstrapConstraints: constraints.describe("For the controller's own pod, such as mem=4G root-disk=40G."),
  storageClass: objectName.optional().describe("Without it, Juju picks one of the cluster's storage classes."),
  storagePools: z
    .array(storagePool)
    .superRefine((pools, context) => {
      const remedy = 'Add it with `juju create-storage-pool` once the controller runs.';
      for (let index = 1; index < pools.length; index++)
        addIssue(context, [index], 'is one too many, as Juju takes one pool while it bootstraps', remedy);
    })
    .optional()
    .describe('At most one.'),
};

export const jujuSettingsSchema = fieldsBut({ name, ...settings }, REFUSED).superRefine(checkSharedFile);

const cluster = text(DNS_LABEL).describe('The ManagedCluster that the controller runs on.');

export const jujuControllerSchema = fields({
  apiVersion: z.literal('kfleet/v1'),
  kind: z.literal('JujuController'),
  metadata: metadata(name),
  spec: fieldsBut({ cluster, ...settings }, REFUSED).superRefine(checkSharedFile),
});

export type JujuControllerDocument = z.infer<typeof jujuControllerSchema>;
