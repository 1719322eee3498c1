// Keeps a notebook that has no unsaved work the same as its file. jupyter-collaboration does that itself.
import type { NotebookPanel } from '@jupyterlab/notebook';
import pLimit from 'p-limit';
import type { INotebookRuns } from '../common/tokens';
import type { WardenServer } from '../safety/server';
import { contentsOf, isUnchanged, UnsavedWork } from './unsavedWork';

export class Disk {
  private readonly _context: NotebookPanel['context'];
  private readonly _work: UnsavedWork;
  private readonly _saves = pLimit(1);
  /** JupyterLab's own. */
  private readonly _save: () => Promise<void>;
  private _hasAgentSaved = false;

  constructor(
    private readonly _runs: INotebookRuns,
    private readonly _server: WardenServer
  ) {
    this._context = _runs.panel.context;
    this._work = new UnsavedWork(this._context);
    this._save = this._queueSaves();
  }

  /** Takes in what another tab saved, or an agent wrote while this page was cut off. */
  async reloadIfBehind(): Promise<void> {
    const { _context: context, _runs: runs } = this;
    const mayReload = (): boolean =>
      this._isClean &&
      !runs.run &&
      runs.notebook
        .cells()
        .every(
          ({ key }) =>
            runs.notebook.codeModel(key)?.executionState !== 'running'
        );
    const loaded = context.contentsModel?.hash;
    if (!loaded || !mayReload()) {
      return;
    }
    const saved = await this._server.hashOf(context.path);
    if (
      saved &&
      saved !== loaded &&
      context.contentsModel?.hash === loaded &&
      !this._saves.activeCount &&
      mayReload()
    ) {
      await context.revert();
    }
  }

  /** Makes a change, and saves it unless that would save a person's work unasked. True if the file has it. */
  async change(change: () => void): Promise<boolean> {
    const { model } = this._context;
    const wasClean = this._isClean;
    change();
    if (!wasClean || !this._work.exists) {
      return wasClean;
    }
    const contents = contentsOf(model);
    this._hasAgentSaved = true;
    return this._saves(async () => {
      if (this._context.isDisposed || !isUnchanged(model, contents)) {
        return false;
      }
      try {
        await this._save();
      } catch (error) {
        // The change stands, and JupyterLab tells the person of the failure.
        console.warn(error);
        return false;
      }
      if (!this._context.isDisposed) {
        // Older versions of JupyterLab mark it as saved, whatever was typed meanwhile.
        model.dirty ||= !isUnchanged(model, contents);
        this._work.noteSaved(contents);
      }
      return true;
    });
  }

  private get _isClean(): boolean {
    const { isDisposed, model } = this._context;
    return !isDisposed && !model.collaborative && !this._work.exists;
  }

  /**
   * JupyterLab lets saves overlap, and the second then takes the first for somebody
   * else's change to the file. It has no hook, so Ctrl+S and autosave are queued here.
   */
  private _queueSaves(): () => Promise<void> {
    const { _context: context } = this;
    const save = context.save.bind(context);
    context.save = (...args) => {
      if (this._hasAgentSaved) {
        return this._saves(() => save(...args));
      }
      // Without an agent, a save waits for nothing.
      const saving = save(...args);
      void this._saves(() => Promise.allSettled([saving]));
      return saving;
    };
    return save;
  }
}
