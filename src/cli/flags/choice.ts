// Turns the flags that choose cells into a choice for the engine.
import { InvalidArgumentError } from 'commander';
import type { Choice } from '../../core/run/host';
import { asObject } from '../../core/util/json';
import type { NotebookFile } from '../notebook/file';
import { parseList } from './flags';

export interface ChoiceFlags {
  readonly toCell?: string;
  readonly up2id?: string;
  readonly first?: number;
  readonly chapter?: string;
  readonly only?: string;
  readonly needed?: string;
  readonly tag?: readonly string[];
}

/** An id of eight digits is no count, even in a notebook that has lost that cell. */
const LARGEST_COUNT = 9_999_999;

export function parseTags(text: string, earlier?: readonly string[]): string[] {
  if (!parseList(text).length) {
    throw new InvalidArgumentError('It is empty.');
  }
  return parseList(text, earlier);
}

export function choiceOf(flags: ChoiceFlags, file: NotebookFile): Choice {
  const { toCell, up2id, first, chapter, only, needed, tag } = flags;
  if (toCell !== undefined) {
    return { kind: 'to-cell', cell: toCell };
  }
  if (up2id !== undefined) {
    const name = up2id.trim();
    const cells = file.content.cells as unknown[];
    return /^\d+$/.test(name) &&
      Number(name) <= LARGEST_COUNT &&
      !cells.some(cell => asObject(cell).id === name)
      ? { kind: 'first', count: Number(name) }
      : { kind: 'to-cell', cell: name };
  }
  if (first !== undefined) {
    return { kind: 'first', count: first };
  }
  if (chapter !== undefined) {
    return { kind: 'through-chapter', chapter };
  }
  if (only !== undefined) {
    return { kind: 'chapter', chapter: only, withNeeded: true };
  }
  if (tag !== undefined) {
    return { kind: 'tag', tags: tag, withNeeded: true };
  }
  return needed === undefined
    ? { kind: 'all' }
    : { kind: 'needed', cell: needed };
}
