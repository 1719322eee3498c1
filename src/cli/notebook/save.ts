// Saves a run's results in the notebook or at `--dest`, during the run and at its end.
import { faultOf } from '../../core/run/reasons';
import { withWarnings } from '../../core/run/reportBuilder';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import { isSettled, type NotebookReport } from '../../core/run/report';
import {
  absolute,
  checkWritable,
  reasonOf,
  removeLeftovers,
  shown,
  writeWhole
} from '../system/files';
import { Backup, dated, losesGoodOutput } from './backup';
import { readNotebookFile, type NotebookFile } from './file';
import { checkPairIsBehind, pairOf } from './pairs';
import type { Recording } from './recording';
import { render, type Results } from './render';
import { indexesInCopy, withIndexesInCopy } from './savedNumbers';
import { hasTextExtension } from './text';

/** Saves during a run are this far apart, which leaves each 2 s to stay within 10 s. */
const PAUSE_MS = { least: 2000, most: 8000 };
/** Within those bounds, a pause is this many times as long as the save before it. */
const PAUSE_PER_SAVE = 100;
/** A new file of another kind, such as `data.csv`, is a slip. */
const NOTEBOOK_NAME = /\.ipynb\b|\.json$|^[^.]+$/i;

type Written =
  | { readonly kind: 'unchanged' | 'written'; readonly path: string }
  /** The destination was left alone, and the result is at `path`. */
  | { readonly kind: 'diverted'; readonly path: string; readonly why: string }
  /** The result is in the JupyterLab that has the notebook open, which has not saved it. */
  | { readonly kind: 'shown' }
  | { readonly kind: 'lost'; readonly why: string };

export type Saved = Written & {
  readonly backup?: string;
  /** Where the cells are in the saved file, if it has further ones. */
  readonly indexes?: ReadonlyMap<number, number>;
};

export interface SavedReport extends NotebookReport {
  /** The file that holds the result; null if none was written. */
  saved: string | null;
  backup?: string;
  unsaved?: string;
}

export const UNSAVED =
  'The change is in JupyterLab, and reaches the file when the notebook is next saved there.';

export function withSaved(report: NotebookReport, saved?: Saved): SavedReport {
  const file = saved && 'path' in saved ? shown(saved.path) : null;
  const result = {
    ...(file && saved?.indexes
      ? withIndexesInCopy(report, saved.indexes, file)
      : report),
    saved: file,
    backup: saved?.backup && shown(saved.backup),
    ...(saved?.kind === 'shown' && { unsaved: UNSAVED })
  };
  if (!saved || !('why' in saved)) {
    return result;
  }
  const message = file ? `${saved.why}. The result is in ${file}` : saved.why;
  const reason = faultOf(message);
  return {
    ...withWarnings(result, [reason]),
    ...(report.status === 'passed' && { status: 'incomplete', message, reason })
  };
}

/** Whether the run ended before its first cell because safe mode refused one. */
export function wasRefused(
  recording: Recording,
  { cells }: NotebookReport
): boolean {
  return (
    !recording.results.size && cells.some(cell => cell.status === 'refused')
  );
}

class ChangedOnDisk extends Error {}

const statsOf = (file: string): fs.Stats | undefined =>
  fs.statSync(file, { throwIfNoEntry: false });

function isSame(bytes: Buffer, pieces: Iterable<Buffer>): boolean {
  let at = 0;
  for (const piece of pieces) {
    if (!piece.equals(bytes.subarray(at, (at += piece.length)))) {
      return false;
    }
  }
  return at === bytes.length;
}

function contentsOf(file: string): Buffer | null {
  return statsOf(file)?.isFile() ? fs.readFileSync(file) : null;
}

function hashOf(bytes: Buffer | null): string | null {
  return bytes && createHash('sha256').update(bytes).digest('hex');
}

/** The notebook that is at `--dest` now, if any. Throws `InputError` for a file of another kind. */
function notebookAt(dest: string): NotebookFile | null {
  const file = absolute(dest);
  const refusal = (problem: string): InputError =>
    new InputError(
      `Cannot save the notebook as ${shown(file)}: ${problem}. Give --dest a file name that ends in .ipynb.`
    );
  if (dest.endsWith('/') || dest.endsWith(path.sep)) {
    throw refusal('it is a folder');
  }
  checkWritable(file, true);
  const stats = statsOf(file);
  if (stats?.isFile() && [file, fs.realpathSync(file)].some(hasTextExtension)) {
    throw refusal('that would overwrite a file that is not a .ipynb notebook');
  }
  if (!stats && !NOTEBOOK_NAME.test(path.basename(file))) {
    throw refusal('that is the name of another kind of file');
  }
  if (!stats?.isFile() || !stats.size) {
    return null;
  }
  try {
    return readNotebookFile(file);
  } catch (error) {
    if (!(error instanceof InputError)) {
      throw error;
    }
    if (/\.ipynb$/i.test(fs.realpathSync(file))) {
      return null;
    }
    throw refusal('that would overwrite a file that is not a notebook');
  }
}

