import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diff, output } from '../review/support';
import { node } from '../support/command';
import { PROJECT } from '../support/workspace';
import { sharedPath } from './support/tools';

const MOVED_HUB = 'https://hub-2.example.com:6443';
const UPGRADE = `  klusterlet: { version: v1.3.2 }
  overrides:
    - selector: { matchLabels: { moved: 'yes' } }
      hub: { server: '${MOVED_HUB}' }
`;

test.each(['plain', 'external-secrets'])(
  'under %s, a change to 1,000 clusters reads as the README shows it',
  (provider) => {
    const { stdout: before, status } = node([sharedPath('bench/fleet.mjs'), '1000', provider]);
    expect(status).toBe(0);
    const after = before
      .replace('  secrets:\n', `${UPGRADE}$&`)
      .replace('  name: store-000007\n  labels:\n', "$&    moved: 'yes'\n")
      .split('\n---\n')
      .filter((document) => !document.includes('store-000421'))
      .join('\n---\n');

    const { text, markdown } = diff(output(before), output(after));
    expect(markdown.split('\n').length).toBeLessThanOrEqual(80);
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(12_000);
    for (const part of ['store-000007', 'store-000421', MOVED_HUB]) expect(markdown).toContain(part);
    expect(text).toBe(/^```text\n(.*?)^```$/ms.exec(readFileSync(join(PROJECT, 'README.md'), 'utf8'))[1]);
  },
);
