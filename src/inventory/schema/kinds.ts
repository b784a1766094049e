import * as z from 'zod';
import { remember } from '../../formats/memo';
import { DNS_LABEL } from '../../formats/syntax';
import type * as gcp from '../../features/gcp/schema';
import type * as juju from '../../features/juju/schema';
import type * as ocne from '../../features/ocne/schema';
import { configMapSchema, secretSchema } from './core';
import { text } from './fields';
import { lenientFleetSchema, fleetSchema } from './fleet';
import { klusterletConfigSchema } from './klusterlet-config';
import { managedClusterSchema } from './managed-cluster';

/* eslint-disable @typescript-eslint/no-require-imports -- These schemas are slow to build, and few fleets need them. */
const SCHEMAS = {
  Fleet: () => fleetSchema,
  ManagedCluster: () => managedClusterSchema,
  KlusterletConfig: () => klusterletConfigSchema,
  ConfigMap: () => configMapSchema,
  Secret: () => secretSchema,
  OCNECluster: () => (require('../../features/ocne/schema') as typeof ocne).ocneClusterSchema,
  GCPOpenShiftCluster: () => (require('../../features/gcp/schema') as typeof gcp).gcpClusterSchema,
  JujuController: () => (require('../../features/juju/schema') as typeof juju).jujuControllerSchema,
};
/* eslint-enable @typescript-eslint/no-require-imports */

export type Kind = keyof typeof SCHEMAS;
export type DocumentOf<K extends Kind> = z.infer<ReturnType<(typeof SCHEMAS)[K]>>;

export const KINDS = Object.keys(SCHEMAS) as Kind[];

export const isKind = (kind: unknown): kind is Kind => typeof kind === 'string' && Object.hasOwn(SCHEMAS, kind);

export const schemaOf = (kind: Kind): z.ZodType => SCHEMAS[kind]();

const LENIENT_SCHEMAS: Partial<Record<Kind, () => z.ZodType>> = {
  Fleet: lenientFleetSchema,
  ManagedCluster: () => managedClusterSchema.partial({ apiVersion: true }),
  KlusterletConfig: () => klusterletConfigSchema.partial({ apiVersion: true }),
  ConfigMap: () => configMapSchema.partial({ apiVersion: true }),
  Secret: () => secretSchema.partial({ apiVersion: true }),
};

const builtLenientSchemas = new Map<Kind, z.ZodType>();

/** What must be left of a faulty document for the rules to go on with it, if that is less than its schema asks for. */
export function lenientSchemaOf(kind: Kind): (() => z.ZodType) | undefined {
  const build = LENIENT_SCHEMAS[kind];
  return build && (() => remember(builtLenientSchemas, kind, build));
}

const named = z.object({ metadata: z.object({ name: text(DNS_LABEL) }) });

const IDENTITIES: Partial<Record<Kind, z.ZodType>> = {
  OCNECluster: named,
  GCPOpenShiftCluster: named,
  JujuController: named.extend({ spec: z.object({ cluster: text(DNS_LABEL) }) }),
};

/**
 * What ties a document to its cluster. It stands in for one that lacks a required field, so that this tie is still
 * checked, and no other name is in doubt. The rules look no further into a faulty document of these kinds.
 */
export const identityOf = (kind: Kind, value: unknown): unknown => IDENTITIES[kind]?.safeParse(value).data;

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
  const kinds = KINDS.map((kind) =>
    when(kind, { ...z.toJSONSchema(schemaOf(kind), options), $schema: undefined }),
  );
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'A kfleet inventory document',
    type: ['object', 'null'],
    properties: { kind: { enum: [...KINDS, 'List'] } },
    required: ['apiVersion', 'kind'],
    allOf: [...kinds, when('List', { type: 'object', properties: { items: { type: 'array', items: { $ref: '#' } } } })],
  };
}
