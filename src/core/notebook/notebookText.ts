// Reads a notebook from its text, or says why that text is none.
import { InputError, messageOf } from '../util/errors';
import { asObject, isObject, type JsonObject } from '../util/json';

/** In bytes. A JavaScript string holds little more. */
const LARGEST_NOTEBOOK = 500 * 2 ** 20;

/** Early nbformat 4 files still have headings as a type. */
export const CELL_TYPES = ['code', 'markdown', 'raw', 'heading'];
/** A later minor version of nbformat 4 may add types of cells and outputs. */
const LATEST_KNOWN_MINOR = 5;

/** What Python writes for numbers that JSON lacks, and the nearest that `JSON.parse` reads. */
export const PYTHON_NUMBERS = new Map([
  ['NaN', 'null'],
  ['Infinity', '1e999'],
  ['-Infinity', '-1e999']
]);

function withJsonNumbers(text: string): string {
  if (!/[:,[]\s*(NaN|-?Infinity)\s*[,\]}]/.test(text)) {
    return text;
  }
  const pieces: string[] = [];
  let copied = 0;
  let isInString = false;
  for (const { 0: token, index } of text.matchAll(/\\.|"|NaN|-?Infinity/g)) {
    if (token === '"') {
      isInString = !isInString;
    } else if (!isInString && PYTHON_NUMBERS.has(token)) {
      pieces.push(text.slice(copied, index), PYTHON_NUMBERS.get(token)!);
      copied = index + token.length;
    }
  }
  return pieces.join('') + text.slice(copied);
}

export function unreadable(name: string, problem: string): InputError {
  return new InputError(`${name} ${problem}.`);
}

export function checkNotebookSize(bytes: number, name: string): void {
  if (bytes > LARGEST_NOTEBOOK) {
    const megabytes = (size: number): number => Math.ceil(size / 2 ** 20);
    throw unreadable(
      name,
      `is too large: ${megabytes(bytes)} MB, and the limit is ${megabytes(LARGEST_NOTEBOOK)} MB. Clear its outputs first`
    );
  }
}

function whyNotJson(text: string, error: unknown): string {
  const start = text.trimStart();
  if (!start) {
    return 'is empty';
  }
  if (start.startsWith('version https://git-lfs')) {
    return 'is a Git LFS pointer, not the notebook itself. Fetch it with `git lfs pull`';
  }
  if (/^(<{7}|>{7})( |$)/m.test(text)) {
    return 'has merge conflict markers. Resolve the conflict first';
  }
  if (start.startsWith('<')) {
    return 'is a web page, not a notebook. Download the raw file instead';
  }
  if (!start.startsWith('{')) {
    return 'is not a notebook: it does not hold JSON';
  }
  const message = messageOf(error);
  const position = Number(/position (\d+)/.exec(message)?.[1] ?? NaN);
  if (
    position >= text.trimEnd().length ||
    /end of (JSON|data)|unterminated/i.test(message)
  ) {
    return 'is truncated: it ends in the middle of its JSON';
  }
  const line = position ? text.slice(0, position).split('\n').length : null;
  return `is not valid JSON${line ? ` at line ${line}` : ''}: ${message.replace(/\s+/g, ' ')}`;
}

function whyNotRunnable(cell: unknown, isLaterFormat: boolean): string | null {
  const { cell_type: type, source } = asObject(cell);
  if (typeof type !== 'string') {
    return 'has no cell_type';
  }
  // It may be code, and a run that passed over it would pass falsely.
  if (!CELL_TYPES.includes(type) && !isLaterFormat) {
    return `has the unknown cell_type ${JSON.stringify(type)}`;
  }
  const lines: unknown[] = Array.isArray(source) ? source : [source];
  return type === 'code' && lines.some(line => typeof line !== 'string')
    ? 'has a source that is not text'
    : null;
}

/** Throws `InputError` that names the cause if this is no nbformat 4 notebook. */
export function parseNotebook(text: string, name: string): JsonObject {
  const json = withJsonNumbers(text.replace(/^\uFEFF/, ''));
  let content: unknown;
  try {
    content = JSON.parse(json);
  } catch (error) {
    throw unreadable(name, whyNotJson(json, error));
  }
  const { nbformat, cells, worksheets } = asObject(content);
  const version = nbformat ?? 4;
  if (Number(version) < 4 || (worksheets && !cells)) {
    throw unreadable(
      name,
      `is in nbformat ${Math.min(Number(version), 3)}, and nbwarden reads nbformat 4. Convert it with \`jupyter nbconvert --to notebook --inplace\``
    );
  }
  if (Number(version) !== 4) {
    throw unreadable(
      name,
      `is in nbformat ${JSON.stringify(version)}, and nbwarden reads nbformat 4`
    );
  }
  if (!isObject(content) || !Array.isArray(cells)) {
    throw unreadable(name, 'is not a notebook: it has no list of cells');
  }
  const isLaterFormat = Number(content.nbformat_minor) > LATEST_KNOWN_MINOR;
  cells.forEach((cell, index) => {
    const problem = whyNotRunnable(cell, isLaterFormat);
    if (problem) {
      throw unreadable(name, `is damaged: cell ${index + 1} ${problem}`);
    }
  });
  return content;
}
