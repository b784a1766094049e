export const PROVIDERS = ['external-secrets', 'none', 'plain'] as const;
