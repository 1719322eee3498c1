// Joins recovery to a notebook that is open in JupyterLab.
import { PageConfig } from '@jupyterlab/coreutils';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import { outlineOf } from '../../core/notebook/notebook';
import { Snapshot } from '../../core/run/analysisCache';
import { systemClock } from '../../core/util/clock';
import { asObject } from '../../core/util/json';
import type { News, Recovered, RecoveryHost } from '../recovery/host';
import { OutputLogClient } from '../recovery/outputLog';
import type { Offer } from '../recovery/loggedOutput';
import { Recovery } from '../recovery/recovery';
import type { Unrecorded } from '../recovery/unrecorded';
import { cellAdvice } from './advice';
import type { NotebookRuns } from './notebookRuns';
import { detachRequest, showRecovered } from './recoveredResult';
import { RemovalWatch } from './removalWatch';
import { restoreResult, saveResult, type SavedResult } from './savedResult';

/** Null if the server offers to record this notebook. */
function whyUnrecorded(isOnServerDisk: boolean): Unrecorded | null {
  if (PageConfig.getOption('nbwardenRecords') === 'true') {
    return isOnServerDisk ? null : 'storage';
  }
  const cause = PageConfig.getOption('nbwardenUnrecorded');
  return (cause as Unrecorded) || 'no-extension';
}

/** Make it once the notebook has loaded. */
export class NotebookRecovery {
  readonly core: Recovery;
  /** By key: what each cell showed before, and the count that it was given. */
  private readonly _replaced = new Map<
    string,
    { before: SavedResult; count: number | null }
  >();
  private readonly _unrecorded: Unrecorded | null;
  private _offers: Offer[] = [];
  private _look = '';

  constructor(
    private readonly _runs: NotebookRuns,
    private readonly _onNews: (news: News) => void
  ) {
    const { context, sessionContext } = _runs.panel;
    const { app, safeMode, settings } = _runs.env;
    const { contents, serverSettings } = app.serviceManager;
    this._unrecorded = whyUnrecorded(safeMode.server.reaches(context.path));
    const record = this._unrecorded
      ? null
      : new OutputLogClient(serverSettings, () =>
          contents.localPath(context.path)
        );
    const core = (this.core = new Recovery(this._host(), record));
    const follow = (): void =>
      core.setKernel(sessionContext.session?.kernel ?? null);
    follow();
    sessionContext.kernelChanged.connect(
      () => sessionContext.isDisposed || follow()
    );
    const watch = (): void => void core.watch();
    context.pathChanged.connect(watch);
    settings.changed.connect(watch);
    context.disposed.connect(() => settings.changed.disconnect(watch));
    this._followSaves();
    new RemovalWatch(
      _runs.notebook,
      key => _runs.isSent(key),
      () => context.isDisposed,
      (cells, how) => this.onRemoved(cells, how)
    );
  }

  get offers(): readonly Offer[] {
    return this._offers;
  }

  /** Why output that this page misses would be lost; null if it would come back. */
  get unrecorded(): Unrecorded | null {
    return this._unrecorded ?? (this.core.isRefused ? 'refused' : null);
  }

  /** Whether `undo` has anything to put back. */
  get canUndo(): boolean {
    return this._replaced.size > 0;
  }

  /** Discard must not bring back older output either. */
  onRemoved(cells: ReadonlySet<string>, how: 'cleared' | 'deleted'): void {
    cells.forEach(id => this._replaced.delete(id));
    this.core.onRemoved(cells, how);
  }

  /** Puts the code and output in the cell that ran them. */
  restore(offer: Offer): void {
    const model = this._runs.notebook.codeModel(offer.key ?? '');
    if (model) {
      if (model.sharedModel.getSource() !== offer.source) {
        model.sharedModel.setSource(offer.source);
      }
      this.core.accept(offer, offer.key!);
    }
  }

  addAsCells(offers: readonly Offer[]): void {
    const { notebook, panel } = this._runs;
    // From the last, so that those which follow the same cell keep their order.
    const end = notebook.cells().length;
    const places = offers.map(
      ({ after }) => notebook.indexOf(after ?? '') + 1 || end
    );
    const order = [...offers.keys()].sort(
      (a, b) => places[b] - places[a] || b - a
    );
    for (const at of order) {
      panel.context.model.sharedModel.insertCell(places[at], {
        cell_type: 'code',
        source: offers[at].source,
        metadata: { trusted: true }
      });
      this.core.accept(offers[at], notebook.cells()[places[at]].key);
    }
  }

  /** Gives each cell what it showed before, unless it has run again, and empties the log. */
  undo(): Promise<unknown> {
    for (const [key, { before, count }] of this._replaced) {
      const model = this._runs.notebook.codeModel(key);
      if (
        model?.executionCount === count &&
        model.executionState !== 'running'
      ) {
        restoreResult(model, before);
      }
    }
    this._replaced.clear();
    return this.core.discard();
  }

