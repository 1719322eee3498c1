// Safe mode for all notebooks of a page.
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Contents, ServiceManager } from '@jupyterlab/services';
import type { TranslationBundle } from '@jupyterlab/translation';
import { JSONExt, type JSONValue } from '@lumino/coreutils';
import type { Admission } from '../../core/safety/safety';
import { asObject, type JsonObject } from '../../core/util/json';
import type { Notebook } from '../../core/notebook/notebook';
import { followPath } from '../../core/safety/userApprovals';
import { followRename } from './approvedSources';
import { NotebookSafety } from './notebookSafety';
import { Permissions } from './permissions';
import type { WardenServer } from './server';
import type { SharedSettings } from './sharedSettings';
import { watchTyping } from './typing';

/** Approvals and project policy, for all notebooks of one page. */
export class SafeMode {
  private readonly _notebooks = new WeakMap<object, NotebookSafety>();

  constructor(
    services: ServiceManager.IManager,
    readonly server: WardenServer,
    readonly settings: SharedSettings,
    readonly trans: TranslationBundle
  ) {
    watchTyping();
    services.contents.fileChanged.connect((_, change) => {
      this._follow(change).catch(console.warn);
    });
  }

  /** Gives the same object for the same notebook. */
  forNotebook({ context }: NotebookPanel, notebook: Notebook): NotebookSafety {
    if (!this._notebooks.has(context)) {
      const permissions = this.permissions(notebook, 'harmless');
      const safety = new NotebookSafety(
        notebook,
        permissions,
        this.trans,
        () => !context.model.dirty
      );
      this._notebooks.set(context, safety);
      context.disposed.connect(() => safety.dispose());
    }
    return this._notebooks.get(context)!;
  }

  permissions(
    notebook: { readonly path: string },
    admission: Admission
  ): Permissions {
    return new Permissions(notebook, admission, this.settings, this.server);
  }

  /** Approvals and trust go with a renamed file or folder, and end with a deleted one. */
  private async _follow({
    type,
    oldValue,
    newValue
  }: Contents.IChangedArgs): Promise<void> {
    if ((type !== 'rename' && type !== 'delete') || !oldValue?.path) {
      return;
    }
    const from = this.server.fullPath(oldValue.path);
    const to = newValue?.path ? this.server.fullPath(newValue.path) : null;
    followRename(from, to);
    const follow = (saved: unknown): JsonObject => followPath(saved, from, to);
    const isAffected = (saved: unknown): boolean =>
      !JSONExt.deepEqual(
        asObject(saved) as JSONValue,
        follow(saved) as JSONValue
      );
    const { settings } = this;
    await settings.catchUp();
    if (isAffected(settings.approvals)) {
      await settings.updateApprovals(follow);
    }
    if (isAffected(settings.live.current.trustedProjects)) {
      await settings.update('trustedProjects', follow);
    }
  }
}
