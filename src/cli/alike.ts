import { remember } from '../formats/memo';

/** Groups the texts that are equal, or differ only in the name of their own cluster. That name then reads `<cluster>`. */
export function groupAlike(
  items: readonly { readonly cluster: string; readonly text: string }[],
): { clusters: string[]; text: string }[] {
  const equal = new Map<string, string[]>();
  for (const { cluster, text } of items) remember(equal, text, () => []).push(cluster);
  const alike = new Map<string, { clusters: string[]; text: string }>();
  for (const [text, clusters] of equal) {
    const [only, another] = clusters;
    const pattern = only === undefined || another !== undefined ? text : text.replaceAll(only, '<cluster>');
    const group = alike.get(pattern);
    alike.set(pattern, group ? { clusters: group.clusters.concat(clusters), text: pattern } : { clusters, text });
  }
  return [...alike.values()];
}
