import type * as wiring from '../gitops/wiring';
import type * as ciphertext from './ciphertext';
import type * as juju from '../features/juju/output';
import type * as provision from '../features/provision/output';

/* eslint-disable @typescript-eslint/no-require-imports -- `synth` is synchronous, so it cannot wait for an import. */

/** What only some fleets need, so that the others do not wait for it to load. */
export const onDemand = {
  ciphertext: () => require('./ciphertext') as typeof ciphertext,
  juju: () => require('../features/juju/output') as typeof juju,
  provision: () => require('../features/provision/output') as typeof provision,
  wiring: () => require('../gitops/wiring') as typeof wiring,
};
