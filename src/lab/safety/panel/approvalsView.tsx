// The approvals panel's content, kept in step with the current notebook.
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { PathExt } from '@jupyterlab/coreutils';
import type { INotebookTracker } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Message } from '@lumino/messaging';
import { Signal } from '@lumino/signaling';
import React, { type ReactElement } from 'react';
import { messageOf } from '../../../core/util/errors';
import { revealCell } from '../../common/reveal';
import type { INotebookRuns, IRunRegistry } from '../../common/tokens';
import type { NotebookSafety } from '../notebookSafety';
import type { SafeMode } from '../safeMode';
import { Action, Note } from '../controls';
import { NotebookSections } from './notebookSections';
import { takeOverview, type Overview } from './overview';

export interface PanelServices {
  readonly app: JupyterFrontEnd;
  readonly tracker: INotebookTracker;
  readonly registry: IRunRegistry;
  readonly safeMode: SafeMode;
  readonly trans: TranslationBundle;
}

type State =
  | { readonly kind: 'no-notebook' | 'loading' }
  | { readonly kind: 'failed'; readonly message: string }
  | { readonly kind: 'ready'; readonly overview: Overview };

const TYPING_PAUSE_MS = 300;
const OPEN_SETTINGS = 'settingeditor:open';

/** The approvals panel's content. While it is hidden it listens to nothing. */
export class ApprovalsView extends ReactWidget {
  private _state: State = { kind: 'loading' };
  /** Stands for one stretch of following one notebook, and receives its signals. */
  private _watch: { timer?: number } | null = null;

  constructor(private readonly _services: PanelServices) {
    super();
    this.addClass('nbwarden-Panel');
  }

  /** The project file may have been edited in another window. */
  handleEvent(): void {
    this._follow();
  }

  protected override onAfterAttach(message: Message): void {
    super.onAfterAttach(message);
    this._follow();
  }

  protected override onAfterShow(): void {
    this._follow();
  }

  protected override onAfterHide(): void {
    this._unfollow();
  }

  protected override onBeforeDetach(message: Message): void {
    this._unfollow();
    super.onBeforeDetach(message);
  }

  protected render(): ReactElement {
    const { app, safeMode, tracker, trans } = this._services;
    const { current } = safeMode.settings.live;
    const path = tracker.currentWidget?.context.path;
    return (
      <>
        <header className="nbwarden-Panel-header">
          <h2 title={path}>
            {path ? PathExt.basename(path) : trans.__('Approvals')}
          </h2>
          <div className="nbwarden-Panel-state" data-on={current.safeMode}>
            <span role="status">
              {current.safeMode
                ? trans.__('Safe mode is on')
                : trans.__('Safe mode is off')}
            </span>
            {!current.safeMode && (
              <Action
                isPrimary
                label={trans.__('Turn On')}
                work={() => safeMode.settings.update('safeMode', () => true)}
              />
            )}
            {current.safeMode && app.commands.hasCommand(OPEN_SETTINGS) && (
              <Action
                label={trans.__('Settings')}
                work={() =>
                  app.commands.execute(OPEN_SETTINGS, { query: 'nbwarden' })
                }
              />
            )}
          </div>
        </header>
        <div className="nbwarden-Panel-body">{this._body()}</div>
      </>
    );
  }

  private _body(): ReactElement {
    const { app, tracker, trans } = this._services;
    const state = this._state;
    switch (state.kind) {
      case 'no-notebook':
        return (
          <Note>
            {trans.__('Open a notebook to see what it may do in a run.')}
          </Note>
        );
      case 'loading':
        return <Note>{trans.__('Reading the notebook…')}</Note>;
      case 'failed':
        return <Note isProblem>{state.message}</Note>;
      case 'ready': {
        const { runs } = state.overview;
        const jump = (key: string): void =>
          void revealCell(
            app.shell,
            tracker.currentWidget ?? runs.panel,
            runs.notebook.indexOf(key)
          );
        return (
          <NotebookSections
            key={runs.notebook.path}
            overview={state.overview}
            jump={jump}
          />
        );
      }
    }
  }

  private _show(state: State): void {
    this._state = state;
    this.update();
  }

  private _unfollow(): void {
    if (this._watch) {
      clearTimeout(this._watch.timer);
      Signal.disconnectReceiver(this._watch);
      window.removeEventListener('focus', this);
      this._watch = null;
    }
  }

  private _follow(): void {
    this._unfollow();
    if (!this.isVisible) {
      return;
    }
    const { tracker, registry, safeMode } = this._services;
    const watch = (this._watch = {});
    const panel = tracker.currentWidget;
    const again = (): void => this._follow();
    window.addEventListener('focus', this);
    tracker.currentChanged.connect(again, watch);
    safeMode.settings.live.changed.connect(() => this.update(), watch);
    if (!panel) {
      return this._show({ kind: 'no-notebook' });
    }
    panel.context.pathChanged.connect(again, watch);
    const state = this._state;
    if (state.kind !== 'ready' || state.overview.runs.panel !== panel) {
      this._show({ kind: 'loading' });
    }
    void panel.context.ready.then(async () => {
      if (this._watch === watch && !panel.isDisposed) {
        const runs = registry.forPanel(panel);
        await this._track(
          watch,
          runs,
          safeMode.forNotebook(panel, runs.notebook)
        );
      }
    });
  }

  private async _track(
    watch: { timer?: number },
    runs: INotebookRuns,
    safety: NotebookSafety
  ): Promise<void> {
    const { live } = this._services.safeMode.settings;
    const failure = await safety.refresh().then(() => null, messageOf);
    if (this._watch !== watch) {
      return;
    }
    const draw = async (): Promise<void> => {
      // A broken project file is shown in its own section.
      const state: State =
        failure && !safety.permissions.project
          ? { kind: 'failed', message: failure }
          : await takeOverview(runs, safety, live.current.skipTags).then(
              overview => ({ kind: 'ready', overview }),
              error => ({ kind: 'failed', message: messageOf(error) })
            );
      if (this._watch === watch) {
        this._show(state);
      }
    };
    const drawAfter = (delay: number): void => {
      clearTimeout(watch.timer);
      watch.timer = window.setTimeout(draw, delay);
    };
    let { lastReport } = runs;
    runs.changed.connect(() => {
      if (lastReport !== runs.lastReport) {
        lastReport = runs.lastReport;
        drawAfter(0);
      }
    }, watch);
    runs.notebook.changed.connect(() => drawAfter(TYPING_PAUSE_MS), watch);
    safety.changed.connect(() => drawAfter(0), watch);
    await draw();
  }
}
