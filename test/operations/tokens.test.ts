import { isTokenDue, readToken } from '../../src/operations';

const tokenWith = (claims) => `header.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.signature`;
const day = (number) => new Date(number * 86_400_000);

test('a token is due once a fifth of the life that it was granted is left', () => {
  const facts = readToken(tokenWith({ iat: 0, exp: 100 * 86_400 }));
  expect([79, 80, 101].map((number) => isTokenDue(facts, day(number)))).toEqual([false, true, true]);
});

test('the token of a token Secret is never due', () => {
  const facts = readToken(tokenWith({ 'kubernetes.io/serviceaccount/secret.name': 'edge-bootstrap-sa-token-1' }));
  expect(facts).toMatchObject({ secretName: 'edge-bootstrap-sa-token-1', expires: undefined });
  expect(isTokenDue(facts, day(100_000))).toBe(false);
});

test('other text is no token', () => {
  expect(readToken('abcdef.0123456789abcdef')).toBeUndefined();
});
