// Emits the signals of a stock run, which other extensions follow.
import type { Cell } from '@jupyterlab/cells';
import {
  KernelError,
  NotebookActions,
  type Notebook
} from '@jupyterlab/notebook';
import type { KernelMessage } from '@jupyterlab/services';
import type { ISignal, Signal } from '@lumino/signaling';

// The table of contents, the kernel indicator and many extensions follow these
// signals, and JupyterLab emits them only for its own run commands.
function emit<T>(signal: ISignal<unknown, T>, args: T): void {
  (signal as Signal<unknown, T>).emit(args);
}

export function announceScheduled(notebook: Notebook, cell: Cell): void {
  emit(NotebookActions.executionScheduled, { notebook, cell });
}

/** `reply` is missing if none came. */
export function announceExecuted(
  notebook: Notebook,
  cell: Cell,
  reply: KernelMessage.IExecuteReplyMsg['content'] | undefined
): void {
  const success = reply?.status === 'ok';
  const error = reply && !success ? new KernelError(reply) : undefined;
  emit(NotebookActions.executed, { notebook, cell, success, error });
}

export function announceRunEnded(notebook: Notebook, lastCell: Cell): void {
  emit(NotebookActions.selectionExecuted, { notebook, lastCell });
}
