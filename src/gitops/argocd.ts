import { posix } from 'node:path';
import type { ApiObjectProps } from 'cdk8s';
import { keptMetadata, prunableMetadata } from '../ocm/marks';
import type { WrittenKind } from '../ocm/kinds';
import { provisionKinds } from '../features/provision/kinds';
import { ARGO_HEALTH_CHECKS } from './health';
import { writtenKinds } from './kinds';
import { applicationName, OWN_SERVER } from './layout';
import { objectsFile } from './objects';
import type { Application, ArgoSettings, Tool } from './types';

const API_VERSION = 'argoproj.io/v1alpha1';

const provisionProject = ({ project }: ArgoSettings): string => applicationName(project, 'provision');

function project(settings: ArgoSettings, name: string, purpose: string, all: readonly WrittenKind[]): ApiObjectProps {
  const { namespace, serviceAccountName } = settings;
  const whitelist = (namespaced: boolean): object[] => [
    ...new Map(
      all
        .filter(({ isNamespaced }) => isNamespaced === namespaced)
        .map(({ group, kind }) => [`${kind}.${group}`, { group, kind }]),
    ).values(),
  ];
  // A list of the clusters would change with each new one.
  const anywhere = { server: '*', namespace: '*' };
  return {
    apiVersion: API_VERSION,
    kind: 'AppProject',
    metadata: keptMetadata({ name, namespace }),
    spec: {
      description: `The ${purpose} of the fleet ${settings.fleetName}`,
      sourceRepos: [settings.repository.url],
      destinations: [anywhere],
      // With impersonation on, Argo CD refuses a destination that has no entry.
      destinationServiceAccounts: serviceAccountName && [
        { ...anywhere, defaultServiceAccount: `${namespace}:${serviceAccountName}` },
      ],
      clusterResourceWhitelist: whitelist(false),
      namespaceResourceWhitelist: whitelist(true),
    },
  };
}

/** It has no finalizer, so deleting it leaves all that it applied. */
function application(
  settings: ArgoSettings,
  { name, folder, provisions, target = OWN_SERVER }: Application,
): ApiObjectProps {
  const annotations = {
    // On Applications that hold Applications it makes for needless syncs, and there are no defaults to allow for.
    ...(!folder.startsWith('gitops') && { 'argocd.argoproj.io/compare-options': 'ServerSideDiff=true' }),
    // The application's own folder. A lone dot is a number to some readers of YAML 1.1.
    'argocd.argoproj.io/manifest-generate-paths': './',
  };
  return {
    apiVersion: API_VERSION,
    kind: 'Application',
    metadata: prunableMetadata({ name, namespace: settings.namespace, annotations }),
    spec: {
      project: provisions ? provisionProject(settings) : settings.project,
      source: {
        repoURL: settings.repository.url,
        targetRevision: settings.repository.revision,
        path: posix.join(settings.path, folder),
      },
      destination: target.startsWith('https://') ? { server: target } : { name: target },
      syncPolicy: {
        automated: { prune: true, selfHeal: true },
        syncOptions: ['ServerSideApply=true'],
        // A cluster's two halves race. `refresh` lets a later commit replace the one that is being retried.
        retry: { limit: -1, refresh: true, backoff: { duration: '10s', factor: 2, maxDuration: '5m' } },
      },
    },
  };
}

export function argoCd(settings: ArgoSettings): Tool {
  // Under its own name, so that no way of applying it can replace the user's argocd-cm.
  const metadata = prunableMetadata({
    name: applicationName('kfleet-health', settings.fleetName),
    namespace: settings.namespace,
  });
  return {
    // Argo CD reads only the top level of a folder.
    rootFolder: 'gitops',
    foundation: [
      objectsFile(
        '20-project',
        project(settings, settings.project, 'agents', Object.values(writtenKinds(settings)).flat()),
      ),
      objectsFile('30-health-checks', { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: ARGO_HEALTH_CHECKS }),
    ],
    provisionFoundation: [
      objectsFile(
        '21-provision-project',
        project(settings, provisionProject(settings), 'new clusters', provisionKinds(settings.providers)),
      ),
    ],
    application: (folder) => application(settings, folder),
  };
}
