import fc from 'fast-check';
import { parse } from 'yaml';
import { mergeCertificates, parseCertificates } from '../../src/formats/certificates';
import { canonicalDuration, durationSeconds } from '../../src/formats/duration';
import { embeddedScalar } from '../../src/formats/embedded-yaml';
import { nearest } from '../../src/formats/nearest';
import { matchesSelector } from '../../src/formats/selector';
import { isServerUrl, parseProxyUrl, withoutPassword } from '../../src/formats/urls';
import { CA } from '../support/inventory';

describe('certificates', () => {
  test('are merged in order, without repeats or anything else', () => {
    const untidy = `subject=corp\r\n${CA.corp.replaceAll('\n', '\r\n')}trailing words`;
    expect(mergeCertificates(untidy, undefined, CA.hub + CA.corp)).toBe(CA.corp + CA.hub);
  });

  test.each([
    ['words', 'no PEM certificate'],
    [CA.hub + CA.corp.slice(0, 200), 'cut off'],
    [CA.hub + CA.corp.slice(100), 'cut off'],
    [CA.hub + CA.corp.replace(/\n.*\n/, '\n'), 'certificate 2 is damaged'],
  ])('are refused when they are not whole (%#)', (pem, reason) => {
    expect(() => parseCertificates(pem)).toThrow(reason);
  });
});

describe('durations', () => {
  test.each([
    ['0', '0s'],
    ['90s', '1m30s'],
    ['1.5h', '1h30m0s'],
    ['2000ms', '2s'],
    ['876000h', '876000h0m0s'],
  ])('%s is printed as %s', (text, printed) => {
    expect(canonicalDuration(text)).toBe(printed);
  });

  test.each(['', '5', '1d', '-1h', '500ms', '1h ', '1H', '9999999h'])('%j is refused', (text) => {
    expect(durationSeconds(text)).toBeUndefined();
  });
});

describe('a string in an embedded file', () => {
  test.each(['no', 'on', '0123', '4.10', '1_0e3', '0X1F', '2024-1-2', '=', '~', '1:30'])(
    'is quoted when it is %s',
    (text) => {
      expect(embeddedScalar(text)).toBe(`"${text}"`);
    },
  );

  test('is read back as it was', () => {
    const check = (text) => expect(parse(`key: ${embeddedScalar(text)}`, { version: '1.1' })).toEqual({ key: text });
    fc.assert(fc.property(fc.string(), check), { seed: 1, numRuns: 300 });
  });
});

test.each([
  ['sever', 'server'],
  ['CAFILE', 'caFile'],
  ['somethingElse', undefined],
])('the name nearest to %s is %s', (word, expected) => {
  expect(nearest(word, ['server', 'caFile', 'namespace'])).toBe(expected);
});

test.each([
  ['ring', 'In', ['a', 'b'], true],
  ['ring', 'NotIn', ['a'], false],
  ['zone', 'In', ['a'], false],
  ['zone', 'NotIn', ['a'], true],
  ['ring', 'Exists', undefined, true],
  ['toString', 'Exists', undefined, false],
  ['zone', 'DoesNotExist', undefined, true],
])('the selector %s %s %j on ring=a gives %s', (key, operator, values, expected) => {
  expect(matchesSelector({ matchExpressions: [{ key, operator, values }] }, { ring: 'a' })).toBe(expected);
});

describe('URLs', () => {
  test.each([
    ['https://[::1]:6443', true],
    ['https://hub.example.com/k8s/clusters/local', true],
    ['http://hub.example.com', false],
    ['https://user@hub.example.com', false],
    ['https://hub.example.com?token=1', false],
    ['https://hub.example.com:99999', false],
  ])('%s as a server gives %s', (url, expected) => {
    expect(isServerUrl(url)).toBe(expected);
  });

  test("a proxy's password may hold @ and :", () => {
    expect(parseProxyUrl('http://me:p@s:s@proxy:3128')).toMatchObject({ user: 'me', password: 'p@s:s' });
    expect(withoutPassword('http://me:p@s:s@proxy:3128')).toBe('http://me@proxy:3128');
  });

  test.each(['proxy:3128', 'ftp://proxy', 'http://proxy/path', 'http://me:50%@proxy'])('%s is no proxy', (url) => {
    expect(parseProxyUrl(url)).toBeUndefined();
  });
});
