// Reads a notebook file from disk.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError, messageOf } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { InjectedCells } from '../../core/notebook/injected';
import {
  checkNotebookSize,
  parseNotebook,
  unreadable
} from '../../core/notebook/notebookText';
import {
  absolute,
  asOnDisk,
  decodeText,
  isMissing,
  reasonOf,
  shown,
  spareOf
} from '../system/files';
import type { Secrets } from './secrets';
import { hasTextExtension, readTextNotebook, type TextOrigin } from './text';

export const INJECTED_TAG = 'injected-parameters';

/** The values of a run's parameters. */
export interface Injection extends InjectedCells {
  /** The code that would set them all. */
  readonly source: string;
  /** No cell is tagged `parameters`. */
  readonly isUntagged: boolean;
  /** As metadata stores them, without the secrets. */
  readonly values: JsonObject;
}

/** A notebook as it was on disk at one moment. */
export interface NotebookFile {
  /** Absolute. A link to a notebook counts as lying where the link does, as in Jupyter. */
  readonly path: string;
  /** The path to show. */
  readonly name: string;
  readonly bytes: Buffer;
  readonly content: JsonObject;
  /** For a text notebook, whose `bytes` and `content` are its `.ipynb` form and must never be written to `path`. */
  readonly text?: TextOrigin;
  readonly injection?: Injection;
  readonly secrets?: Secrets;
}

export function locate(file: string): string {
  const folder = asOnDisk(fs.realpathSync(path.dirname(absolute(file))));
  return asOnDisk(path.join(folder, path.basename(absolute(file))));
}

/** Throws `InputError` that names the cause. */
export function readNotebookFile(file: string): NotebookFile {
  const name = shown(absolute(file));
  let bytes: Buffer;
  try {
    const stats = fs.statSync(absolute(file));
    if (!stats.isFile()) {
      throw unreadable(
        name,
        stats.isDirectory() ? 'is a folder, not a notebook' : 'is not a file'
      );
    }
    checkNotebookSize(stats.size, name);
    bytes = fs.readFileSync(absolute(file));
  } catch (error) {
    if (error instanceof InputError) {
      throw error;
    }
    throw unreadable(
      name,
      isMissing(error) ? 'does not exist' : `cannot be read: ${reasonOf(error)}`
    );
  }
  if (hasTextExtension(file)) {
    const path = locate(file);
    const source = decodeText(bytes, name);
    const { json, ...text } = readTextNotebook(path, source, name);
    const content = parseNotebook(json, name);
    return { path, name, bytes: Buffer.from(json), content, text };
  }
  try {
    const content = parseNotebook(decodeText(bytes, name), name);
    return { path: locate(file), name, bytes, content };
  } catch (error) {
    const spare = spareOf(absolute(file));
    throw fs.existsSync(spare)
      ? new InputError(
          `${messageOf(error)} A save of it did not finish, and ${shown(spare)} holds all that was to be saved.`
        )
      : error;
  }
}
