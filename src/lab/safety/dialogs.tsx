import { Dialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import React, { type ReactNode } from 'react';
import type { Answer, Question, SlowCell } from '../../core/run/host';
import { setCellLimit } from '../../core/run/limits';
import type { Block } from '../../core/safety/policy';
import { ApprovalRequest, higherLimit, SlowCells } from './dialogParts';
import type { NotebookSafety } from './notebookSafety';

/** The first button has the focus and takes Enter, so it must be one that grants nothing. */
async function show(
  title: string,
  body: ReactNode,
  buttons: Dialog.IButton[],
  signal?: AbortSignal
): Promise<Dialog.IButton | null> {
  if (signal?.aborted) {
    return null;
  }
  const dialog = new Dialog({
    title,
    body: <div className="nbwarden-Review">{body}</div>,
    buttons,
    defaultButton: 0
  });
  dialog.addClass('nbwarden-ReviewDialog');
  // Tab on the last button goes to the first field that the dialog knows of,
  // and it looks before React has drawn any.
  dialog.node.querySelector<HTMLElement>('.jp-Dialog-body')!.tabIndex = 0;
  const close = (): void => dialog.reject();
  signal?.addEventListener('abort', close);
  const { button } = await dialog.launch();
  signal?.removeEventListener('abort', close);
  return button.accept ? button : null;
}

/** The one dialog of a run. */
export async function askBeforeRun(
  safety: NotebookSafety,
  { unapproved, slow, unguarded }: Question,
  signal: AbortSignal
): Promise<Answer> {
  const { notebook, trans } = safety;
  const inspection = unapproved.length ? await safety.inspect() : null;
  const asked = new Set(unapproved.map(({ cell }) => cell.key));
  const subjects = (inspection?.cells ?? [])
    .filter(cell => asked.has(cell.key))
    .map(cell => inspection!.ofCell(cell))
    .filter(subject => subject.wanted.length);
  const request =
    inspection && subjects.length
      ? new ApprovalRequest(safety, inspection, subjects)
      : null;
  if (!request && !slow.length && !unguarded) {
    return 'run';
  }

  const allow = unguarded
    ? Dialog.warnButton({ label: trans.__('Run without the guard') })
    : Dialog.okButton({
        label: request ? trans.__('Allow and run') : trans.__('Run')
      });
  const skip = Dialog.okButton({
    label: trans.__('Skip those cells'),
    className: 'nbwarden-mod-secondary'
  });
  const raised = new Set<SlowCell>();
  const button = await show(
    trans.__('Before running %1', PathExt.basename(notebook.path)),
    <>
      {unguarded && (
        <p>
          {trans.__(
            'Safe mode cannot guard this kernel, which is not IPython. Its cells can write, delete, start processes and use the network without asking. Time limits still apply. You are asked once for this notebook.'
          )}
        </p>
      )}
      {request && (
        <>
          <p>
            {trans._n(
              '%1 cell does something that you have not approved.',
              '%1 cells do something that you have not approved.',
              subjects.length
            )}
          </p>
          {request.render()}
        </>
      )}
      {slow.length > 0 && (
        <SlowCells slow={slow} raised={raised} trans={trans} />
      )}
    </>,
    [Dialog.cancelButton(), ...(request ? [skip] : []), allow],
    signal
  );
  if (!button) {
    return 'cancel';
  }
  for (const each of raised) {
    setCellLimit(notebook, each.cell.key, higherLimit(each));
  }
  if (button.label === allow.label) {
    await (unguarded ? safety.allowUnguarded(true) : request?.grant());
  }
  return 'run';
}

/** True if the cell should run again. */
export async function offerToAllow(
  safety: NotebookSafety,
  key: string,
  blocks: readonly Block[]
): Promise<boolean> {
  const { trans } = safety;
  await safety.refresh();
  const inspection = await safety.inspect();
  if (!inspection) {
    return true;
  }
  const cell = inspection.cells[inspection.indexOf(key)];
  if (!cell) {
    return false;
  }
  const subject = inspection.ofCell(cell, blocks);
  const hasMagics = subject.verdict.refusal === 'magics';
  if (!subject.wanted.length && !subject.blocks.length && !hasMagics) {
    // It was allowed meanwhile, or only the run's own dialog can allow it.
    return true;
  }
  const request = new ApprovalRequest(safety, inspection, [subject]);
  const isGrantable = request.isGrantable && !hasMagics;
  const explanation = hasMagics
    ? trans.__('The setting "Block IPython magics" refuses this cell.')
    : isGrantable
      ? trans.__('This cell does something that you have not approved.')
      : trans.__('No approval can allow this.');
  const button = await show(
    trans.__('Safe mode stopped cell %1', subject.index + 1),
    <>
      <p>{explanation}</p>
      {request.render()}
    </>,
    isGrantable
      ? [
          Dialog.cancelButton(),
          Dialog.okButton({ label: trans.__('Allow and run again') })
        ]
      : [Dialog.cancelButton({ label: trans.__('Close') })]
  );
  if (button) {
    await request.grant();
  }
  return button !== null;
}
