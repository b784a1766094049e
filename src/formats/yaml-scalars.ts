const NUMBER_LIKE = /^[-+]?(?:0[xob][-+]?[0-9a-f]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)$/i;
const DATE_LIKE = /^\d{4}-\d\d?-\d\d?(?:$|[Tt ])/;

/**
 * Whether kubectl or kustomize would change a bare string that YAML emitters consider safe. Their Go parser ignores
 * underscores and letter case in numbers (0X1F, 1_0e3), and takes more shapes as dates than the YAML spec does.
 */
export function goWouldMisread(text: string): boolean {
  if (text === '=' || text === '<<') return true;
  return /^[-+.\d]/.test(text) && (NUMBER_LIKE.test(text.replaceAll('_', '')) || DATE_LIKE.test(text));
}
