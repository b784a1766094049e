export const BOOTSTRAP_POLICY = 'kfleet-confine-accounts';
