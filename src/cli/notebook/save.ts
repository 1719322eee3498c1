import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { InputError } from '../../core/errors';
import { asObject } from '../../core/json';
import type { NotebookReport } from '../../core/report';
import { absolute, checkWritable, reasonOf, shown, writeWhole } from '../files';
import type { FileReport } from '../runFile';
import { readNotebookFile, type NotebookFile } from './file';
import type { Recording } from './recording';
import { render, savedOutputs } from './render';

const BACKUPS_KEPT = 5;
const DATED = /^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d\.\d{3}Z\.ipynb$/;

export type Saved =
  | { readonly kind: 'unchanged'; readonly path: string }
  | { readonly kind: 'written'; readonly path: string; backup?: string }
  /** The destination was left alone, and the result is at `path`. */
  | { readonly kind: 'diverted'; readonly path: string; readonly why: string };

export interface SavedReport extends FileReport {
  /** The file that holds the result; null if none was to be written. */
  saved: string | null;
  backup?: string;
}

export function withSaved(report: FileReport, saved?: Saved): SavedReport {
  const result = { ...report, saved: saved ? shown(saved.path) : null };
  switch (saved?.kind) {
    case 'written':
      return { ...result, backup: saved.backup && shown(saved.backup) };
    case 'diverted': {
      const message = `${saved.why}. The result is in ${result.saved}`;
      const warnings = [...report.warnings, message];
      return report.status === 'passed'
        ? { ...result, warnings, status: 'incomplete', message }
        : { ...result, warnings };
    }
    default:
      return result;
  }
}

/** `name.2026-01-31T12-00-00.000Z.ipynb`, which sorts by date. */
function dated(file: string): string {
  const stamp = new Date().toISOString().replaceAll(':', '-');
  return `${stemOf(file)}${stamp}.ipynb`;
}

function stemOf(file: string): string {
  // A name holds 255 bytes, and a character takes up to four.
  const { name } = path.parse(file);
  return `${Buffer.byteLength(name) > 220 ? [...name].slice(0, 55).join('') : name}.`;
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
    const result = render(recording);
    let why = `${shown(file)} changed on disk during the run, so it was left alone`;
    try {
      const now = contentsOf(file);
      if (now && before ? now.equals(before) : now === before) {
        if (now?.equals(result)) {
          return { kind: 'unchanged', path: file };
        }
        const backup = this._losesGoodOutput(recording, report)
          ? this._backUp(now!)
          : undefined;
        writeWhole(file, result);
        return { kind: 'written', path: file, backup };
      }
    } catch (error) {
      why = `${shown(file)} could not be written (${reasonOf(error)})`;
    }
    return { kind: 'diverted', path: this._divert(result), why };
  }

  private _losesGoodOutput(
    recording: Recording,
    { cells }: NotebookReport
  ): boolean {
    const failed = cells.filter(
      ({ index, status }) =>
        status !== 'ok' && recording.results.has(String(index))
    );
    const old = failed.length ? this._oldNotebook() : null;
    const isGood = (outputs: unknown[]): boolean =>
      outputs.length > 0 &&
      outputs.every(output => asObject(output).output_type !== 'error');
    return !!old && failed.some(cell => isGood(savedOutputs(old, cell.index)));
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
    this._writeCopy(backup, old);
    fs.readdirSync(folder)
      .filter(name => name.startsWith(stem))
      .filter(name => DATED.test(name.slice(stem.length)))
      .sort()
      .slice(0, -BACKUPS_KEPT)
      .forEach(name => fs.rmSync(path.join(folder, name), { force: true }));
    return backup;
  }

  private _divert(result: Buffer): string {
    const inFolder = (folder: string): string =>
      this._writeCopy(path.join(folder, dated(this._path)), result);
    try {
      return inFolder(path.dirname(this._path));
    } catch {
      return inFolder(fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-')));
    }
  }

  /** A copy is as private as the notebook. */
  private _writeCopy(file: string, data: Buffer): string {
    const stats = (of: string): fs.Stats | undefined =>
      fs.statSync(of, { throwIfNoEntry: false });
    const mode = (stats(this._path) ?? stats(this._source.path))?.mode;
    fs.writeFileSync(file, data, { flag: 'wx', mode, flush: true });
    return file;
  }
}
