export const DEFAULT_INVENTORY = 'charts/inventory';
export const DEFAULT_OUTPUT = 'dist';
