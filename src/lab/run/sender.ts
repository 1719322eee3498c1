import { CodeCell } from '@jupyterlab/cells';
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import { asObject } from '../../core/json';
import type { Cell } from '../../core/notebook';
import type { Sent } from '../../kernel/runner';
import type { NotebookRuns } from './notebookRuns';
import { restoreResult, saveResult } from './savedResult';
import { announceExecuted, announceScheduled } from './stockSignals';

type Future = Sent['future'];
type Reply = KernelMessage.IExecuteReplyMsg['content'];

/** The same object, but for these members. */
function overlay<T extends object>(target: T, members: Partial<T>): T {
  return new Proxy(target, {
    get: (_, name) =>
      Reflect.get(Object.hasOwn(members, name) ? members : target, name)
  });
}

/**
 * The future as an output area gets it. An area disposes of its future when its
 * cell is moved or deleted, and the run must still learn how that cell ends.
 */
function lend(future: Future): Future {
  let isOver = false;
  const end = (): void => void (isOver = true);
  future.done.then(end, end);
  return overlay(future, {
    dispose() {
      if (isOver) {
        future.dispose();
      } else {
        future.onIOPub = future.onReply = future.onStdin = () => undefined;
      }
    }
  });
}

/** Executes one cell through JupyterLab's own machinery, which draws its outputs. */
export function sendCell(
  runs: NotebookRuns,
  cell: Cell,
  metadata: JSONObject,
  allowStdin: boolean
): Sent {
  const { key } = cell;
  const { sessionContext, content, context } = runs.panel;
  const { session } = sessionContext;
  const kernel = session?.kernel;
  let widget = runs.widget(key);
  if (!session || !kernel || !(widget instanceof CodeCell)) {
    throw new Error(kernel ? 'the cell is gone' : 'no active kernel');
  }
  const before = saveResult(widget.model);
  const wasHidden = widget.outputHidden;
  let future: Future | undefined;
  let lent: Future | undefined;
  // `CodeCell.execute` has no say for the caller in what it asks of the kernel.
  const requestExecute: Kernel.IKernelConnection['requestExecute'] = (
    request,
    ...rest
  ) => {
    const ours = {
      code: cell.source,
      stop_on_error: false,
      allow_stdin: allowStdin
    };
    future = kernel.requestExecute({ ...request, ...ours }, ...rest);
    runs.kernelWatch.ignore(future.msg.header.msg_id);
    return (lent = lend(future));
  };
  announceScheduled(content, widget);
  const executed = CodeCell.execute(
    widget,
    overlay(sessionContext, {
      session: overlay(session, { kernel: overlay(kernel, { requestExecute }) })
    }),
    {
      ...metadata,
      deletedCells: context.model.deletedCells.splice(0),
      recordTiming: content.notebookConfig.recordTiming
    }
  ).catch(() => undefined);
  if (!future || !lent) {
    restoreResult(widget.model, before);
    announceExecuted(content, widget, undefined);
    throw new Error('JupyterLab did not send the cell to the kernel');
  }
  runs.history.keepEarlier(key, before);

  // A move, or the closing of one of two views, leaves the cell with another widget.
  const follow = (): void => {
    const present = runs.widget(key);
    if (present instanceof CodeCell && present !== widget) {
      widget = present;
      if (present.outputArea.future !== lent) {
        const soFar = present.model.outputs.toJSON();
        present.outputArea.future = lent!;
        present.model.outputs.fromJSON(soFar);
      }
    }
  };
  const followSoon = (): void => queueMicrotask(follow);
  runs.widgetsChanged.connect(followSoon);

  /** Null once the cell is deleted, or someone else has sent it again. */
  const showing = (): CodeCell | null =>
    widget instanceof CodeCell &&
    !widget.isDisposed &&
    widget.outputArea.future === lent
      ? widget
      : null;
  let isUndone = false;
  const undo = (): void => {
    isUndone = true;
    const shown = showing();
    if (shown) {
      restoreResult(shown.model, before);
      shown.outputHidden = wasHidden;
    }
  };
  const replied = future.done.then(
    message => message.content,
    () => undefined
  );
  void Promise.all([replied, executed]).then(([reply]) => {
    runs.widgetsChanged.disconnect(followSoon);
    const shown = showing();
    if (isUndone) {
      // JupyterLab has written to the cell once more.
      undo();
    } else if (shown) {
      shown.model.executionCount = reply?.execution_count ?? null;
      shown.model.executionState = 'idle';
      takeNextInput(runs, key, reply);
    }
    if (widget && !widget.isDisposed) {
      announceExecuted(runs.panel.content, widget, reply);
    }
  });
  return { future, undo };
}

/** `%load` and its like answer with source for this cell or a new one. */
function takeNextInput(
  { notebook, panel }: NotebookRuns,
  key: string,
  reply: Reply | undefined
): void {
  const payloads = reply?.status === 'ok' ? (reply.payload ?? []) : [];
  const { text, replace } = asObject(
    payloads.find(payload => payload.source === 'set_next_input')
  );
  if (typeof text !== 'string') {
    return;
  }
  if (replace) {
    notebook.model(key)?.sharedModel.setSource(text);
  } else {
    panel.context.model.sharedModel.insertCell(notebook.indexOf(key) + 1, {
      cell_type: 'code',
      source: text,
      metadata: { trusted: false }
    });
  }
}