/** Why this notebook's outputs have no place but `--dest`; null if they have one. */
export function whyOnlyToDest(file: NotebookFile): string | null {
  if (file.injection) {
    return 'A run with parameters is saved only to --dest';
  }
  if (file.text && !pairOf(file)) {
    return `${file.name} is paired with no .ipynb, so its outputs are saved only to --dest`;
  }
  return file.text?.isRewritten
    ? `${file.name} runs as other cells than jupytext gives its pair, so its outputs are saved only to --dest`
    : null;
}

/** Undefined for the notebook itself. Throws `InputError` if the result has no place, or a wrong one. */
function placeFor(source: NotebookFile, dest?: string): string | undefined {
  const onlyToDest = whyOnlyToDest(source);
  if (dest === undefined && onlyToDest) {
    throw new InputError(`${onlyToDest}.`);
  }
  const [place, pair] = [dest ?? pairOf(source), pairOf(source)];
  const isAt = (other: string | undefined): boolean => {
    const [a, b] = [place, other].map(each => each && statsOf(absolute(each)));
    return a && b
      ? a.dev === b.dev && a.ino === b.ino
      : absolute(place!) === other;
  };
  if (source.injection && (isAt(source.path) || isAt(pair))) {
    throw new InputError(
      `--dest ${dest} is the notebook itself, whose later runs would then use these parameters. Give another file.`
    );
  }
  if (pair && isAt(pair)) {
    checkPairIsBehind(source, pair);
  }
  return place;
}

/** Throws the `InputError` that a run with this `--dest` would, and changes nothing. */
export function checkDest(source: NotebookFile, dest: string): void {
  notebookAt(placeFor(source, dest)!);
}

/** Where a run's result goes. It is made before the run, to see changes made meanwhile. */
export class Destination {
  private readonly _path: string;
  /** The notebook that was there before the run. */
  private readonly _old: NotebookFile | null;
  private readonly _backup: Backup;
  /** Hashes of the file before the run, and as this run last left it. */
  private readonly _original: string | null;
  private _expected: string | null;
  /** The file that holds the result while the destination cannot. */
  private _diverted: string | null = null;

  /** Throws `InputError` if it cannot be written. */
  constructor(
    private readonly _source: NotebookFile,
    given?: string
  ) {
    const dest = placeFor(_source, given);
    if (dest === undefined) {
      checkWritable(_source.path);
    }
    this._path = dest === undefined ? _source.path : absolute(dest);
    this._old = dest === undefined ? _source : notebookAt(dest);
    this._original = this._expected = hashOf(
      this._old?.bytes ?? contentsOf(this._path)
    );
    this._backup = new Backup(this._path);
    removeLeftovers(this._path);
  }

