// Keeps a copy of a notebook before a run that did not pass replaces its good output.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { outlineOf } from '../../core/notebook/notebook';
import { losesOutput } from '../../core/notebook/outputLoss';
import {
  asObject,
  asObjects,
  asStrings,
  type JsonObject
} from '../../core/util/json';
import { BACKUPS } from '../../core/util/sharedRules';
import { shortened, writeWhole } from '../system/files';
import { INJECTED_TAG, type NotebookFile } from './file';
import type { Recording } from './recording';
import { savedOutputs, type Results } from './render';

const DATED = new RegExp(`^${BACKUPS.datePattern}\\.ipynb$`);

/** `name.2026-01-31T12-00-00.000Z.ipynb`, which sorts by date. */
export function dated(file: string): string {
  const stamp = new Date().toISOString().replaceAll(':', '-');
  return `${stemOf(file)}${stamp}.ipynb`;
}

function stemOf(file: string): string {
  return `${shortened(path.parse(file).name)}.`;
}

/** The cells of an earlier result, by the indexes that they have in the source. */
function cellsInStep(old: NotebookFile, source: NotebookFile): JsonObject[] {
  const isInjected = ({ metadata }: JsonObject): boolean =>
    asStrings(asObject(metadata).tags).includes(INJECTED_TAG);
  const own = asObjects(old.content.cells).filter(cell => !isInjected(cell));
  let next = 0;
  const inStep = asObjects(source.content.cells).map(cell =>
    isInjected(cell) ? cell : (own[next++] ?? {})
  );
  return [...inStep, ...own.slice(next)];
}

/** Whether saving these results over `old` puts good output at risk. `unfinished` holds cell indexes. */
export function losesGoodOutput(
  old: NotebookFile | null,
  recording: Recording,
  results: Results,
  unfinished: readonly number[]
): boolean {
  if (!old || !unfinished.length) {
    return false;
  }
  const oldCells = cellsInStep(old, recording.file);
  const outlines = oldCells.map(cell => outlineOf(asObjects(cell.outputs)));
  const isAtRisk = (index: number): boolean => {
    const before = asObjects(oldCells[index]?.outputs);
    const result = results.get(String(index));
    if (!result) {
      // In another file, a cell that did not run gets the outputs that it has in the source.
      const after = savedOutputs(recording.file, index);
      return (
        losesOutput(before, asObjects(after)) &&
        !isDeepStrictEqual(before, after)
      );
    }
    // The next run takes a saved error for a known one, and lets the cells after it replace their output.
    const isNew = (error: string): boolean =>
      !outlines[index]?.errors.includes(error);
    const after = result.area.outputs();
    return losesOutput(before, after) || outlineOf(after).errors.some(isNew);
  };
  return (
    outlines.some(outline => outline.hasOutput) && unfinished.some(isAtRisk)
  );
}

function countErrors(file: string): number {
  const text = fs.readFileSync(file, 'utf8');
  return text.match(new RegExp(BACKUPS.errorPattern, 'g'))?.length ?? 0;
}

/** The oldest backups. The latest with the fewest errors stays, or a row of failures would push it out. */
function surplus(backups: readonly string[]): string[] {
  if (backups.length <= BACKUPS.kept) {
    return [];
  }
  const errors = backups.map(countErrors);
  const best = errors.lastIndexOf(Math.min(...errors));
  return backups.filter((_, at) => at !== best).slice(0, 1 - BACKUPS.kept);
}

/** One run's backup. It is made while a cell may still fail, and taken back if none does. */
export class Backup {
  private readonly _folder: string;
  private _file: string | undefined;
  private _madeFolder = false;

  constructor(private readonly _notebook: string) {
    this._folder = path.join(path.dirname(_notebook), BACKUPS.folder);
  }

  /** Does nothing the second time. */
  make(bytes: Buffer, mode: number | undefined): void {
    if (!this._file) {
      const file = path.join(this._folder, dated(this._notebook));
      this._madeFolder =
        fs.mkdirSync(this._folder, { recursive: true }) !== undefined;
      writeWhole(file, [bytes], { mode });
      this._file = file;
    }
  }

  /** Keeps the backup in place of the oldest, or removes it. Returns its path if it stays. */
  finish(isKept: boolean): string | undefined {
    if (!this._file) {
      return undefined;
    }
    try {
      for (const file of isKept ? surplus(this._all()) : [this._file]) {
        fs.rmSync(file, { force: true });
      }
      if (!isKept && this._madeFolder) {
        fs.rmdirSync(this._folder);
      }
    } catch {
      // A copy too many harms nothing, and the folder may hold someone else's by now.
    }
    return isKept ? this._file : undefined;
  }

  /** The notebook's backups, oldest first. */
  private _all(): string[] {
    const stem = stemOf(this._notebook);
    return fs
      .readdirSync(this._folder)
      .filter(
        name => name.startsWith(stem) && DATED.test(name.slice(stem.length))
      )
      .sort()
      .map(name => path.join(this._folder, name));
  }
}
