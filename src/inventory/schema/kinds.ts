import type * as z from 'zod';
import { configMapSchema, secretSchema } from './core';
import { type FleetDocument, type FleetFields, fleetSchemas } from './fleet';
import { type KlusterletConfigDocument, klusterletConfigSchema } from './klusterlet-config';
import { type ManagedClusterDocument, managedClusterSchema, rowSchema } from './managed-cluster';

/** A kind of document that an inventory can hold. */
export interface DocumentKind<Document = unknown> {
  readonly kind: string;
  /** A function, because some are slow to build, and few fleets need them. */
  readonly schema: () => z.ZodType<Document>;
  /** What must be left of a faulty document for the rules to go on with it, if that is less than `schema` asks for. */
  readonly lenientSchema?: () => z.ZodType<Document>;
  /**
   * The fields that tie a document to its cluster. They stand in for one that lacks a required field, so that the tie
   * is still checked. The rules must look no further into a faulty document of such a kind.
   */
  readonly identity?: z.ZodType;
}

interface CoreDocuments {
  Fleet: FleetDocument;
  ManagedCluster: ManagedClusterDocument;
  KlusterletConfig: KlusterletConfigDocument;
  ConfigMap: z.infer<typeof configMapSchema>;
  Secret: z.infer<typeof secretSchema>;
}

export type Kind = keyof CoreDocuments;
export type DocumentOf<K extends Kind> = CoreDocuments[K];

const API_VERSIONS: Readonly<Record<string, string>> = {
  ManagedCluster: managedClusterSchema.shape.apiVersion.value,
  KlusterletConfig: 'config.open-cluster-management.io/v1alpha1',
  ConfigMap: 'v1',
  Secret: 'v1',
};

/** Of a kind that an inventory can hold. */
export const apiVersionOf = (kind: string): string => API_VERSIONS[kind] ?? 'kfleet/v1';

/** By their names. */
export type DocumentKinds = ReadonlyMap<string, DocumentKind>;

function kubernetesKind(kind: Kind, schema: z.ZodObject): DocumentKind {
  let lenient: z.ZodType | undefined;
  return { kind, schema: () => schema, lenientSchema: () => (lenient ??= schema.partial({ apiVersion: true })) };
}

/** What a table holds. */
export const ROW_KINDS: DocumentKinds = new Map([['ManagedCluster', kubernetesKind('ManagedCluster', rowSchema)]]);

/** The core's kinds, with what features add to them. */
export function documentKinds(fleetFields: readonly FleetFields[], more: readonly DocumentKind[]): DocumentKinds {
  const all = [
    { kind: 'Fleet', ...fleetSchemas(fleetFields) },
    kubernetesKind('ManagedCluster', managedClusterSchema),
    kubernetesKind('KlusterletConfig', klusterletConfigSchema),
    kubernetesKind('ConfigMap', configMapSchema),
    kubernetesKind('Secret', secretSchema),
    ...more,
  ];
  return new Map(all.map((each) => [each.kind, each]));
}