  private _followSaves(): void {
    const { renderQueue, panel } = this._runs;
    const { context } = panel;
    let endSave: (() => Promise<unknown>) | undefined;
    const begin = (): void => {
      renderQueue.flush();
      endSave = this.core.beginSave();
    };
    const end = (): void => {
      this._replaced.clear();
      void endSave?.();
      void this.core.watch();
      this._runs.changed.emit();
    };
    context.saveState.connect((_, state) => {
      if (state === 'started') {
        begin();
      } else if (state === 'completed') {
        end();
      }
    });
    // The server saves a shared document by itself.
    context.model.stateChanged.connect((model, { name, newValue }) => {
      if (model.collaborative && name === 'dirty' && !newValue) {
        begin();
        end();
      }
    });
  }

  private _host(): RecoveryHost {
    const { _runs: runs } = this;
    const { notebook, lastRuns, earlier, store, env } = runs;
    const { model, contentsModel } = runs.panel.context;
    return {
      notebook,
      clock: systemClock,
      trans: env.trans,
      advice: cellAdvice(env.trans),
      isShared: Boolean(model.collaborative),
      savedAt: Date.parse(contentsModel?.last_modified ?? '') / 1000,
      get mayHavePlan() {
        const { language } = asObject(notebook.metadata().kernelspec);
        return /^(python|$)/i.test(
          model.defaultKernelLanguage || String(language ?? '')
        );
      },
      get savedSteps() {
        return store.savedSteps;
      },
      set savedSteps(steps) {
        store.savedSteps = steps;
      },
      runState: () => lastRuns.runState,
      recordsStock: () => env.settings.current.recordAllOutput,
      async snapshot() {
        const analyzer = await runs
          .safety()
          .analyzer()
          .catch(() => opaqueAnalyzer);
        return new Snapshot(notebook.cells(), analyzer, env.settings.current);
      },
      indexOf: key => notebook.indexOf(key),
      countOf: key => notebook.codeModel(key)?.executionCount ?? null,
      show: (key, result, isStep) => this._show(key, result, isStep),
      showBusy(key, isBusy) {
        const cell = notebook.codeModel(key);
        if (cell) {
          cell.executionState = isBusy ? 'running' : 'idle';
        }
      },
      isInOwnRun: key => runs.isInOwnRun(key),
      onKernel: id => lastRuns.noteRecovered(id),
      onRun(turns, terms) {
        lastRuns.setAsideUnfinished();
        lastRuns.beginRun(turns, terms);
      },
      onRunEnded: turns => lastRuns.endRun(turns),
      onCell(key, outcome) {
        lastRuns.recovered(key, outcome);
        if (outcome) {
          const source =
            lastRuns.runState.executionLog.latest(key)?.source ?? '';
          runs.results.ran(key, source, outcome);
          earlier.ended(key, outcome.status === 'ok');
        }
        runs.marked.emit(key);
      },
      onExecuted: (key, source, ending) =>
        runs.noteExecution(key, { source, ending }),
      onChange: () => this._redraw(),
      onNews: news => {
        if (!news.isRunning && !runs.run) {
          earlier.settle();
        }
        this._onNews(news);
      },
      resume: terms =>
        void runs.attempt({ ...terms, choice: { kind: 'resume' } })
    };
  }

  private _show(key: string, result: Recovered, isStep: boolean): void {
    const { notebook, renderQueue, earlier } = this._runs;
    const model = notebook.codeModel(key);
    if (!model) {
      return;
    }
    renderQueue.flush();
    const before = this._replaced.get(key)?.before ?? saveResult(model);
    const mayFail = result.isRunning || outlineOf(result.outputs).errors.length;
    // A cell without a count shows part of this very run.
    if (
      isStep &&
      mayFail &&
      model.executionCount !== null &&
      !this._replaced.has(key) &&
      earlier.take(key, before)
    ) {
      earlier.notePlace(key);
    }
    this._replaced.set(key, { before, count: result.count });
    detachRequest(this._runs.widget(key));
    showRecovered(model, result);
  }

  private _redraw(): void {
    const { marked, changed, lastRuns } = this._runs;
    const { run, offers } = this.core;
    const look = [
      run?.progress.current,
      run?.waiting.size,
      ...offers.map(({ id }) => id)
    ].join('');
    const hasChanged = look !== this._look;
    this._offers = offers;
    if (hasChanged) {
      this._look = look;
      lastRuns.touch();
      marked.emit(null);
    }
    if (hasChanged || run) {
      changed.emit();
    }
  }
}
