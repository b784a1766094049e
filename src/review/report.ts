import { printableJson } from '../formats/display';
import { reviewData } from './json';
import { toMarkdown } from './markdown';
import { summarize } from './summary';
import type { Review } from './review';
import { toText } from './text';

export { review } from './review';
export { readRevision } from './revision';
export { readFolder } from './snapshot';

export function formatReview(review: Review, format: 'text' | 'markdown' | 'json', isColoured = false): string {
  if (format === 'json') return printableJson(reviewData(review));
  return format === 'markdown' ? toMarkdown(summarize(review)) : toText(summarize(review), isColoured);
}
