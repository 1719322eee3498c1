// The Run to Here button.
import type { NotebookPanel } from '@jupyterlab/notebook';
import {
  caretDownIcon,
  MenuSvg,
  ReactWidget,
  stopIcon,
  ToolbarButtonComponent
} from '@jupyterlab/ui-components';
import React from 'react';
import { describeOrigin } from '../../core/run/limits';
import { Command } from '../common/commandIds';
import { runToHereIcon } from '../common/icons';
import { limitInForce } from '../run/cellOptions';
import type { NotebookRuns } from '../run/notebookRuns';
import { describeLimit, shortcutHint } from './words';

const MENU = [
  [
    Command.runToCell,
    Command.runChanged,
    Command.runNeeded,
    Command.runThroughChapter,
    Command.runChapter
  ],
  [Command.pick, Command.runFirst, Command.runAll, Command.resume],
  [
    Command.setCellTimeout,
    Command.setNotebookTimeout,
    Command.toggleKeepGoing,
    Command.toggleSaveResults
  ],
  [Command.toggleNotifications, Command.openSettings]
];
const MENU_IN_A_RUN = [[Command.stop, Command.stopAfterCell], ...MENU.slice(2)];

/** Run to Here or Stop, and beside it the limit in force, which opens the other choices. */
export class RunButton extends ReactWidget {
  private _shown = '';

  constructor(
    private readonly _runs: NotebookRuns,
    private readonly _panel: NotebookPanel
  ) {
    super();
    this.addClass('nbwarden-RunButton');
    // One button starts and stops, so a double click would do both.
    this.node.addEventListener(
      'mousedown',
      event => {
        if (
          event.detail > 1 &&
          !(event.target as Element).closest('.nbwarden-choices')
        ) {
          event.preventDefault();
          event.stopPropagation();
        }
      },
      { capture: true }
    );
    _runs.events.connect((_, { kind }) => {
      if (kind === 'started' || kind === 'finished') {
        this._refresh();
      }
    }, this);
    _runs.changed.connect(() => _runs.order || this._refresh(), this);
    _runs.env.settings.changed.connect(this._refresh, this);
    _panel.context.model.metadataChanged.connect(this._refresh, this);
  }

  protected render(): React.ReactElement {
    const { run, env } = this._runs;
    const { trans } = env;
    const { seconds, origin } = limitInForce(this._runs, null);
    const limit = describeLimit(trans, seconds);
    const hint = shortcutHint(env.app.commands, Command.runToCell);
    this._shown = this._state();
    return (
      <>
        <ToolbarButtonComponent
          className={run ? 'nbwarden-stop' : 'nbwarden-run'}
          icon={run ? stopIcon : runToHereIcon}
          tooltip={
            run
              ? trans.__('Stop: interrupt the running cell and end the run')
              : trans.__('Run to Here: from the top through the active cell') +
                hint
          }
          noFocusOnClick
          onClick={() => (run ? run.stop() : this._runToActiveCell())}
        />
        <ToolbarButtonComponent
          className="nbwarden-choices"
          icon={caretDownIcon}
          label={limit}
          tooltip={trans.__(
            'More ways to run. Limit per cell: %1 (%2)',
            limit,
            describeOrigin(trans, origin)
          )}
          aria-haspopup="menu"
          noFocusOnClick
          onClick={() => this._openMenu()}
        />
      </>
    );
  }

  private _state(): string {
    const { seconds, origin } = limitInForce(this._runs, null);
    return [Boolean(this._runs.run), seconds, origin].join();
  }

  private _refresh(): void {
    if (this._state() !== this._shown) {
      this.update();
    }
  }

  private _runToActiveCell(): void {
    const cell = `@${this._panel.content.activeCellIndex + 1}`;
    void this._runs.attempt({ choice: { kind: 'to-cell', cell } });
  }

  private _openMenu(): void {
    const { commands, shell } = this._runs.env.app;
    if (shell.currentWidget !== this._panel) {
      shell.activateById(this._panel.id);
    }
    const menu = new MenuSvg({ commands });
    const args = { path: this._panel.context.path };
    for (const group of this._runs.run ? MENU_IN_A_RUN : MENU) {
      menu.addItem({ type: 'separator' });
      group.forEach(command => menu.addItem({ command, args }));
    }
    menu.aboutToClose.connect(() => setTimeout(() => menu.dispose()));
    const { left, bottom } = this.node.getBoundingClientRect();
    menu.open(left, bottom);
  }
}
