import { readdirSync, readFileSync } from 'node:fs';
import { Testing } from 'cdk8s';
import { Hub } from '../../src';
import { parseObjects } from '../support/workspace';
import { sharedPath } from './support/tools';

const released = (tag, file) => parseObjects(readFileSync(sharedPath('releases', tag, file), 'utf8'));

function ours(version) {
  const chart = Testing.chart();
  new Hub(chart, 'Hub', { version });
  return Testing.synth(chart);
}

/** Each single right, so that the grouping of rules does not count. */
const rights = ({ apiGroups, resources, verbs, resourceNames = ['*'] }) =>
  [apiGroups, resources, verbs, resourceNames].reduce((all, parts) =>
    all.flatMap((head) => parts.map((part) => `${head} ${part}`)),
  );

/** Without prose, our marks, and what a server fills in. */
const meaning = (value) =>
  JSON.parse(JSON.stringify(value), (key, item) => {
    if (key === 'rules') return [...new Set(item.flatMap(rights))].sort();
    if (key === 'fieldRef') return item.fieldPath;
    return ['annotations', 'description', 'preserveUnknownFields'].includes(key) ? undefined : item;
  });

test.each(readdirSync(sharedPath('releases')))('the operator and the ClusterManager are those of %s', (tag) => {
  expect(meaning(ours(tag).slice(2))).toEqual(meaning(released(tag, 'hub.yaml')));
});

test('the CRD is that of v1.3.1', () => {
  expect(meaning(ours('v1.3.1')[1].spec)).toEqual(meaning(released('v1.3.1', 'clustermanagers.yaml')[0].spec));
});
