// The Run Changed button, with the number of cells that it will run.
import { ReactWidget, ToolbarButtonComponent } from '@jupyterlab/ui-components';
import React from 'react';
import { Command } from '../common/commandIds';
import { runChangedIcon } from '../common/icons';
import { shortcutHint } from '../views/words';
import type { StaleModel } from './staleModel';

export class ChangedButton extends ReactWidget {
  private _shown = '';

  constructor(private readonly _model: StaleModel) {
    super();
    this.addClass('nbwarden-ChangedButton');
    _model.changed.connect(this._refresh, this);
    _model.runs.events.connect(this._refresh, this);
  }

  protected render(): React.ReactElement {
    const { runs } = this._model;
    const { trans, app } = runs.env;
    this._shown = this._state();
    const count = runs.run ? 0 : this._model.count;
    const tooltip = count
      ? trans._n(
          'Run Changed: %1 cell will run',
          'Run Changed: %1 cells will run',
          count
        )
      : trans.__('Run Changed: bring the notebook up to date');
    return (
      <ToolbarButtonComponent
        className="nbwarden-changed"
        icon={runChangedIcon}
        label={count ? String(count) : undefined}
        tooltip={tooltip + shortcutHint(app.commands, Command.runChanged)}
        enabled={!runs.run}
        noFocusOnClick
        onClick={() =>
          void app.commands
            .execute(Command.runChanged, { path: runs.notebook.path })
            // The command has shown its refusal.
            .catch(() => undefined)
        }
      />
    );
  }

  private _state(): string {
    return this._model.runs.run ? 'running' : String(this._model.count);
  }

  private _refresh(): void {
    if (this._state() !== this._shown) {
      this.update();
    }
  }
}
