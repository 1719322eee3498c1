// The `#| cache:` line, which says whether a cell's result is saved and is no part of what the cell does.
import { hashText } from '../util/hash';
import { asObject, type JsonObject } from '../util/json';
import { directive, magicBelowOptions } from './marks';

/** Blank lines, and the magics whose body is Python. Under another, such as `%%writefile`, a line is data. */
const OPENING = String.raw`(?:[ \t]*\r?\n)*(?:[ \t]*%%(?:time|timeit|capture|prun)\b.*\r?\n)*`;
const OPTION = String.raw`[ \t]*#[ \t]*\|`;
/** Nothing but the option may be on it, since approvals pass over it. */
const CACHE_LINE = new RegExp(
  String.raw`^(${OPENING}(?:${OPTION}.*\r?\n)*?)${OPTION}[ \t]*cache[ \t]*:[ \t]*(?:true|false)[ \t]*\r?\n`,
  'i'
);

/** Undefined if the cell does not say. */
export function asksToSave(source: string): boolean | undefined {
  const value = directive(source, 'cache');
  return value === 'true' ? true : value === 'false' ? false : undefined;
}

/** The notebook's switch, which stands for the line in each slow cell that has none. */
export function savesResults(metadata: JsonObject): boolean {
  return asObject(metadata.nbwarden).save_results === true;
}

export function withoutCacheLine(source: string): string {
  const match = CACHE_LINE.exec(source);
  // Above a cell magic, the line changes how the cell is read.
  return match && !magicBelowOptions(source)
    ? match[1] + source.slice(match[0].length)
    : source;
}

export interface TextEdit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The edit that makes the cell ask to be saved, or not to be. Null if it has no place for such a line. */
export function cacheLineEdit(source: string, saves: boolean): TextEdit | null {
  const match = CACHE_LINE.exec(source);
  const { length: start } = match?.[1] ?? new RegExp(OPENING).exec(source)![0];
  const rest = source.slice(start);
  if (!match && (/^\s*%%/.test(rest) || asksToSave(source) !== undefined)) {
    return null;
  }
  // IPython takes the first line's indentation off every line.
  const [indentation] = /^[ \t]*/.exec(rest)!;
  const lineEnd = source.includes('\r\n') ? '\r\n' : '\n';
  const text = `${indentation}#| cache: ${saves}${lineEnd}`;
  return { start, end: match?.[0].length ?? start, text };
}

/** What approvals, fingerprints and timings know a cell by. */
export function hashCode(source: string): string {
  return hashText(withoutCacheLine(source));
}

/** That hash, and then the one with the line, under which earlier versions and other tools store such a cell. */
export function storedHashes(source: string): string[] {
  return [...new Set([hashCode(source), hashText(source)])];
}
