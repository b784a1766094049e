export const PROVIDERS = ['external-secrets', 'sops', 'sealed-secrets', 'none', 'plain'] as const;
