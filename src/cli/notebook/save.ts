import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import { isSettled, type NotebookReport } from '../../core/run/report';
import {
  absolute,
  checkWritable,
  reasonOf,
  shortened,
  shown,
  writeNew,
  writeWhole,
  type Contents
} from '../files';
import type { FileReport } from '../headless/runFile';
import { readNotebookFile, type NotebookFile } from './file';
import type { Recording } from './recording';
import { render, savedOutputs } from './render';

const BACKUPS_KEPT = 5;
const DATED = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}Z\.ipynb$/;

export type Saved =
  | { readonly kind: 'unchanged'; readonly path: string }
  | { readonly kind: 'written'; readonly path: string; backup?: string }
  /** The destination was left alone, and the result is at `path`. */
  | { readonly kind: 'diverted'; readonly path: string; readonly why: string }
  | { readonly kind: 'lost'; readonly why: string };

export interface SavedReport extends FileReport {
  /** The file that holds the result; null if none was written. */
  saved: string | null;
  backup?: string;
}

export function withSaved(report: FileReport, saved?: Saved): SavedReport {
  const unsaved = (message: string, file: string | null): SavedReport => ({
    ...report,
    ...(report.status === 'passed' && { status: 'incomplete', message }),
    warnings: [...report.warnings, message],
    saved: file
  });
  switch (saved?.kind) {
    case undefined:
      return { ...report, saved: null };
    case 'unchanged':
      return { ...report, saved: shown(saved.path) };
    case 'written': {
      const backup = saved.backup && shown(saved.backup);
      return { ...report, saved: shown(saved.path), backup };
    }
    case 'diverted': {
      const file = shown(saved.path);
      return unsaved(`${saved.why}. The result is in ${file}`, file);
    }
    case 'lost':
      return unsaved(saved.why, null);
  }
}

/** `name.2026-01-31T12-00-00.000Z.ipynb`, which sorts by date. */
function dated(file: string): string {
  const stamp = new Date().toISOString().replaceAll(':', '-');
  return `${stemOf(file)}${stamp}.ipynb`;
}

function stemOf(file: string): string {
  return `${shortened(path.parse(file).name)}.`;
}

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
  return fs.statSync(file, { throwIfNoEntry: false })?.isFile()
    ? fs.readFileSync(file)
    : null;
}

/** Where a run's result goes. It is made before the run, to see changes made meanwhile. */
export class Destination {
  private readonly _path: string;
  private readonly _before: Buffer | null;

  /** Throws `InputError` if it cannot be written. */
  constructor(
    private readonly _source: NotebookFile,
    dest?: string
  ) {
    this._path = dest === undefined ? _source.path : absolute(dest);
    checkWritable(this._path);
    this._before = dest === undefined ? _source.bytes : contentsOf(this._path);
  }

  save(recording: Recording, report: NotebookReport): Saved {
    const { _path: file, _before: before } = this;
    if (file === this._source.path && !recording.results.size) {
      return { kind: 'unchanged', path: file };
    }
    let why = `${shown(file)} changed on disk during the run, so it was left alone`;
    try {
      const now = contentsOf(file);
      if (now && before ? now.equals(before) : now === before) {
        if (now && isSame(now, render(recording))) {
          return { kind: 'unchanged', path: file };
        }
        const backup = this._losesGoodOutput(recording, report)
          ? this._backUp(now!)
          : undefined;
        writeWhole(file, render(recording));
        return { kind: 'written', path: file, backup };
      }
    } catch (error) {
      why = `${shown(file)} could not be written (${reasonOf(error)})`;
    }
    try {
      return { kind: 'diverted', path: this._divert(recording), why };
    } catch (error) {
      why += `. The result could be kept nowhere else (${reasonOf(error)})`;
      return { kind: 'lost', why };
    }
  }

  private _losesGoodOutput(
    recording: Recording,
    { cells }: NotebookReport
  ): boolean {
    const unfinished = cells.filter(cell => !isSettled(cell));
    const old = unfinished.length ? this._oldNotebook() : null;
    const isGood = (outputs: unknown[]): boolean =>
      outputs.length > 0 &&
      outputs.every(output => asObject(output).output_type !== 'error');
    // In another file, a cell that did not run gets the outputs that it has in the source.
    const isReplaced = (index: number, outputs: unknown[]): boolean =>
      recording.results.has(String(index)) ||
      !isDeepStrictEqual(outputs, savedOutputs(this._source, index));
    return (
      !!old &&
      unfinished.some(({ index }) => {
        const outputs = savedOutputs(old, index);
        return isGood(outputs) && isReplaced(index, outputs);
      })
    );
  }

  private _oldNotebook(): NotebookFile | null {
    try {
      return this._path === this._source.path
        ? this._source
        : readNotebookFile(this._path);
    } catch (error) {
      if (error instanceof InputError) {
        return null;
      }
      throw error;
    }
  }

  private _backUp(old: Buffer): string {
    const folder = path.join(path.dirname(this._path), '.ipynb_checkpoints');
    const backup = path.join(folder, dated(this._path));
    const stem = stemOf(this._path);
    fs.mkdirSync(folder, { recursive: true });
    this._writeCopy(backup, [old]);
    fs.readdirSync(folder)
      .filter(name => name.startsWith(stem))
      .filter(name => DATED.test(name.slice(stem.length)))
      .sort()
      .slice(0, -BACKUPS_KEPT)
      .forEach(name => fs.rmSync(path.join(folder, name), { force: true }));
    return backup;
  }

  private _divert(recording: Recording): string {
    const inFolder = (folder: string): string =>
      this._writeCopy(path.join(folder, dated(this._path)), render(recording));
    try {
      // Nobody looks for a notebook beside a pipe or a device.
      const stats = fs.statSync(this._path, { throwIfNoEntry: false });
      const place = stats?.isFile() === false ? this._source.path : this._path;
      return inFolder(path.dirname(place));
    } catch {
      return inFolder(fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-')));
    }
  }

  /** A copy is as private as the notebook. */
  private _writeCopy(file: string, data: Contents): string {
    const stats = (of: string): fs.Stats | undefined =>
      fs.statSync(of, { throwIfNoEntry: false });
    const mode = [this._path, this._source.path]
      .map(stats)
      .find(found => found?.isFile())?.mode;
    writeNew(file, data, mode);
    return file;
  }
}
