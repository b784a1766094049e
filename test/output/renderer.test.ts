import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { ExternalSecrets, HubRegistration, KlusterletAgent, NoSecrets, PlainSecrets } from '../../src';
import { describeKubeconfigSecret } from '../../src/constructs/secrets';
import { HEADER } from '../../src/output/header';
import { Renderer } from '../../src/output/renderer';
import { toYaml } from '../../src/output/yaml';
import { planFleet } from '../../src/plan/fleet';
import { mixedFleet, PROVIDERS } from '../support/mixed-fleet';
import { render, scratch } from '../support/workspace';

test.each(Object.keys(PROVIDERS))('under %s, a fleet gets the objects of one plain App for each cluster', (name) => {
  const { clusters, lookUp } = planFleet([join(scratch({ 'fleet.yaml': mixedFleet(name) }), 'fleet.yaml')]);
  const { objects } = render(mixedFleet(name));
  expect(clusters).toHaveLength(8);
  for (const plan of clusters) {
    const secrets = {
      'external-secrets': () => new ExternalSecrets(plan.secrets),
      none: () => new NoSecrets(),
      plain: () => new PlainSecrets(lookUp),
    }[name]();
    const app = new App();
    const [agent, hub] = [new Chart(app, 'agent'), new Chart(app, 'hub')];
    new KlusterletAgent(agent, 'it', { ...plan.agent, secrets });
    new HubRegistration(hub, 'it', { ...plan.registration, secrets });
    expect(objects(`clusters/${plan.name}`)).toEqual(agent.toJson());
    expect(objects(`hub/${plan.name}`)).toEqual(hub.toJson());
  }
});

test('a stored delivery gets the header, and no other change', () => {
  const text = "kind:   Secret # unsorted, untidy\napiVersion: 'v1'\nsops:\n    mac: ENC[abc]\n";
  const secret = describeKubeconfigSecret({ name: 'a', source: { namespace: 'b', name: 'c' } });
  const provider = { deliver: () => ({ kind: 'stored', text }) };
  expect(new Renderer().render({ id: '30', secret, provider })).toBe(HEADER + text);
});

test('objects are laid out for review: identity first, block text, no folding and no anchors', () => {
  const [shared, long] = [{ b: 'x', a: 'z' }, 'word '.repeat(40).trim()];
  const object = { data: { long, file: 'a\nb\n' }, metadata: { labels: shared, name: 'x', annotations: shared } };
  expect(toYaml([{ ...object, kind: 'K', apiVersion: 'v1' }])).toBe(`---
apiVersion: v1
kind: K
metadata:
  name: x
  annotations:
    a: z
    b: x
  labels:
    a: z
    b: x
data:
  file: |
    a
    b
  long: ${long}
`);
});

test.each('on no y ~ null 0123 0o17 0O17 0X1F 0B11 1e3 1_000 1_0e3 4.10 12:30 2024-01-01 2024-1-1 = <<'.split(' '))(
  '%s is quoted, as a key and as a value',
  (text) => {
    expect(toYaml([{ [text]: text }])).toBe(`---\n"${text}": "${text}"\n`);
  },
);
