// Safe mode's dialogs: before a run, while a cell waits, and after one was stopped.
import { Dialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import React, { type ReactNode } from 'react';
import type { Answer, Question } from '../../core/run/host';
import { setCellLimit } from '../../core/run/limits';
import type { Cell } from '../../core/notebook/notebook';
import type { Block, Right } from '../../core/safety/policy';
import { extentOf, type Offers, type Reach } from '../../core/safety/remedies';
import { mayOutlastEdits, touchesFiles } from '../../core/safety/rights';
import { ApprovalRequest } from './approvalRequest';
import { higherLimit, SlowCells } from './dialogParts';
import { Effects, Source } from './evidence';
import { linesOf } from './excerpts';
import type { NotebookSafety } from './notebookSafety';
import { untilNotTyping } from './typing';
import { deed } from './words';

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
  const inspection = unapproved.length ? await safety.inspect(true) : null;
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
  const raised = new Set(slow.filter(each => !each.canKeep));
  const slowCells = slow.length > 0 && (
    <SlowCells slow={slow} raised={raised} trans={trans} />
  );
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
          {request.render(slowCells)}
        </>
      )}
      {!request && slowCells}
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

/** Null is Deny. */
export async function askWhileWaiting(
  { notebook, trans }: NotebookSafety,
  cell: Cell,
  block: Block,
  { exact, wider }: Offers,
  signal: AbortSignal
): Promise<Reach | null> {
  const number = notebook.cells().findIndex(({ key }) => key === cell.key) + 1;
  const title = trans.__(
    'Cell %1 of %2 is waiting',
    number,
    PathExt.basename(notebook.path)
  );
  const deletes = block.effect === 'delete';
  const isFile = touchesFiles(block.effect) && extentOf(exact).kind === 'exact';
  const lasting = (right: Right): string =>
    mayOutlastEdits(right)
      ? trans.__('%1, from this cell, after edits too.', deed(right, trans))
      : trans.__('%1, until the cell is edited.', deed(right, trans));
  const answers: { reach: Reach; label: string; meaning: string }[] = [
    {
      reach: 'exact',
      label: isFile
        ? trans.__('Allow this file')
        : trans.__('Allow for this cell'),
      meaning: lasting(exact)
    },
    ...(wider ? [wider] : []).map(right => ({
      reach: 'wider' as const,
      label:
        extentOf(right).kind === 'folder'
          ? trans.__('Allow this folder')
          : trans.__('Allow files like it'),
      meaning: lasting(right)
    })),
    {
      reach: 'once',
      label: deletes ? trans.__('Delete once') : trans.__('Allow once'),
      meaning:
        block.effect === 'write'
          ? trans.__(
              'Until the cell ends, or for as long as the file stays open.'
            )
          : trans.__('Until the cell ends.')
    }
  ];
  await untilNotTyping(
    {
      text: trans.__('%1 for your answer.', title),
      button: trans.__('Answer')
    },
    signal
  );
  const button = await show(
    title,
    <>
      <p>
        {trans.__(
          'It is about to do something that you have not approved. Its time limit is paused.'
        )}
      </p>
      <section className="nbwarden-Card">
        <h3>
          {deed(exact, trans)}
          <Effects effects={[block.effect]} trans={trans} />
        </h3>
        <code className="nbwarden-Target">{block.target}</code>
        <details>
          <summary>{trans.__('The whole cell')}</summary>
          <Source lines={linesOf(cell.source.trimEnd())} />
        </details>
      </section>
      <dl className="nbwarden-Answers">
        {answers.map(({ reach, label, meaning }) => (
          <React.Fragment key={reach}>
            <dt>{label}</dt>
            <dd>{meaning}</dd>
          </React.Fragment>
        ))}
      </dl>
      {block.effect === 'process' && (
        <p className="nbwarden-Aside">
          {trans.__('What a program does is not guarded.')}
        </p>
      )}
    </>,
    [
      Dialog.cancelButton({ label: trans.__('Deny') }),
      ...answers.map(({ reach, label }) =>
        Dialog.okButton({
          label,
          displayType: deletes && reach === 'exact' ? 'warn' : 'default',
          className: reach === 'exact' ? '' : 'nbwarden-mod-secondary'
        })
      )
    ],
    signal
  );
  return answers.find(({ label }) => label === button?.label)?.reach ?? null;
}

/** True if the cell should run again. */
export async function offerToAllow(
  safety: NotebookSafety,
  key: string,
  blocks: readonly Block[]
): Promise<boolean> {
  const { trans } = safety;
  await safety.refresh();
  const inspection = await safety.inspect(true);
  if (!inspection) {
    return true;
  }
  const cell = inspection.cells[inspection.indexOf(key)];
  if (!cell) {
    return false;
  }
  const subject = inspection.ofCell(cell, blocks);
  const hasMagics = subject.reviewed.refusal === 'magics';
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
