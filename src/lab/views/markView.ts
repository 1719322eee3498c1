// Draws one mark.
import { element, setText } from '../common/dom';
import { parkFocus, returnFocus } from './focus';
import type { Mark } from './markOf';
import type { Action } from './remedies';

/**
 * One cell's mark. It is plain DOM inside the cell's input row, which JupyterLab
 * detaches and attaches as a whole when the cell scrolls out and in.
 */
export class MarkView {
  private readonly _title = element('span', 'nbwarden-Mark-title');
  private readonly _text = element('span', 'nbwarden-Mark-text');
  private readonly _buttons = element('span', 'nbwarden-Mark-actions');
  private readonly _node = element(
    'div',
    '',
    element('span', 'nbwarden-Mark-words', this._title, ' ', this._text),
    this._buttons
  );
  private _actions: readonly Action[] = [];
  /** Whether the buttons came after the last single click. */
  private _areNew = true;

  constructor(private readonly _row: HTMLElement) {
    // A press would otherwise select the cell, or begin to drag it.
    this._buttons.addEventListener('mousedown', event => {
      event.preventDefault();
      event.stopPropagation();
    });
    // JupyterLab would take Enter to mean "edit this cell".
    this._buttons.addEventListener('keydown', event => {
      if (
        event.key === 'Enter' &&
        !(event.shiftKey || event.ctrlKey || event.metaKey || event.altKey)
      ) {
        event.stopPropagation();
      }
    });
    _row.append(this._node);
  }

  show(mark: Mark): void {
    const { dataset, style } = this._node;
    const bar = mark.shape === 'bar' ? mark : null;
    const className = bar ? 'nbwarden-Mark' : 'nbwarden-Note';
    if (dataset.kind !== mark.kind || this._node.className !== className) {
      dataset.kind = mark.kind;
      this._node.className = className;
      this._row.dataset.nbwarden = mark.kind;
    }
    style.setProperty('--nbwarden-used', bar?.used?.toFixed(3) ?? null);
    setText(this._title, bar?.title ?? '');
    setText(this._text, mark.text);
    this._showActions(mark.actions ?? []);
  }

  remove(): void {
    parkFocus(this._buttons);
    this._node.remove();
    delete this._row.dataset.nbwarden;
  }

  /** Buttons stay while their labels do, so that a redraw loses no click and no focus. */
  private _showActions(actions: readonly Action[]): void {
    const labels = (list: readonly Action[]): string =>
      list.map(action => action.label).join('\n');
    const isSame = labels(actions) === labels(this._actions);
    this._actions = actions;
    if (isSame) {
      return;
    }
    this._areNew = true;
    parkFocus(this._buttons);
    this._buttons.replaceChildren(
      ...actions.map(({ label, caption }, index) => {
        const button = element('button', 'nbwarden-Mark-button', label);
        button.type = 'button';
        button.title = caption ?? '';
        button.onclick = event => this._click(index, event);
        return button;
      })
    );
    returnFocus(this._buttons);
  }

  /** The second half of a double click must not hit the button that took the first one's place. */
  private _click(index: number, { detail }: MouseEvent): void {
    const action = this._actions[index];
    if (detail <= 1 || (action.repeats && !this._areNew)) {
      this._areNew = false;
      action.perform();
    }
  }
}
