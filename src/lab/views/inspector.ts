// Run Options in the property inspector.
import { NotebookTools } from '@jupyterlab/notebook';
import { describeOrigin } from '../../core/run/limits';
import type { Cell } from '../../core/notebook/notebook';
import {
  isSkipped,
  limitInForce,
  ownLimit,
  rewriteCellLimit,
  setSkipped,
  skipsItself
} from '../run/cellOptions';
import type { NotebookRuns } from '../run/notebookRuns';
import type { RunRegistry } from '../run/registry';
import { element } from '../common/dom';
import { describeLimit } from './words';

/** Skip and a limit for the active cell, in the property inspector. */
export class CellOptionsTool extends NotebookTools.Tool {
  private readonly _skip = element('input', '');
  private readonly _limit = element('input', 'jp-mod-styled');
  private readonly _hint = element('p', 'nbwarden-hint');

  constructor(private readonly _registry: RunRegistry) {
    super();
    const { trans, settings } = _registry.env;
    this.addClass('nbwarden-CellOptions');
    this._skip.type = 'checkbox';
    this._limit.type = 'number';
    this._limit.min = '0';
    this._limit.step = 'any';
    this.node.append(
      element('label', '', this._skip, trans.__('Skip this cell')),
      element('label', '', trans.__('Time limit (seconds)'), this._limit),
      this._hint
    );
    this._skip.onchange = () => {
      const target = this._target();
      return target && setSkipped(target.runs, target.cell, this._skip.checked);
    };
    // On `change`, a click on another cell would already have made that one active.
    this._limit.oninput = () => {
      const target = this._target();
      const { value, valueAsNumber, validity } = this._limit;
      if (target && validity.valid) {
        const seconds = value === '' ? undefined : valueAsNumber;
        rewriteCellLimit(target.runs, target.cell.key, seconds);
      }
    };
    this._limit.onblur = () => this.update();
    settings.changed.connect(this.update, this);
  }

  protected override onAfterShow(): void {
    this.update();
  }

  protected override onAfterAttach(): void {
    this.update();
  }

  protected override onActiveCellChanged(): void {
    this.update();
  }

  protected override onActiveCellMetadataChanged(): void {
    this.update();
  }

  protected override onActiveNotebookPanelMetadataChanged(): void {
    this.update();
  }

  protected override onUpdateRequest(): void {
    const { trans } = this._registry.env;
    const target = this._target();
    this._skip.disabled = !target || skipsItself(target.cell);
    this._skip.checked = target !== null && isSkipped(target.runs, target.cell);
    this._limit.disabled = !target;
    if (document.activeElement !== this._limit) {
      this._limit.value = String(
        (target && ownLimit(target.runs, target.cell)) ?? ''
      );
    }
    const limit = target && limitInForce(target.runs, target.cell);
    this._hint.textContent = limit
      ? trans.__(
          'In force: %1 (%2). 0 means no limit.',
          describeLimit(trans, limit.seconds),
          describeOrigin(trans, limit.origin)
        )
      : trans.__('Select a code cell.');
  }

  private _target(): { runs: NotebookRuns; cell: Cell } | null {
    const panel = this.notebookTools?.activeNotebookPanel;
    const model = panel && !panel.isDisposed && panel.content.activeCell?.model;
    if (!model || model.type !== 'code') {
      return null;
    }
    const runs = this._registry.forPanel(panel);
    const cell = runs.notebook.cell(runs.notebook.keyOf(model) ?? '');
    return cell ? { runs, cell } : null;
  }
}