  /** Saves what is new every few seconds until `running` settles, so that a kill loses little. */
  async saveDuring<T>(recording: Recording, running: Promise<T>): Promise<T> {
    // A pipe takes one notebook.
    if (statsOf(this._path)?.isFile() === false) {
      return running;
    }
    let savedChanges = recording.changes;
    const tick = (): void => {
      const start = performance.now();
      if (recording.changes !== savedChanges && this._saveSoFar(recording)) {
        savedChanges = recording.changes;
      }
      const pause = (performance.now() - start) * PAUSE_PER_SAVE;
      timer = setTimeout(
        tick,
        Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, pause))
      );
    };
    let timer = setTimeout(tick, PAUSE_MS.least);
    try {
      return await running;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Saves the run that has ended. Undefined if it has no result, which must not replace an earlier one. */
  save(recording: Recording, report: NotebookReport): Saved | undefined {
    if (wasRefused(recording, report)) {
      return undefined;
    }
    if (this._path === this._source.path && !recording.results.size) {
      return { kind: 'unchanged', path: this._path };
    }
    const isUntouched = this._expected === this._original;
    if (!recording.results.size && report.status !== 'passed' && isUntouched) {
      return undefined;
    }
    const unfinished = report.cells
      .filter(cell => !isSettled(cell))
      .map(cell => cell.index);
    const needsBackup = losesGoodOutput(
      this._old,
      recording,
      recording.results,
      unfinished
    );
    const written = this._write(recording, recording.results, needsBackup);
    // After a failed write, the file may hold what an earlier save made of a running cell.
    const isKept =
      'why' in written ? this._expected !== this._original : needsBackup;
    return {
      ...written,
      backup: this._backup.finish(isKept),
      indexes: indexesInCopy(recording)
    };
  }

  /** Returns whether it worked. A running cell keeps its saved output until it shows something. */
  private _saveSoFar(recording: Recording): boolean {
    const results = new Map(
      [...recording.results].filter(
        ([, { succeeded, area }]) => succeeded || area.outputs().length
      )
    );
    if (!results.size) {
      return true;
    }
    const hasPassed = (key: string): boolean =>
      Boolean(results.get(key)?.succeeded) &&
      recording.outputs(key).at(-1)?.output_type !== 'error';
    const unfinished = recording
      .cells()
      .flatMap(({ key, injected }) =>
        injected || hasPassed(key) ? [] : Number(key)
      );
    const needsBackup = losesGoodOutput(
      this._old,
      recording,
      results,
      unfinished
    );
    return this._write(recording, results, needsBackup).kind !== 'lost';
  }

  private _write(
    recording: Recording,
    results: Results,
    needsBackup: boolean
  ): Written {
    const file = this._path;
    const pieces = (): Iterable<Buffer> => render(recording, results);
    let why: string;
    try {
      this._replace(pieces, needsBackup);
      if (this._diverted) {
        fs.rmSync(this._diverted, { force: true });
        this._diverted = null;
      }
      const isUnchanged = this._expected === this._original;
      return { kind: isUnchanged ? 'unchanged' : 'written', path: file };
    } catch (error) {
      why =
        error instanceof ChangedOnDisk
          ? `${shown(file)} changed on disk during the run, so it was left alone`
          : `${shown(file)} could not be written (${reasonOf(error)})`;
    }
    try {
      return { kind: 'diverted', path: this._divert(pieces), why };
    } catch (error) {
      why += `. The result could be kept nowhere else (${reasonOf(error)})`;
      return { kind: 'lost', why };
    }
  }

  private _replace(pieces: () => Iterable<Buffer>, needsBackup: boolean): void {
    const now = this._readUnchanged();
    // Once this run has changed the file, a comparison would only double the work.
    if (now && this._expected === this._original && isSame(now, pieces())) {
      return;
    }
    if (needsBackup) {
      const { bytes } = this._old!;
      const hidden = this._source.secrets?.hide(bytes.toString());
      this._backup.make(hidden ? Buffer.from(hidden) : bytes, this._mode());
    }
    const hash = createHash('sha256');
    function* hashed(): Iterable<Buffer> {
      for (const piece of pieces()) {
        hash.update(piece);
        yield piece;
      }
    }
    fs.mkdirSync(path.dirname(this._path), { recursive: true });
    // Writing takes a while, in which someone may save the file.
    writeWhole(this._path, hashed(), { confirm: () => this._readUnchanged() });
    this._expected = hash.digest('hex');
  }

  private _readUnchanged(): Buffer | null {
    const now = contentsOf(this._path);
    if (hashOf(now) !== this._expected) {
      throw new ChangedOnDisk();
    }
    return now;
  }

  private _divert(pieces: () => Iterable<Buffer>): string {
    const writeTo = (file: string): string => {
      writeWhole(file, pieces(), { mode: this._mode() });
      return (this._diverted = file);
    };
    const name = dated(this._path);
    try {
      // Nobody looks for a notebook beside a pipe or a device.
      const place =
        statsOf(this._path)?.isFile() === false
          ? this._source.path
          : this._path;
      return writeTo(this._diverted ?? path.join(path.dirname(place), name));
    } catch {
      const folder = fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-'));
      try {
        return writeTo(path.join(folder, name));
      } catch (error) {
        fs.rmdirSync(folder);
        throw error;
      }
    }
  }

  /** A copy is as private as the notebook. */
  private _mode(): number | undefined {
    return [this._path, this._source.path]
      .map(statsOf)
      .find(found => found?.isFile())?.mode;
  }
}
