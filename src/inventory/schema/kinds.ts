import * as z from 'zod';
import { gcpClusterSchema } from '../../provision/gcp/schema';
import { jujuControllerSchema } from '../../provision/juju/schema';
import { ocneClusterSchema } from '../../provision/ocne/schema';
import { configMapSchema, secretSchema } from './core';
import { fleetRemains, fleetSchema } from './fleet';
import { klusterletConfigSchema } from './klusterlet-config';
import { managedClusterSchema } from './managed-cluster';

export const SCHEMAS = {
  Fleet: fleetSchema,
  ManagedCluster: managedClusterSchema,
  KlusterletConfig: klusterletConfigSchema,
  ConfigMap: configMapSchema,
  Secret: secretSchema,
  OCNECluster: ocneClusterSchema,
  GCPOpenShiftCluster: gcpClusterSchema,
  JujuController: jujuControllerSchema,
};

export type Kind = keyof typeof SCHEMAS;
export type DocumentOf<K extends Kind> = z.infer<(typeof SCHEMAS)[K]>;

/** What must be left of a faulty document for the rules to go on with it. */
export const REMAINS: Record<Kind, z.ZodType> = {
  Fleet: fleetRemains,
  ManagedCluster: managedClusterSchema.partial({ apiVersion: true }),
  KlusterletConfig: klusterletConfigSchema.partial({ apiVersion: true }),
  ConfigMap: configMapSchema.partial({ apiVersion: true }),
  Secret: secretSchema.partial({ apiVersion: true }),
  OCNECluster: ocneClusterSchema,
  GCPOpenShiftCluster: gcpClusterSchema,
  JujuController: jujuControllerSchema,
};

/** A JSON Schema of one inventory document, for editors. Rules that span fields or documents are not in it. */
export function inventoryJsonSchema(): object {
  // A strict validator refuses a schema with a format that it does not know. Each has a pattern that says the same.
  const override = ({ jsonSchema }: { jsonSchema: { format?: string } }): void => {
    delete jsonSchema.format;
  };
  const options = { io: 'input', target: 'draft-7', override } as const;
  const when = (kind: string, then: object): object => ({
    if: { type: 'object', properties: { kind: { const: kind } }, required: ['kind'] },
    then,
  });
  const kinds = Object.entries(SCHEMAS).map(([kind, schema]) =>
    when(kind, { ...z.toJSONSchema(schema, options), $schema: undefined }),
  );
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A kfleet inventory document',
    type: ['object', 'null'],
    properties: { kind: { enum: [...Object.keys(SCHEMAS), 'List'] } },
    required: ['apiVersion', 'kind'],
    allOf: [...kinds, when('List', { type: 'object', properties: { items: { type: 'array', items: { $ref: '#' } } } })],
  };
}
