import { matchesSelector, parseSelector } from '../../src/formats/selector';

const LABELS = { ring: 'canary', 'example.com/region': 'eu', tier: '10', empty: '' };

test.each([
  ['ring=canary', true],
  [' ring == canary ', true],
  ['ring!=canary', false],
  ['absent!=x', true],
  ['empty=', true],
  ['absent=', false],
  ['ring,!absent', true],
  ['constructor', false],
  ['example.com/region in (eu, us),ring notin(stable)', true],
  ['absent notin (x)', true],
  ['empty in (a,)', true],
  ['empty in (a,,,)', true],
  ['tier>9,tier<11', true],
  ['tier>10', false],
  ['ring<1', false],
])('%j gives %s', (text, expected) => {
  expect(matchesSelector(parseSelector(text), LABELS)).toBe(expected);
});

// An empty selector is most often an unset shell variable, and would choose every cluster.
test.each([
  '',
  ' ',
  'ring=canary,',
  '=x',
  '!ring=x',
  'ring in x',
  'ring in (a',
  'ring=a b',
  'ring=-a',
  'tier>x',
  'ring in (a,,)',
  'ring\u00a0in (a)',
])('%j is refused', (text) => {
  expect(() => parseSelector(text)).toThrow('is not a label selector');
});
