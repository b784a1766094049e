export { type DiscoveredHub, discoverHub, isTrustedBySystem } from './import/discovery';
export { importInventory } from './import/import';
export { isTokenDue, obtainToken, readToken, type TokenFacts, whyTokenIsDue } from './tokens';
