import { splitImage } from '../ocm/images';
import { type Finding, type Phrase, say } from './finding';

export function isDowngrade(from: string, to: string): boolean {
  const [old, now] = [from, to].map((tag) => /^v?(\d+)\.(\d+)(?:\.(\d+))?(?:-([^@]+))?/.exec(tag));
  if (!old || !now) return false;
  const step = [1, 2, 3].map((index) => Number(now[index] ?? 0) - Number(old[index] ?? 0)).find((each) => each !== 0);
  if (step !== undefined) return step < 0;
  // A pre-release comes before its release.
  return now[4] !== undefined && (old[4] === undefined || now[4].localeCompare(old[4], 'en', { numeric: true }) < 0);
}

/** The version apart from the repository, so that one upgrade reads the same behind every mirror. */
export function imageFindings(label: Phrase, oldImage: string, newImage: string): Finding[] {
  const [old, now] = [splitImage(oldImage), splitImage(newImage)];
  const findings: Finding[] = [];
  if (old.repository !== now.repository)
    findings.push({ phrase: say`${label} ${old.repository} -> ${now.repository}` });
  if (old.version !== now.version) {
    findings.push({
      phrase: say`${label} ${old.version} -> ${now.version}`,
      risks: isDowngrade(old.version, now.version) ? ['downgrade'] : [],
    });
  }
  return findings.length > 0 ? findings : [{ phrase: say`${label} ${oldImage} -> ${newImage}` }];
}
