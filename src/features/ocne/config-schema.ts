import * as z from 'zod';
import type { Assert, SameShape } from '../../formats/same-shape';
import { parseProxyUrl } from '../../formats/urls';
import { addIssue, fields, int32, objectName, uniqueBy } from '../../inventory/schema/fields';
import type { OcneConfigSpec } from './config-props';
import { refuseCredentials } from './credentials';
import {
  clusterConfiguration,
  credential,
  initConfiguration,
  joinConfiguration,
  optionalFlag,
  optionalText,
  optionalTexts,
} from './kubeadm-schema';

const fromSecret = fields({
  secret: fields({ name: objectName, key: z.string().regex(/^[-\w.]+$/, 'a key of the Secret') }),
}).optional();

const file = fields({
  path: z.string().min(1, 'a path'),
  content: optionalText,
  contentFrom: fromSecret,
  encoding: z.enum(['base64', 'gzip', 'gzip+base64']).optional(),
  owner: optionalText,
  permissions: optionalText,
  append: optionalFlag,
}).superRefine(({ content, contentFrom }, context) => {
  if (content && contentFrom) addIssue(context, ['content'], 'is set, and so is contentFrom', 'Keep one.');
});

const user = fields({
  name: z.string(),
  gecos: optionalText,
  groups: optionalText,
  homeDir: optionalText,
  inactive: optionalFlag,
  lockPassword: optionalFlag,
  passwd: credential,
  passwdFrom: fromSecret,
  primaryGroup: optionalText,
  shell: optionalText,
  sshAuthorizedKeys: optionalTexts,
  sudo: optionalText,
});

const partition = fields({
  device: z.string(),
  layout: z.boolean(),
  overwrite: optionalFlag,
  tableType: z.enum(['mbr', 'gpt']).optional(),
});

const filesystem = fields({
  device: z.string(),
  filesystem: z.string(),
  label: z.string(),
  extraOpts: optionalTexts,
  overwrite: optionalFlag,
  partition: optionalText,
  replaceFS: optionalText,
});

const proxy = z
  .string()
  .superRefine((url, context) => {
    // The value is not quoted, since it may hold a password.
    if (url && !parseProxyUrl(url)) {
      addIssue(
        context,
        [],
        'is not the URL of a proxy',
        'Write it like http://proxy.example.com:3128, with no password.',
      );
    }
  })
  .optional();

const config = fields({
  clusterConfiguration: clusterConfiguration.optional(),
  initConfiguration: initConfiguration.optional(),
  joinConfiguration: joinConfiguration.optional(),
  files: z.array(file).superRefine(uniqueBy('path')).optional(),
  users: z.array(user).optional(),
  ntp: fields({ enabled: optionalFlag, servers: optionalTexts }).optional(),
  diskSetup: fields({
    partitions: z.array(partition).optional(),
    filesystems: z.array(filesystem).optional(),
  }).optional(),
  mounts: z.array(z.array(z.string())).optional(),
  preOCNECommands: optionalTexts,
  postOCNECommands: optionalTexts,
  verbosity: int32.min(0).optional(),
  useExperimentalRetryJoin: optionalFlag,
  format: z.enum(['cloud-config', 'ignition']).optional(),
  ignition: fields({
    containerLinuxConfig: fields({ additionalConfig: optionalText, strict: optionalFlag }).optional(),
  }).optional(),
  imageConfiguration: fields({
    proxy: fields({ httpProxy: proxy, httpsProxy: proxy, noProxy: optionalText }).optional(),
    dependencies: fields({ skipInstall: optionalFlag }).optional(),
  }).optional(),
});

export type { OcneConfigSpec };

export type OcneConfigSpecMatchesSchema = Assert<SameShape<OcneConfigSpec, z.infer<typeof config>>>;

function checkIgnition(spec: OcneConfigSpec, context: z.RefinementCtx): void {
  if (spec.format !== 'ignition') {
    if (spec.ignition)
      addIssue(context, ['ignition'], 'needs the format ignition', 'Set format: ignition, or remove it.');
    return;
  }
  const refuse = (...path: (string | number)[]): void => {
    addIssue(context, path, 'is $value, which the format ignition does not support', 'Remove it, or use cloud-config.');
  };
  if (spec.useExperimentalRetryJoin) refuse('useExperimentalRetryJoin');
  spec.users?.forEach(({ inactive }, index) => {
    if (inactive) refuse('users', index, 'inactive');
  });
  spec.files?.forEach(({ encoding }, index) => {
    if (encoding?.startsWith('gzip')) refuse('files', index, 'encoding');
  });
  spec.diskSetup?.partitions?.forEach(({ tableType }, index) => {
    if (tableType === 'mbr') refuse('diskSetup', 'partitions', index, 'tableType');
  });
  spec.diskSetup?.filesystems?.forEach((each, index) => {
    for (const key of ['partition', 'replaceFS'] as const) {
      if (each[key] !== undefined) refuse('diskSetup', 'filesystems', index, key);
    }
  });
}

export const ocneConfigSchema = config.superRefine((spec, context) => {
  refuseCredentials(spec, context);
  checkIgnition(spec, context);
});
