// Picks text notebooks out from other files, and one file out of each pair.
import * as fs from 'node:fs';
import { basename } from 'node:path';
import { InputError } from '../../core/util/errors';
import { absolute, readText, shown } from '../system/files';
import { locate, type NotebookFile } from './file';
import { convertAhead, hasCells, hasTextExtension } from './text';

/** jupytext writes the files of a pair one after the other. */
const SAVE_MS = 1000;

/** Quarto's convention for a file that is no document by itself. */
const isPartial = (file: string): boolean => basename(file).startsWith('_');

/** Null for a file that cannot be read, which fails when its turn comes. */
function textIn(file: string): string | null {
  try {
    return readText(absolute(file));
  } catch {
    return null;
  }
}

/** Whether a file that a pattern matches is a notebook, and no plain script or page. */
export function isTextNotebook(file: string): boolean {
  const text = hasTextExtension(file) ? textIn(file) : '';
  return text === null || hasCells(file, text);
}

/** Of files that jupytext pairs, only the first text, since that is what people edit. A partial runs where it is included. */
export function oncePerPair(files: readonly string[]): string[] {
  const texts = files.filter(hasTextExtension).flatMap(file => {
    const text = textIn(file);
    return text && hasCells(file, text) ? [[locate(file), text] as const] : [];
  });
  const others = new Set<string>();
  convertAhead(texts).forEach((origin, at) => {
    if (origin && !others.has(texts[at][0])) {
      const partials = Object.keys(origin.readFiles).filter(isPartial);
      [...origin.paired, ...partials].forEach(other => others.add(other));
    }
  });
  return files.filter(file => !others.size || !others.has(locate(file)));
}

export function pairOf({ text }: NotebookFile): string | undefined {
  return text?.paired.find(other => other.endsWith('.ipynb'));
}

/** Saving puts the text's cells in place of the pair's. Throws `InputError` if that would undo edits. */
export function checkPairIsBehind(file: NotebookFile, pair: string): void {
  const modified = (each: string): number => fs.statSync(each).mtimeMs;
  if (file.text?.differs && modified(pair) > modified(file.path) + SAVE_MS) {
    throw new InputError(
      `${shown(pair)} is newer than ${file.name} and has other cells, which saving would overwrite. Bring the two together with \`jupytext --sync\`, or give --dest.`
    );
  }
}
