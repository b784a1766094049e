import { createHash } from 'node:crypto';
import { canonicalJson } from '../../formats/display';

export const CONTROL_PLANE = 'control-plane';

/** The name of the control plane or of a group of workers. Cluster API makes it a label's value. */
export const groupName = (clusterName: string, group: string): string => `${clusterName}-${group}`;

/** Cluster API replaces machines when their template's name changes, and not when its content does. */
export function templateName(group: string, content: object): string {
  return `${group}-${createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 10)}`;
}
