// Sends a cell to the kernel, and shows its output in the notebook.
import { CodeCell } from '@jupyterlab/cells';
import type { KernelMessage } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import { asObject } from '../../core/util/json';
import type { Cell } from '../../core/notebook/notebook';
import type { Sent } from '../../kernel/runner';
import { BufferedFuture } from './bufferedFuture';
import type { NotebookRuns } from './notebookRuns';
import { overlay } from './overlay';
import { restoreResult, saveResult, type SavedResult } from './savedResult';
import { announceExecuted, announceScheduled } from './stockSignals';

type Reply = KernelMessage.IExecuteReplyMsg['content'];

/** Sends a cell at once, and leaves it as it is until the kernel starts it. */
export function sendCell(
  runs: NotebookRuns,
  { key, source }: Cell,
  metadata: JSONObject,
  allowStdin: boolean
): Sent {
  const { sessionContext, content, context } = runs.panel;
  const kernel = sessionContext.session?.kernel;
  if (!kernel) {
    throw new Error('no active kernel');
  }
  const model = runs.notebook.model(key);
  const future = kernel.requestExecute(
    { code: source, stop_on_error: false, allow_stdin: allowStdin },
    false,
    {
      ...model?.metadata,
      ...metadata,
      deletedCells: context.model.deletedCells.splice(0),
      recordTiming: content.notebookConfig.recordTiming,
      cellId: model?.id ?? key
    }
  );
  runs.kernelWatch.ignore(future.msg.header.msg_id);
  const buffered = new BufferedFuture(future, () => runs.renderQueue.flush());
  const atSending = runs.widget(key);
  const earlier =
    atSending instanceof CodeCell ? atSending.outputArea.future : null;
  let view: SentCell | undefined;
  return {
    future,
    begin() {
      const widget = runs.widget(key);
      if (!(widget instanceof CodeCell)) {
        return buffered.discard();
      }
      const shown = (view = new SentCell(
        runs,
        key,
        widget,
        future,
        buffered,
        earlier
      ));
      runs.renderQueue.add(() => shown.draw());
      runs.renderQueue.flushIfDue();
    },
    undo: () => view?.undo()
  };
}

/** Shows one request in its cell, through JupyterLab's own machinery. */
class SentCell {
  private readonly _before: SavedResult;
  private readonly _tookOutput: boolean;
  private readonly _wasHidden: boolean;
  /** Set when the request is over; `reply` is missing if none came. */
  private _ending: { reply?: Reply } | null = null;
  private _isUndone = false;

  constructor(
    private readonly _runs: NotebookRuns,
    private readonly _key: string,
    private _widget: CodeCell,
    private readonly _future: Sent['future'],
    private readonly _buffered: BufferedFuture,
    /** What the cell showed when it was sent. Any other is of a later Shift+Enter. */
    private readonly _earlierFuture: unknown
  ) {
    this._before = saveResult(_widget.model);
    this._wasHidden = _widget.outputHidden;
    this._tookOutput = _runs.earlier.take(_key, this._before);
    _future.done.then(
      message => (this._ending = { reply: message.content }),
      () => (this._ending = {})
    );
  }

  draw(): void {
    const { _runs: runs, _buffered: buffered } = this;
    const widget = runs.widget(this._key);
    if (this._isUndone || !(widget instanceof CodeCell)) {
      return buffered.discard();
    }
    const { future } = widget.outputArea;
    if (future && future !== this._earlierFuture) {
      // Someone has sent the cell again, and it shows that request.
      return buffered.discard();
    }
    this._widget = widget;
    const { sessionContext, content } = runs.panel;
    announceScheduled(content, widget);
    measureAfterBatch(runs, widget);
    runs.earlier.notePlace(this._key);
    // `CodeCell.execute` takes no request that is already on its way.
    const session = { kernel: { requestExecute: () => buffered.proxy } };
    const executed = CodeCell.execute(
      widget,
      overlay(sessionContext, { session: session as never }),
      { recordTiming: content.notebookConfig.recordTiming }
    ).catch(() => undefined);
    if (this._showing()) {
      buffered.handOver();
    } else {
      buffered.discard();
    }
    if (this._ending) {
      return this._finish();
    }
    const followSoon = (): void => queueMicrotask(() => this._follow());
    runs.widgetsChanged.connect(followSoon);
    void Promise.allSettled([this._future.done, executed]).then(() => {
      runs.widgetsChanged.disconnect(followSoon);
      this._finish();
    });
  }

  undo(): void {
    this._isUndone = true;
    if (this._tookOutput) {
      this._runs.earlier.forget(this._key);
    }
    const shown = this._showing();
    if (shown) {
      restoreResult(shown.model, this._before);
      shown.outputHidden = this._wasHidden;
    }
  }

  /** Null once the cell is deleted, or someone else has sent it again. */
  private _showing(): CodeCell | null {
    const { _widget: widget } = this;
    return !widget.isDisposed &&
      widget.outputArea.future === this._buffered.proxy
      ? widget
      : null;
  }

  /** A move, or the closing of one of two views, leaves the cell with another widget. */
  private _follow(): void {
    const present = this._runs.widget(this._key);
    if (present instanceof CodeCell && present !== this._widget) {
      this._widget = present;
      if (!this._showing()) {
        const soFar = present.model.outputs.toJSON();
        present.outputArea.future = this._buffered.proxy;
        present.model.outputs.fromJSON(soFar);
      }
    }
  }

  private _finish(): void {
    const reply = this._ending?.reply;
    const shown = this._showing();
    if (this._isUndone) {
      // JupyterLab has written to the cell once more.
      this.undo();
    } else if (shown) {
      shown.model.executionCount = reply?.execution_count ?? null;
      shown.model.executionState = 'idle';
      takeNextInput(this._runs, this._key, reply);
    }
    if (!this._widget.isDisposed) {
      announceExecuted(this._runs.panel.content, this._widget, reply);
    }
  }
}

/** JupyterLab measures a cell at each change to its outputs, and each measurement lays out the page. */
function measureAfterBatch(runs: NotebookRuns, widget: CodeCell): void {
  widget.updatePromptOverlayIcon = () => undefined;
  runs.renderQueue.add(() => {
    Reflect.deleteProperty(widget, 'updatePromptOverlayIcon');
    if (!widget.isDisposed) {
      widget.updatePromptOverlayIcon();
    }
  });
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
