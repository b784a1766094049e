import * as z from 'zod';
import type { Assert, SameShape } from '../../formats/same-shape';
import { DNS_LABEL, DNS_SUBDOMAIN } from '../../formats/syntax';
import type { KlusterletConfigSpec } from '../../ocm/klusterlet-config';
import {
  base64,
  addIssue,
  duration,
  DURATION,
  fields,
  int32,
  isDuration,
  labels,
  metadata,
  objectName,
  proxyUrl,
  serverUrlOrEmpty,
  text,
  textOrEmpty,
  uniqueBy,
} from './fields';
import { tolerations } from './pods';

export const mirrors = z.array(fields({ source: z.string().optional(), mirror: z.string() }));

const arn = z
  .string()
  .regex(
    /^arn:aws:eks:[-A-Za-z0-9]+:\d{12}:cluster\/[-A-Za-z0-9]+$/,
    'like arn:aws:eks:<region>:<account>:cluster/<name>',
  );

const bootstrapKubeConfigs = fields({
  type: z.enum(['None', 'LocalSecrets']).optional(),
  localSecretsConfig: fields({
    hubConnectionTimeoutSeconds: int32.min(180).optional(),
    kubeConfigSecrets: z
      // Each becomes part of a file name.
      .array(fields({ name: objectName.max(200, 'at most 200 characters') }))
      .superRefine(uniqueBy('name'))
      .optional(),
  }).optional(),
});

const unusedText = z.string().optional();

export const configSpec = fields({
  hubKubeAPIServerConfig: fields({
    url: serverUrlOrEmpty.optional(),
    proxyURL: proxyUrl.optional(),
    serverVerificationStrategy: z
      .enum(['UseAutoDetectedCABundle', 'UseCustomCABundles', 'UseSystemTruststore'])
      .optional(),
    trustedCABundles: z
      .array(fields({ name: z.string(), caBundle: fields({ namespace: text(DNS_LABEL), name: objectName }) }))
      .superRefine(uniqueBy('name'))
      .optional(),
  }).optional(),
  hubKubeAPIServerURL: serverUrlOrEmpty.optional().describe('Deprecated: use hubKubeAPIServerConfig.'),
  hubKubeAPIServerCABundle: base64.optional().describe('Deprecated: use hubKubeAPIServerConfig.'),
  hubKubeAPIServerProxyConfig: fields({
    httpProxy: proxyUrl.optional(),
    httpsProxy: proxyUrl.optional(),
    caBundle: base64.optional(),
  })
    .optional()
    .describe('Deprecated: use hubKubeAPIServerConfig.'),
  registries: mirrors.optional(),
  pullSecret: fields({
    name: textOrEmpty(DNS_SUBDOMAIN).optional(),
    namespace: textOrEmpty(DNS_LABEL).optional(),
    apiVersion: z.literal('v1').optional(),
    kind: z.literal('Secret').optional(),
    fieldPath: unusedText,
    resourceVersion: unusedText,
    uid: unusedText,
  }).optional(),
  nodePlacement: fields({ nodeSelector: labels.optional(), tolerations: tolerations.optional() }).optional(),
  installMode: fields({
    type: z.enum(['default', 'noOperator']).optional(),
    noOperator: fields({
      postfix: z
        .string()
        .regex(
          /^([-a-z0-9]{0,32}[a-z0-9])?$/,
          'at most 33 lower-case letters, digits and hyphens, not ending in a hyphen',
        )
        .optional(),
    }).optional(),
  }).optional(),
  appliedManifestWorkEvictionGracePeriod: z
    .string()
    .refine((value) => value === '' || value === 'INFINITE' || isDuration(value), `INFINITE or ${DURATION}`)
    .optional(),
  workStatusSyncInterval: duration.optional(),
  featureGates: z
    .array(fields({ feature: z.string(), mode: z.enum(['Enable', 'Disable']).optional() }))
    .superRefine(uniqueBy('feature'))
    .optional(),
  clusterClaimConfiguration: fields({ maxCustomClusterClaims: z.int().min(0).max(100).optional() }).optional(),
  registrationDriver: fields({
    authType: z.enum(['csr', 'awsirsa', 'grpc']).optional(),
    awsIrsa: fields({ hubClusterArn: arn, managedClusterArn: arn }).optional(),
  })
    .superRefine(({ authType, awsIrsa }, context) => {
      if (authType === 'awsirsa' && !awsIrsa) {
        addIssue(
          context,
          [],
          'has the authType awsirsa, but no awsIrsa',
          'Add awsIrsa, with the ARNs of both clusters.',
        );
      }
    })
    .optional(),
  addOnKubeClientRegistrationDriver: fields({
    authType: z.enum(['csr', 'token']).optional(),
    token: fields({ expirationSeconds: z.int().min(0).optional() }).optional(),
  }).optional(),
  multipleHubsConfig: fields({
    genBootstrapKubeConfigStrategy: z.enum(['Default', 'IncludeCurrentHub']).optional(),
    bootstrapKubeConfigs: bootstrapKubeConfigs.optional(),
  }).optional(),
  bootstrapKubeConfigs: bootstrapKubeConfigs.optional().describe('From older hubs: use multipleHubsConfig.'),
}).superRefine((config, context) => {
  if (config.multipleHubsConfig && config.bootstrapKubeConfigs?.type === 'LocalSecrets') {
    addIssue(
      context,
      ['bootstrapKubeConfigs'],
      'is the older form of multipleHubsConfig, which is set too',
      'Keep one.',
    );
  }
});

export const klusterletConfigSchema = fields({
  apiVersion: z.literal('config.open-cluster-management.io/v1alpha1'),
  kind: z.literal('KlusterletConfig'),
  metadata: metadata(objectName),
  spec: configSpec.optional(),
  status: z.unknown().optional(),
});

export type KlusterletConfigDocument = z.infer<typeof klusterletConfigSchema>;

export type { KlusterletConfigSpec };

export type KlusterletConfigSpecMatchesSchema = Assert<SameShape<KlusterletConfigSpec, z.infer<typeof configSpec>>>;
