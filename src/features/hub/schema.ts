import * as z from 'zod';
import type { Schema } from '../../constructs/openapi';
import { DNS_LABEL, IMAGE, IMAGE_TAG, REGISTRY } from '../../formats/syntax';
import { base64, fields, int32, objectName, text, uniqueBy } from '../../inventory/schema/fields';
import { patches } from '../../inventory/schema/patches';
import { clusterManagerSpecSchema } from './crd-schema';

/** What an API server accepts under a CRD's schema. A field that the server would drop is refused. */
function fromOpenApi(schema: Schema): z.ZodType {
  const { type, items, properties = {}, required = [], additionalProperties, pattern, maximum } = schema;
  if (schema.enum) return z.enum(schema.enum);
  if (type === 'boolean') return z.boolean();
  if (type === 'integer') return maximum === undefined ? z.int() : z.int().max(maximum);
  if (additionalProperties) return z.record(z.string(), fromOpenApi(additionalProperties));
  if (items) {
    const [key] = schema['x-kubernetes-list-map-keys'] ?? [];
    const list = z.array(fromOpenApi(items) as z.ZodType<Record<string, string>>);
    return key === undefined ? list : list.superRefine(uniqueBy(key));
  }
  if (type === 'object') {
    const shape = Object.entries(properties).map(([name, child]): [string, z.ZodType] => {
      const isNeeded = required.includes(name) && child.default === undefined;
      return [name, isNeeded ? fromOpenApi(child) : fromOpenApi(child).optional()];
    });
    return fields(Object.fromEntries(shape));
  }
  if (schema.format === 'byte') return base64;
  const matching = (what: string) => z.string().regex(new RegExp(pattern ?? ''), what);
  if (schema.anyOf) return z.union([z.int(), matching(QUANTITY)], QUANTITY);
  return pattern === undefined ? z.string() : matching(`a text that matches ${pattern}`);
}

const QUANTITY = 'a quantity, such as 500m or 2Gi';

const image = text(IMAGE).optional();

export const install = fields({
  version: text(IMAGE_TAG).optional().describe("The OCM release, and the tag of the hub's images."),
  registry: text(REGISTRY).optional().describe("Where the hub's images are."),
  images: fields({ operator: image, registration: image, work: image, placement: image, addOnManager: image })
    .optional()
    .describe('Whole image references, in place of registry and version.'),
  pullSecret: fields({ name: objectName, namespace: text(DNS_LABEL).optional() })
    .optional()
    .describe('The Secret with the registry credentials.'),
  replicaCount: int32.min(0).optional().describe("The replicas of the hub's operator."),
  clusterManager: (fromOpenApi(clusterManagerSpecSchema) as z.ZodType<Record<string, unknown>>)
    .optional()
    .describe("Laid over the ClusterManager's spec."),
  patches: patches.optional().describe('Changes to the objects of the folder manager, in order.'),
});

export type InstallFields = z.infer<typeof install>;
