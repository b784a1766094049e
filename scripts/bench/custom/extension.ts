import { ApiObject, JsonPatch } from 'cdk8s';
import { defineExtension } from 'cdk8s-klusterlet';
import { ConfigMap } from 'cdk8s-plus-27';

export default defineExtension({
  cluster({ name, chart, hubChart, agent }) {
    agent.namespace.metadata.addLabel('example.com/site', name);
    agent.operator?.deployment.addJsonPatch(JsonPatch.add('/spec/revisionHistoryLimit', 2));
    agent.klusterlet.addJsonPatch(JsonPatch.add('/spec/workConfiguration', { kubeAPIQPS: 100 }));
    new ConfigMap(chart, 'site', { metadata: { namespace: agent.namespace.name }, data: { name } });
    // eslint-disable-next-line no-restricted-syntax -- this stands for a user's code
    new ApiObject(hubChart, 'proxy', {
      apiVersion: 'addon.open-cluster-management.io/v1alpha1',
      kind: 'ManagedClusterAddOn',
      metadata: { name: 'cluster-proxy' },
      spec: {},
    });
  },
});
