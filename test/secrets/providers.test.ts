import { X509Certificate } from 'node:crypto';
import { CA, cluster, ESO, fleet } from '../support/inventory';
import { CREDENTIALS, mixedFleet, PROVIDERS } from '../support/mixed-fleet';
import { parseObjects, render } from '../support/workspace';

const outputs = Object.fromEntries(Object.keys(PROVIDERS).map((name) => [name, render(mixedFleet(name))]));
const ofKind = (objects, kind) => objects.filter((object) => object.kind === kind);
const everyObject = (provider) => Object.values(outputs[provider].files).flatMap(parseObjects);

describe('external-secrets', () => {
  const { find, objects } = outputs['external-secrets'];
  const stored = (name) => `kfleet/test/secrets/${name}`;

  test.each([
    ['basic', []],
    ['grpc', []],
    [
      'proxied',
      [
        `${stored('open-cluster-management/proxy')} password`,
        `${stored('open-cluster-management/pull')} .dockerconfigjson`,
      ],
    ],
    ['roaming', [`${stored('open-cluster-management/backup')} kubeconfig`]],
    ['hosted', [`${stored('hosted/admin')} kubeconfig`]],
  ])('the cluster %s reads its own token and %j', (name, others) => {
    const data = ofKind(objects(`clusters/${name}`), 'ExternalSecret').flatMap(({ spec }) => spec.data);
    const read = data.map(({ remoteRef }) => `${remoteRef.key} ${remoteRef.property}`);
    expect(read.sort()).toEqual([`kfleet/test/clusters/${name} token`, ...others]);
  });

  test("the template shows the hub's address and CA", () => {
    const { kubeconfig } = find('clusters/basic', 'ExternalSecret').spec.target.template.data;
    expect(kubeconfig).toContain(
      `certificate-authority-data: ${btoa(CA.hub)}\n    server: https://hub.example.com:6443\n`,
    );
    expect(kubeconfig).toContain('token: {{ .token }}\n');
  });

  test('every Secret outlives its ExternalSecret', () => {
    const targets = ofKind(everyObject('external-secrets'), 'ExternalSecret').map(({ spec }) => spec.target);
    expect([...new Set(targets.map((it) => `${it.creationPolicy} ${it.deletionPolicy}`))]).toEqual(['Orphan Retain']);
  });

  test.each([
    [undefined, 'a-bootstrap-sa-token-1'],
    ['7', 'a-bootstrap-sa-token-7'],
  ])('with the token generation %s, the hub has Kubernetes fill %s, and pushes it', (generation, name) => {
    const output = render([fleet(), cluster('a', { annotations: { 'kfleet/token-generation': generation } })]);
    expect(output.find('hub/a', 'Secret')).toMatchObject({
      type: 'kubernetes.io/service-account-token',
      metadata: { name, namespace: 'a', annotations: { 'kubernetes.io/service-account.name': 'a-bootstrap-sa' } },
    });
    expect(output.find('hub/a', 'PushSecret')).toMatchObject({
      metadata: { name: 'a-bootstrap-sa', namespace: 'a' },
      spec: {
        deletionPolicy: 'Delete',
        selector: { secret: { name } },
        secretStoreRefs: [ESO.store],
        data: [
          { match: { secretKey: 'token', remoteRef: { remoteKey: 'kfleet/test/clusters/a', property: 'token' } } },
        ],
      },
    });
  });

  test('pushStore, keyPrefix and refreshInterval reach their side', () => {
    const pushStore = { kind: 'SecretStore', name: 'writer' };
    const output = render([
      fleet({ secrets: { ...ESO, pushStore, keyPrefix: 'x/', refreshInterval: '90s' } }),
      cluster('a'),
    ]);
    expect(output.find('clusters/a', 'ExternalSecret').spec).toMatchObject({
      refreshInterval: '1m30s',
      secretStoreRef: ESO.store,
      data: [{ remoteRef: { key: 'x/clusters/a' } }],
    });
    expect(output.find('hub/a', 'PushSecret').spec).toMatchObject({
      refreshInterval: '1m30s',
      secretStoreRefs: [pushStore],
      data: [{ match: { remoteRef: { remoteKey: 'x/clusters/a' } } }],
    });
  });

  test("braces in users' text are escaped", () => {
    const output = render([fleet({ hub: { id: 'a{{.token}}' } }), cluster('a')]);
    const { kubeconfig } = output.find('clusters/a', 'ExternalSecret').spec.target.template.data;
    expect(kubeconfig).toContain('name: a{{ "{{" }}.token}}\n');
  });
});

test('none writes no Secret but the empty pull Secret: never a placeholder', () => {
  const secrets = everyObject('none').filter(({ kind }) => kind.endsWith('Secret'));
  expect([...new Set(secrets.map(({ stringData }) => JSON.stringify(stringData)))]).toEqual([
    '{".dockerconfigjson":"{}"}',
  ]);
});

test('plain writes the Secret itself, with a warning', () => {
  const { kubeconfig } = outputs.plain.find('clusters/proxied', 'Secret', 'bootstrap-hub-kubeconfig').stringData;
  expect(kubeconfig).toContain(`token: ${CREDENTIALS.token}-proxied\n`);
  expect(kubeconfig).toContain('http://edge:canary%20p%40ss%2Fw%2Brd%3A%21%2A%27%C3%A9@proxy.example.com:3128\n');
  expect(outputs.plain.warnings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('plain text') }),
  );
});

describe.each(Object.keys(PROVIDERS))('under %s', (provider) => {
  const { find, warnings } = outputs[provider];

  test('the empty pull Secret is written as it is', () => {
    expect(find('clusters/basic', 'Secret', 'open-cluster-management-image-pull-credentials')).toMatchObject({
      type: 'kubernetes.io/dockerconfigjson',
      stringData: { '.dockerconfigjson': '{}' },
    });
  });

  test('the value of an inline Secret gets a warning, unless it is used', () => {
    const warned = warnings.some(({ message }) => message.includes('value of this Secret is not used'));
    expect(warned).toBe(provider !== 'plain');
  });

  test('the Klusterlet describes the connection for reviewers', () => {
    const { fingerprint256, validTo, subject } = new X509Certificate(CA.hub);
    const fingerprint = fingerprint256.replaceAll(':', '').toLowerCase();
    const expiry = new Date(validTo).toISOString().replace('.000', '');
    expect(find('clusters/proxied', 'Klusterlet').metadata.annotations).toMatchObject({
      'kfleet/hub-server': 'https://hub.example.com:6443',
      'kfleet/hub-id': 'default-cluster',
      'kfleet/proxy': 'http://edge@proxy.example.com:3128',
      'kfleet/hub-ca': `sha256:${fingerprint} expires ${expiry} ${subject.replaceAll('\n', ', ')}`,
    });
  });
});
