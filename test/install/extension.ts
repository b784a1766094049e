import { Chart } from 'cdk8s';
import { defineExtension, KlusterletAgent } from 'cdk8s-klusterlet';
import { ConfigMap } from 'cdk8s-plus-27';

export default defineExtension({
  cluster({ chart, agent }) {
    new ConfigMap(chart, 'check', {
      metadata: { namespace: agent.namespace.name },
      data: { isShared: String(agent instanceof KlusterletAgent && chart.constructor === Chart) },
    });
  },
});
