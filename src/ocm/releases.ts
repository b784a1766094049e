export interface Version {
  readonly major: number;
  readonly minor: number;
  readonly patch: number;
}

/** Of a tag such as `v1.3.1` or `1.3.1-fips`. Undefined for any other. */
export function parseVersion(tag: string): Version | undefined {
  const [, major, minor, patch] = /^v?(\d+)\.(\d+)\.(\d+)(?:[-@]|$)/.exec(tag) ?? [];
  return major === undefined ? undefined : { major: Number(major), minor: Number(minor), patch: Number(patch) };
}

export const compareVersions = (a: Version, b: Version): number =>
  a.major - b.major || a.minor - b.minor || a.patch - b.patch;

/** What a release can have in a spec: a field or, after `=`, one value of it. A path passes through lists. */
type Additions = Readonly<Record<'Klusterlet' | 'ClusterManager', readonly string[]>>;

const REGISTRATION = 'registrationConfiguration';

/**
 * The minor releases of OCM that kfleet knows, each with what it added. Nothing has been taken away. The oldest is also
 * the oldest that the output is made for.
 */
export const RELEASES: Readonly<Record<string, Additions>> = {
  'v1.0': { Klusterlet: [`${REGISTRATION}.featureGates.feature=ClusterProperty`], ClusterManager: [] },
  'v1.1': {
    Klusterlet: [`${REGISTRATION}.clusterLabels`, `${REGISTRATION}.registrationDriver.authType=grpc`],
    ClusterManager: [
      'deployOption.default',
      'deployOption.hosted.registrationWebhookConfiguration.bindConfiguration',
      'deployOption.hosted.workWebhookConfiguration.bindConfiguration',
      `${REGISTRATION}.registrationDrivers.authType=grpc`,
      `${REGISTRATION}.registrationDrivers.grpc`,
      'serverConfiguration',
      'workConfiguration.featureGates.feature=CleanUpCompletedManifestWork',
    ],
  },
  'v1.2': {
    Klusterlet: [`${REGISTRATION}.addOnKubeClientRegistrationDriver`],
    ClusterManager: [
      `${REGISTRATION}.importerConfiguration`,
      ...['grpc', 'https'].flatMap((endpoint) =>
        ['loadBalancer', 'route', 'type=loadBalancer', 'type=route'].map(
          (field) => `serverConfiguration.endpointsExposure.${endpoint}.${field}`,
        ),
      ),
    ],
  },
  'v1.3': {
    Klusterlet: [],
    ClusterManager: ['deployOption.default.addonWebhookConfiguration', 'placementConfiguration'],
  },
};

export const MINORS = Object.keys(RELEASES);

export const minorOf = ({ major, minor }: Version): string => `v${major}.${minor}`;

const isAfter = (minor: string, version: Version): boolean => {
  const first = parseVersion(`${minor}.0`);
  return first !== undefined && compareVersions(first, version) > 0;
};

export const isTooOld = (version: Version): boolean => MINORS.every((minor) => isAfter(minor, version));

/** What later releases added to the spec of a kind, each with the first that has it. */
export const additionsAfter = (version: Version, kind: keyof Additions): { entry: string; since: string }[] =>
  Object.entries(RELEASES).flatMap(([since, additions]) =>
    isAfter(since, version) ? additions[kind].map((entry) => ({ entry, since })) : [],
  );
