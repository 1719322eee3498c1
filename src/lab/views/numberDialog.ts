// A dialog that asks for a number.
import { Dialog, showDialog } from '@jupyterlab/apputils';
import { Widget } from '@lumino/widgets';
import { element } from '../common/dom';

export interface NumberQuestion {
  readonly title: string;
  readonly label: string;
  readonly hint: string;
  readonly accept: string;
  readonly value: number | undefined;
  /** A count is a whole number from 1; seconds may be left empty. */
  readonly kind: 'count' | 'seconds';
  /** Seconds may not be left empty either. */
  readonly required?: boolean;
}

class NumberField extends Widget {
  readonly input = element('input', 'jp-mod-styled');

  constructor({ label, hint, value, kind, required = false }: NumberQuestion) {
    super();
    const { input } = this;
    input.type = 'number';
    input.required = required || kind === 'count';
    input.min = kind === 'count' ? '1' : '0';
    input.step = kind === 'count' ? '1' : 'any';
    input.value = String(value ?? '');
    input.addEventListener('focus', () => input.select());
    this.addClass('nbwarden-NumberDialog');
    this.node.append(
      element('label', '', label, input),
      element('p', 'nbwarden-hint', hint)
    );
  }
}

/** Null if the person cancels. `value` is undefined if they leave the field empty. */
export async function askNumber(
  question: NumberQuestion
): Promise<{ value: number | undefined } | null> {
  const body = new NumberField(question);
  const { button } = await showDialog({
    title: question.title,
    body,
    focusNodeSelector: 'input',
    buttons: [
      Dialog.cancelButton(),
      Dialog.okButton({ label: question.accept })
    ]
  });
  const { input } = body;
  return button.accept && input.validity.valid
    ? { value: input.value === '' ? undefined : input.valueAsNumber }
    : null;
}
