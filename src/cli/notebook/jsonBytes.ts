/**
 * Finds values in the bytes of a document that is known to be valid JSON, so
 * that what we do not change is copied and never parsed and printed again.
 */
import { PYTHON_NUMBERS } from '../../core/notebook/notebookText';

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Member extends Span {
  readonly key: string;
  /** Where its quoted key starts. */
  readonly keyStart: number;
}

const [QUOTE, BACKSLASH, COMMA, COLON, SPACE] = Buffer.from('"\\,: ');
const [OPEN_OBJECT, CLOSE_OBJECT, OPEN_ARRAY, CLOSE_ARRAY] =
  Buffer.from('{}[]');

const opens = (byte: number): boolean =>
  byte === OPEN_OBJECT || byte === OPEN_ARRAY;
const closes = (byte: number): boolean =>
  byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
const separates = (byte: number): boolean =>
  byte <= SPACE || byte === COMMA || byte === COLON;

function endOfString(bytes: Buffer, start: number): number {
  for (let at = start; ;) {
    at = bytes.indexOf(QUOTE, at + 1);
    let backslashes = 0;
    while (bytes[at - backslashes - 1] === BACKSLASH) {
      backslashes++;
    }
    if (backslashes % 2 === 0) {
      return at + 1;
    }
  }
}

function endOfValue(bytes: Buffer, start: number): number {
  let at = start;
  let depth = 0;
  do {
    const byte = bytes[at];
    depth += Number(opens(byte)) - Number(closes(byte));
    at = byte === QUOTE ? endOfString(bytes, at) : at + 1;
  } while (
    at < bytes.length &&
    (depth > 0 || !(separates(bytes[at]) || closes(bytes[at])))
  );
  return at;
}

/** The items of the array that starts here; for an object, keys and values in turn. */
export function itemsAt(bytes: Buffer, start: number): Span[] {
  const items: Span[] = [];
  for (let at = start + 1; !closes(bytes[at]);) {
    if (separates(bytes[at])) {
      at++;
    } else {
      items.push({ start: at, end: (at = endOfValue(bytes, at)) });
    }
  }
  return items;
}

/** Empty if the value that starts here is no object. */
export function membersAt(bytes: Buffer, start: number): Member[] {
  const items = bytes[start] === OPEN_OBJECT ? itemsAt(bytes, start) : [];
  return items.flatMap((key, at) =>
    at % 2
      ? []
      : {
          ...items[at + 1],
          key: JSON.parse(bytes.toString('utf8', key.start, key.end)),
          keyStart: key.start
        }
  );
}

/** As in `JSON.parse`, the last of several with one key counts. */
export function memberAt(
  bytes: Buffer,
  start: number,
  key: string
): Member | undefined {
  return membersAt(bytes, start).findLast(member => member.key === key);
}

/** A value as it was written. JavaScript would print `1.0`, or an integer of 20 digits, otherwise. */
export class RawJson {
  constructor(readonly text: string) {}

  toJSON(): unknown {
    return JSON.parse(PYTHON_NUMBERS.get(this.text) ?? this.text);
  }
}

/** Like `JSON.parse`, but keeps the form of each number. */
export function parseExact(bytes: Buffer, { start, end }: Span): unknown {
  if (bytes[start] === OPEN_ARRAY) {
    return itemsAt(bytes, start).map(item => parseExact(bytes, item));
  }
  if (bytes[start] === OPEN_OBJECT) {
    return Object.fromEntries(
      membersAt(bytes, start).map(one => [one.key, parseExact(bytes, one)])
    );
  }
  const text = bytes.toString('utf8', start, end);
  if (PYTHON_NUMBERS.has(text)) {
    return new RawJson(text);
  }
  const value: unknown = JSON.parse(text);
  return typeof value === 'number' && String(value) !== text
    ? new RawJson(text)
    : value;
}
