// Finds a notebook where it is newest: in the JupyterLab that has it open, or else on disk.
import * as fs from 'node:fs';
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import { findOpenNotebook } from '../beside/openNotebook';
import type {
  CellEdit,
  NotebookDocument,
  OpenNotebook
} from '../kept/document';
import type { Outlet } from '../kept/publishing';
import { locate, readNotebookFile, type NotebookFile } from '../notebook/file';
import { pairOf } from '../notebook/pairs';
import { checkWritable, shown, writeWhole } from '../system/files';
import { editedBytes } from './cellBytes';
import type { Context } from './tool';
import type { Workspace } from './workspace';

/** A notebook as a call found it. */
export interface Found {
  /** With the unsaved work of a person who has it open. */
  readonly file: NotebookFile;
  readonly open: OpenNotebook | null;
  readonly document: NotebookDocument;
}

class FileDocument implements NotebookDocument {
  constructor(private readonly _file: NotebookFile) {}

  async read(): Promise<JsonObject> {
    return readNotebookFile(this._file.path).content;
  }

  async apply(edit: CellEdit): Promise<boolean> {
    const { path, name, bytes } = this._file;
    checkWritable(path);
    writeWhole(path, [editedBytes(this._file, edit)], {
      confirm() {
        if (!fs.readFileSync(path).equals(bytes)) {
          throw new InputError(
            `Someone saved ${name} during the edit, so it was not made. Read the cell, and try again.`
          );
        }
      }
    });
    return true;
  }
}

/** The path by which a notebook's kept kernel is known. Throws `InputError` for one outside the folder. */
export function placeOf(path: string, { workspace }: Context): string {
  const file = workspace.resolve(path);
  return fs.existsSync(file) ? locate(file) : readNotebookFile(file).path;
}

export async function findNotebook(
  path: string,
  context: Context
): Promise<Found> {
  const place = placeOf(path, context);
  const open = await findOpenNotebook(place, context.flags.server);
  if (!open) {
    const file = readNotebookFile(place);
    return { file, open, document: new FileDocument(file) };
  }
  const content = await open.read();
  const file = {
    path: place,
    name: shown(place),
    content,
    get bytes() {
      return Buffer.from(`${JSON.stringify(content, null, 1)}\n`);
    }
  };
  return { file, open, document: open };
}

/** A text notebook's outputs go to the file that its header names, which may lie anywhere. */
export function withPairInside(
  file: NotebookFile,
  workspace: Workspace
): NotebookFile {
  const pair = pairOf(file);
  if (pair) {
    workspace.resolve(pair);
  }
  return file;
}

/** Where `write_outputs` puts them. */
export function outletOf(
  { path }: NotebookFile,
  { flags, workspace }: Context
): Outlet {
  return {
    findOpen: () => findOpenNotebook(path, flags.server),
    read: async () => ({
      file: withPairInside(readNotebookFile(workspace.resolve(path)), workspace)
    })
  };
}
