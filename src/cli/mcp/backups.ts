// Keeps a copy of a notebook as its author left it, before an agent edits it.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { InputError } from '../../core/util/errors';
import { hashText } from '../../core/util/hash';
import type { JsonObject } from '../../core/util/json';
import { BACKUPS } from '../../core/util/sharedRules';
import { Backup } from '../notebook/backup';
import type { NotebookFile } from '../notebook/file';
import { reasonOf, shown } from '../system/files';
import type { Workspace } from './workspace';

function hashOfSources(content: JsonObject): string {
  const cells = new StoredNotebook('', content).cells();
  return hashText(JSON.stringify(cells.map(({ source }) => source)));
}

/** One copy for a whole series of edits, which would otherwise push the author's version out. */
export class EditBackups {
  /** By path: the sources as the last edit left them. */
  private readonly _left = new Map<string, string>();

  constructor(private readonly _workspace: Workspace) {}

  /** `edit` resolves to the notebook that it made. `backup` is the copy, if this edit needed one. */
  async around(
    file: NotebookFile,
    edit: () => Promise<JsonObject>
  ): Promise<{ content: JsonObject; backup?: string }> {
    const isOurs = this._left.get(file.path) === hashOfSources(file.content);
    const backup = isOurs ? undefined : this._make(file);
    const content = await edit().catch(error => {
      backup?.finish(false);
      throw error;
    });
    this._left.set(file.path, hashOfSources(content));
    const copy = backup?.finish(true);
    return { content, backup: copy && shown(copy) };
  }

  private _make(file: NotebookFile): Backup {
    const { dir, name } = path.parse(file.path);
    // `Backup` would cut the label off a very long name.
    const stem =
      Buffer.byteLength(name) > 205 ? [...name].slice(0, 50).join('') : name;
    this._workspace.resolve(path.join(dir, BACKUPS.folder));
    // Each name keeps its own last five, so neither failed runs nor later copies push the first one out.
    const label = this._left.has(file.path) ? 'between-edits' : 'before-edit';
    const backup = new Backup(path.join(dir, `${stem}.${label}.ipynb`));
    try {
      backup.make(file.bytes, fs.statSync(file.path).mode);
    } catch (error) {
      throw new InputError(
        `${file.name} was not edited, because no backup could be made beside it: ${reasonOf(error)}.`
      );
    }
    return backup;
  }
}
