import * as z from 'zod';
import { base64, fields, metadata, objectName } from './fields';

const common = { apiVersion: z.literal('v1'), metadata: metadata(objectName), immutable: z.boolean().optional() };
const texts = z.record(z.string(), z.string()).optional();
const bytes = z.record(z.string(), base64).optional();

export const configMapSchema = fields({ ...common, kind: z.literal('ConfigMap'), data: texts, binaryData: bytes });

export const secretSchema = fields({
  ...common,
  kind: z.literal('Secret'),
  type: z.string().optional(),
  data: bytes,
  stringData: texts,
});

export type SecretDocument = z.infer<typeof secretSchema>;
