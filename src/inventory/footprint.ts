import { isAscii } from 'node:buffer';

// Measured on Node 20, and rounded up.
const BYTES_PER_NODE = 135;
const BYTES_PER_PIECE = 48;
const BYTES_PER_OBJECT = 1200;
const BYTES_PER_VALUE = 120;
const BYTES_PER_WRONG_VALUE = 2000;
const LONG_TEXT = 2 ** 20;

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const APOSTROPHE = 0x27;
const COMMA = 0x2c;
const DASH = 0x2d;
const COLON = 0x3a;
const QUESTION = 0x3f;
const BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSING_BRACKET = 0x5d;
const BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;

/** About how much heap a file's text takes. Node keeps a long one outside the heap, if it is all ASCII. */
export function heapToDecode(bytes: Uint8Array): number {
  if (!isAscii(bytes)) return bytes.length * 2;
  return bytes.length > LONG_TEXT ? 0 : bytes.length;
}

/**
 * About how much heap it takes to parse a text. The parser holds an event for every node of a document, and has no limit
 * of its own, so this counts the punctuation that can start a node, also where it lies inside a scalar.
 * @param enough where counting may stop
 */
export function heapToParse(text: string, enough: number): number {
  let nodes = 0;
  // Each line and each escape is a piece from which a scalar is joined, and each line costs an error's snippet as much.
  let pieces = 0;
  let widest = 0;
  // An entry without a value may be a key, for which the parser makes one up.
  let hasValue = false;
  for (let at = 0, previous = 0; at < text.length; at++) {
    const next = text.charCodeAt(at);
    if (nodes * BYTES_PER_NODE + pieces * BYTES_PER_PIECE > enough) break;
    widest |= next;
    if (next <= SPACE) {
      if (next === CR || (next === LF && previous !== CR)) pieces++;
      if (previous === COLON || previous === DASH || previous === QUESTION) {
        // JSON's keys were counted with the comma or the brace before them.
        nodes += previous === COLON && text.charCodeAt(at - 2) === QUOTE ? 0 : 2;
        hasValue ||= previous === COLON;
      }
    } else if (next === COMMA) {
      nodes += hasValue ? 1 : 2;
      hasValue = false;
    } else if (next === COLON && previous === QUOTE) {
      nodes++;
      hasValue = true;
    } else if (next === BRACKET || next === BRACE) {
      nodes += 2;
    } else if (next === CLOSING_BRACKET || next === CLOSING_BRACE) {
      if (previous === BRACKET || previous === BRACE) nodes--;
      hasValue = true;
    } else if (next === BACKSLASH || next === APOSTROPHE) {
      pieces++;
    }
    previous = next;
  }
  // The parser works on a copy of the text.
  return nodes * BYTES_PER_NODE + pieces * BYTES_PER_PIECE + text.length * (widest > 0xff ? 2 : 1);
}

/** About how much heap it takes to check an object in which every value is wrong. */
export const heapToCheck = (values: number): number => values * BYTES_PER_WRONG_VALUE;

/** About how much heap an object takes once it is checked and planned with. */
export function heapToKeep(values: number, aliasedCharacters: number): number {
  return BYTES_PER_OBJECT + values * BYTES_PER_VALUE + aliasedCharacters * 2;
}
