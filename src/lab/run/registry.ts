// Keeps the model of each open notebook.
import type { NotebookPanel } from '@jupyterlab/notebook';
import { Signal } from '@lumino/signaling';
import type { Environment } from './environment';
import type { IRunRegistry } from '../common/tokens';
import { NotebookRuns } from './notebookRuns';

/** Has a `NotebookRuns` for each open notebook. */
export class RunRegistry implements IRunRegistry {
  readonly added = new Signal<this, NotebookRuns>(this);
  private readonly _open = new Map<NotebookPanel['context'], NotebookRuns>();
  private readonly _known = new WeakMap<object, NotebookRuns>();

  constructor(readonly env: Environment) {
    window.addEventListener('beforeunload', event => {
      if (this.all().some(runs => runs.order)) {
        event.preventDefault();
      }
    });
    window.addEventListener('pagehide', () =>
      this.all().forEach(runs => runs.lastRuns.flush())
    );
  }

  all(): NotebookRuns[] {
    return [...this._open.values()];
  }

  forPanel(panel: NotebookPanel): NotebookRuns {
    const { context } = panel;
    const known = this._known.get(context);
    if (known) {
      known.addView(panel);
      return known;
    }
    const runs = new NotebookRuns(this.env, panel);
    this._known.set(context, runs);
    this._open.set(context, runs);
    context.disposed.connect(() => this._open.delete(context));
    this.added.emit(runs);
    return runs;
  }
}
