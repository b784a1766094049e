import { defineExtension } from 'cdk8s-klusterlet';
import { ConfigMap } from 'cdk8s-plus-27';

export default defineExtension({
  // Each store's applications learn from this where they run.
  cluster({ name, labels: { region }, chart }) {
    if (region === undefined) return;
    new ConfigMap(chart, 'store', {
      metadata: { name: 'store', namespace: 'kube-public' },
      data: { name, ordersUrl: `https://orders.${region}.example.com` },
    });
  },
});
