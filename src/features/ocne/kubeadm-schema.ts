import * as z from 'zod';
import { IMAGE_TAG, LABEL_VALUE, QUALIFIED_NAME, REGISTRY } from '../../formats/syntax';
import { addIssue, duration, fields, text } from '../../inventory/schema/fields';

export const optionalText = z.string().optional();
export const optionalTexts = z.array(z.string()).optional();
export const optionalFlag = z.boolean().optional();
export const port = z.int().min(1).max(65535);

/** Known, so that it is refused as a credential and not as a misspelling. Its type admits no value. */
export const credential = (z.unknown() as z.ZodType as z.ZodType<never>).describe('Refused: a credential.').optional();

const args = z.record(z.string(), z.string()).optional();
const image = { imageRepository: text(REGISTRY).optional(), imageTag: text(IMAGE_TAG).optional() };
const typeMeta = { apiVersion: optionalText, kind: optionalText };

const component = {
  extraArgs: args,
  extraVolumes: z
    .array(
      fields({
        name: z.string(),
        hostPath: z.string(),
        mountPath: z.string(),
        pathType: optionalText,
        readOnly: optionalFlag,
      }),
    )
    .optional(),
};

const etcd = fields({
  local: fields({
    ...image,
    dataDir: optionalText,
    extraArgs: args,
    peerCertSANs: optionalTexts,
    serverCertSANs: optionalTexts,
  }).optional(),
  external: fields({
    endpoints: z.array(z.string()),
    caFile: z.string(),
    certFile: z.string(),
    keyFile: z.string(),
  }).optional(),
}).superRefine(({ local, external }, context) => {
  if (local && external) addIssue(context, ['local'], 'is set, and so is external', 'Keep one.');
});

export const clusterConfiguration = fields({
  ...typeMeta,
  apiServer: fields({ ...component, certSANs: optionalTexts, timeoutForControlPlane: duration.optional() }).optional(),
  controllerManager: fields(component).optional(),
  scheduler: fields(component).optional(),
  etcd: etcd.optional(),
  dns: fields({
    ...image,
    imageTag: z
      .string()
      .regex(/^v?\d+\.\d+\.\d+[-\w.]*$/, 'a version of CoreDNS, such as v1.9.3')
      .optional(),
  }).optional(),
  networking: fields({ dnsDomain: optionalText, podSubnet: optionalText, serviceSubnet: optionalText }).optional(),
  certificatesDir: optionalText,
  clusterName: optionalText,
  controlPlaneEndpoint: optionalText,
  featureGates: z.record(z.string(), z.boolean()).optional(),
  imageRepository: image.imageRepository,
  kubernetesVersion: optionalText,
});

export const time = z.iso.datetime({ precision: 0, error: 'a time in UTC, such as 2030-01-31T08:00:00Z' });

const localAPIEndpoint = fields({ advertiseAddress: optionalText, bindPort: port.optional() }).optional();

const taint = fields({
  key: text(QUALIFIED_NAME),
  value: text(LABEL_VALUE).optional(),
  effect: z.enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute']),
  timeAdded: time.optional(),
});

const node = {
  ...typeMeta,
  nodeRegistration: fields({
    name: optionalText,
    criSocket: optionalText,
    ignorePreflightErrors: optionalTexts,
    kubeletExtraArgs: args,
    taints: z.array(taint).optional(),
  }).optional(),
  patches: fields({ directory: optionalText }).optional(),
  skipPhases: optionalTexts,
};

export const initConfiguration = fields({ ...node, localAPIEndpoint, bootstrapTokens: credential });

export const joinConfiguration = fields({
  ...node,
  caCertPath: optionalText,
  controlPlane: fields({ localAPIEndpoint }).optional(),
  discovery: fields({
    bootstrapToken: fields({
      apiServerEndpoint: optionalText,
      caCertHashes: optionalTexts,
      unsafeSkipCAVerification: optionalFlag,
      token: credential,
    }).optional(),
    file: fields({ kubeConfigPath: z.string() }).optional(),
    timeout: duration.optional(),
    tlsBootstrapToken: credential,
  }).optional(),
});
