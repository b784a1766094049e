import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { inventoryJsonSchema } from '../../src/json-schema';
import { cluster, config, fleet } from '../support/inventory';
import { parseObjects, PROJECT, readTree } from '../support/workspace';

const schema = JSON.parse(readFileSync(join(PROJECT, 'schema/inventory.schema.json'), 'utf8'));
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);

test('the committed schema is what npm run schema writes', () => {
  expect(schema).toEqual(inventoryJsonSchema());
});

test('the schema accepts the example, also as a List', () => {
  const files = Object.entries(readTree(join(PROJECT, 'charts/inventory'))).filter(([path]) => path.endsWith('.yaml'));
  const items = files.flatMap(([, text]) => parseObjects(text));
  expect(items.length).toBeGreaterThan(5);
  expect([...items, { apiVersion: 'v1', kind: 'List', items }].filter((item) => !validate(item))).toEqual([]);
});

test.each([
  ['a misspelt field', fleet({ klusterlet: { verison: 'v1' } })],
  ['a misspelt field in a List', { apiVersion: 'v1', kind: 'List', items: [config('a', { registrys: [] })] }],
  ['a bad name', cluster('Not_Valid')],
  ['an unknown kind', { apiVersion: 'v1', kind: 'Pod' }],
])('the schema refuses %s', (_, document) => {
  expect(validate(document)).toBe(false);
});
