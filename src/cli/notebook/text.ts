// Reads text notebooks, such as percent scripts, MyST and Quarto, through jupytext.
import { spawnSync } from 'node:child_process';
import * as path from 'node:path';
import { InputError, messageOf } from '../../core/util/errors';
import { readText } from '../system/files';

/** A line of the file, from 1. If that includes another file: its path from the notebook's folder, and the line there. */
type Place = readonly [line: number, included?: string, itsLine?: number];

export interface TextOrigin {
  /** For each code cell, where each line of its source is. */
  readonly lines: readonly (readonly Place[])[];
  /** The other files that its cells depend on, by absolute path, with their texts; null if missing. */
  readonly readFiles: Readonly<Record<string, string | null>>;
  /** Whether it has other cells than jupytext would give its pair. */
  readonly isRewritten: boolean;
  /** The absolute paths of the files that jupytext pairs it with, which need not exist. */
  readonly paired: readonly string[];
  /** Whether the paired `.ipynb` exists and has other cells. */
  readonly differs: boolean;
}

/** `json` is the notebook in nbformat, with the outputs that its pair has. */
type Conversion = (TextOrigin & { readonly json: string }) | { error: string };

const JUPYTEXT_HEADER = /^(#'?|\/\/)?[ \t]*(jupytext|kernelspec):[ \t]*$/m;
/** By extension, what tells a notebook from a plain script or page. */
const CELL_MARKS: [extension: RegExp, mark: RegExp, example: string][] = [
  [/^\.(py|r|jl|sh)$/i, /^[ \t]*# ?%%(\s|$)/m, '# %%'],
  [
    /^\.(md|myst|markdown)$/i,
    /^[ \t>*+\d.)-]*[`~:]{3,}[ \t]*\{code-cell\}/m,
    '```{code-cell}'
  ],
  [
    /^\.(qmd|rmd)$/i,
    /^[ \t>*+\d.)-]*(`{3,}[ \t]*\{[A-Za-z]|\{\{<\s*include\s)/m,
    '```{python}'
  ]
];
const NO_JUPYTEXT = 3;
/** Neither optional package is needed to read a file, and loading them takes most of the time. */
const CONVERT = `import sys
sys.path[:] = filter(None, sys.path)
sys.modules.update(rfc3987_syntax=None, jupyter_server=None)
try:
    import jupytext
except ModuleNotFoundError:
    sys.stdin.buffer.read()  # Deno tells no exit code of a child that leaves its input unread.
    sys.exit(${NO_JUPYTEXT})
from nbwarden.text_notebooks import main
main()`;
const LONGEST_CONVERSION_MS = 600_000;

/** By path, with the text that each was made from. */
const converted = new Map<string, { text: string; result: Conversion }>();

const marksOf = (file: string): (typeof CELL_MARKS)[number] | undefined =>
  CELL_MARKS.find(([extension]) => extension.test(path.extname(file)));

export function hasTextExtension(file: string): boolean {
  return marksOf(file) !== undefined;
}

export function hasCells(file: string, text: string): boolean {
  return Boolean(marksOf(file)?.[1].test(text) || JUPYTEXT_HEADER.test(text));
}

/** Throws `InputError` if jupytext cannot run at all. */
function convert(files: readonly (readonly [string, string])[]): Conversion[] {
  const python = process.env.NBWARDEN_PYTHON ?? 'python3';
  const { status, stdout, stderr, error } = spawnSync(python, ['-c', CONVERT], {
    input: JSON.stringify(
      files.map(([file, text]) => [file, text.replace(/\r\n?/g, '\n')])
    ),
    encoding: 'utf8',
    maxBuffer: Infinity,
    timeout: LONGEST_CONVERSION_MS
  });
  if (status === 0) {
    return JSON.parse(stdout);
  }
  throw new InputError(
    status === NO_JUPYTEXT
      ? `Text notebooks need jupytext. Install it with: ${python} -m pip install jupytext`
      : `jupytext did not run: ${stderr?.trim().split('\n').at(-1) || messageOf(error ?? 'it was stopped')}`
  );
}

/** Loading jupytext takes far longer than a file does, so a command converts all its files at once. Null for one that fails. */
export function convertAhead(
  files: readonly (readonly [file: string, text: string])[]
): (TextOrigin | null)[] {
  return (files.length ? convert(files) : []).map((result, at) => {
    const [file, text] = files[at];
    converted.set(file, { text, result });
    return 'error' in result ? null : result;
  });
}

/** An error may be that of an included file, and mended by now. */
function isCurrent(result: Conversion): boolean {
  return (
    'readFiles' in result &&
    Object.entries(result.readFiles).every(
      ([file, text]) => readText(file) === text
    )
  );
}

/** Throws `InputError` that names the cause. */
export function readTextNotebook(
  file: string,
  text: string,
  name: string
): TextOrigin & { readonly json: string } {
  if (!hasCells(file, text)) {
    throw new InputError(
      `${name} is not a notebook: it has no cell that starts with ${marksOf(file)![2]}, and no jupytext header.`
    );
  }
  const known = converted.get(file);
  const result =
    known?.text === text && isCurrent(known.result)
      ? known.result
      : convert([[file, text]])[0];
  if ('error' in result) {
    throw new InputError(`${name} ${result.error.replace(/\s+/g, ' ')}`);
  }
  return result;
}
