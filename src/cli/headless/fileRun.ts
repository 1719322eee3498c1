// The engine's host for one run of a notebook file on a kernel that nbwarden started.
import { dirname } from 'node:path';
import type { Kernel } from '@jupyterlab/services';
import { createMessage } from '@jupyterlab/services/lib/kernel/messages';
import type { Cell, Notebook } from '../../core/notebook/notebook';
import { STREAM_BUDGET } from '../../core/notebook/outputArea';
import type { Host, RunOptions } from '../../core/run/host';
import { RunState } from '../../core/run/runState';
import { faultOf, reasonIn } from '../../core/run/reasons';
import type { Advice } from '../../core/run/remedy';
import {
  isFailure,
  type CellReport,
  type NotebookReport
} from '../../core/run/report';
import { withWarnings } from '../../core/run/reportBuilder';
import { Run, type Progress } from '../../core/run/run';
import { asObject } from '../../core/util/json';
import { KernelMonitor, type Loss } from '../../kernel/monitor';
import { ORDER_KEY } from '../../kernel/protocol';
import { KernelRunner } from '../../kernel/runner';
import {
  kernelFolder,
  type FreshKernel,
  type Kernels
} from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import type { Recording } from '../notebook/recording';
import { hiddenIn, reported, reportedCell } from '../notebook/reported';
import { limitClock } from '../system/clock';
import { terminalAdvice } from '../terminal/advice';
import { RunApprovals, type ApprovalOptions } from './runApprovals';

/** After an abort, until a cell that has not stopped is given up. */
const ABORT_SECONDS = 1;

/** Enough to keep a kernel busy, and few enough to be cheap to take back. */
const CELLS_AHEAD = 64;

export interface FileJob extends ApprovalOptions {
  readonly kernels: Kernels;
  /** With `outputs` false, none are kept, so there is nothing to save. */
  readonly options: RunOptions;
  readonly env?: Readonly<Record<string, string>>;
  /** Its reason is what the report says. */
  readonly signal: AbortSignal;
  /** Default: that for someone at a terminal. */
  readonly advice?: Advice;
  onKernel?(description: string): void;
  onProgress?(progress: Progress): void;
  onCell?(report: CellReport): void;
  onForeseen?: Host['onForeseen'];
  /** Called if the last cell that ran has failed, while the kernel is as that cell left it. */
  postMortem?(run: FailedRun): Promise<void>;
}

export interface FailedRun {
  readonly file: NotebookFile;
  readonly cell: CellReport;
  readonly kernel: FreshKernel;
  readonly job: FileJob;
}

/** What a run shares with earlier ones on a kernel that stays. */
export interface Continuity {
  readonly runState: RunState;
  /** The recording, under keys that outlast edits of the file. */
  readonly notebook: Notebook;
  /** The recording's key for one of those. */
  storedKey(key: string): string;
}

/** A question numbers a cell by the recording's key. */
function askingByPlace(
  job: FileJob,
  storedKey: Continuity['storedKey']
): FileJob {
  const { ask, askEffect } = job;
  const placed = (cell: Cell): Cell => ({ ...cell, key: storedKey(cell.key) });
  return {
    ...job,
    ask:
      ask &&
      ((question, signal) => {
        const unapproved = question.unapproved.map(review => ({
          ...review,
          cell: placed(review.cell)
        }));
        return ask({ ...question, unapproved }, signal);
      }),
    askEffect:
      askEffect && ((cell, ...rest) => askEffect(placed(cell), ...rest))
  };
}

/** It starts when it is made. Throws `InputError` for a choice that cannot be met. */
export class FileRun {
  private readonly _runner: KernelRunner;
  private readonly _run: Run;
  private readonly _approvals: RunApprovals;
  private readonly _started = new Set<string>();

  constructor(
    private readonly _recording: Recording,
    private readonly _kernel: FreshKernel,
    private readonly _job: FileJob,
    private readonly _kept?: Continuity
  ) {
    const { connection, places } = _kernel;
    const notebook = _kept?.notebook ?? _recording;
    const storedKey = (key: string): string => _kept?.storedKey(key) ?? key;
    this._approvals = new RunApprovals(
      notebook,
      _recording.file,
      _kernel,
      askingByPlace(_job, storedKey)
    );
    // It must hear that a cell has begun before the recording gets that cell's messages.
    KernelMonitor.of(connection, limitClock);
    this._runner = new KernelRunner({
      clock: limitClock,
      kernel: () => connection,
      outputBudget: STREAM_BUDGET,
      canAnswer: () => false,
      closes: !_kept,
      sole: true,
      takeComms: () => _recording.widgets.takeChanges(),
      send: ({ key, source: code, injected }, metadata) => {
        // A kernel drops such a request without a word.
        if (/\p{Surrogate}/u.test(code)) {
          throw new Error('its source holds half of a UTF-16 surrogate pair');
        }
        if (!asObject(metadata[ORDER_KEY]).step) {
          this._syncWidgets();
        }
        const content = { code, allow_stdin: false, stop_on_error: false };
        const future = connection.requestExecute(content, true, {
          ...metadata,
          // The kernel's log knows a cell by this.
          ...(_kept && { cellId: key })
        });
        let undo = (): void => undefined;
        const begin = ({ source }: Cell): void => {
          const forget = _recording.begin(
            storedKey(key),
            future.msg.header.msg_id
          );
          if (!injected) {
            this._started.add(source);
          }
          undo = () => {
            forget();
            this._started.delete(source);
          };
        };
        return { future, begin, undo: () => undo() };
      }
    });
    const folder = kernelFolder(_recording.file.path, _job.flags);
    const advice =
      _job.advice ?? terminalAdvice(_job.kernels.local ? folder : null);
    const failed = new Map<string, CellReport>();
    const host: Host = {
      notebook,
      runner: this._runner,
      clock: limitClock,
      places,
      notebookFolder: _job.kernels.local
        ? dirname(_recording.file.path)
        : undefined,
      // Advice takes a path apart, after which a secret in it would not be found.
      advice: (remedy, cell) => advice(hiddenIn(_recording.file, remedy), cell),
      runState: _kept?.runState ?? new RunState(),
      ownsKernel: true,
      secrets: Object.keys(_recording.file.secrets?.variables ?? {}),
      keepsKernel: Boolean(_kept),
      queue: { ahead: CELLS_AHEAD, alone: false },
      ...this._approvals.host,
      onProgress: () => {
        const { progress } = this._run;
        const current = progress.current && storedKey(progress.current);
        const ranBecause = hiddenIn(_recording.file, progress.ranBecause);
        _job.onProgress?.({ ...progress, current, ranBecause });
      },
      onForeseen: cells => _job.onForeseen?.(hiddenIn(_recording.file, cells)),
      onCell: (key, report) => {
        const cell = reportedCell(_recording.file, report);
        if (cell?.failure && isFailure(cell.status)) {
          failed.set(key, cell);
        }
        return cell ? _job.onCell?.(cell) : undefined;
      },
      beforeClosing: async key => {
        const [{ file }, cell] = [_recording, failed.get(key)];
        if (cell) {
          await _job.postMortem?.({ file, cell, kernel: _kernel, job: _job });
        }
      }
    };
    this._run = new Run(host, _job.options);
  }

  /** For a kernel that has gone without its connection knowing. */
  abandon({ kind, reason }: Loss): void {
    this._runner.abandon(kind, reason);
  }

  async finish(): Promise<{ report: NotebookReport; stuck: boolean }> {
    const { _job: job, _recording: recording, _run: run } = this;
    const { connection } = this._kernel;
    const record = (_: unknown, args: Kernel.IAnyMessageArgs): void => {
      if (args.direction === 'recv') {
        recording.onMessage(args.msg);
      }
    };
    let cancelGivingUp: (() => void) | undefined;
    const abort = (): void => {
      const reason = reasonIn(job.signal.reason);
      run.stop(reason);
      // Giving up costs the kernel, so one that stays gets the engine's longer wait.
      if (!this._kept) {
        cancelGivingUp = limitClock.after(ABORT_SECONDS, () =>
          this.abandon({ kind: 'lost', reason })
        );
      }
    };
    if (job.options.outputs) {
      connection.anyMessage.connect(record);
    }
    job.signal.addEventListener('abort', abort);
    if (job.signal.aborted) {
      abort();
    }
    const report = await run.done;
    job.signal.removeEventListener('abort', abort);
    cancelGivingUp?.();
    connection.anyMessage.disconnect(record);
    await this._approvals.finish([...this._started]);
    // A later cell may have updated an earlier one's display.
    for (const cell of job.options.outputs ? report.cells : []) {
      cell.outputs = recording.outputs(String(cell.index));
    }
    const warnings = [
      ...recording.warnings(),
      ...this._kernel.warnings,
      ...[...this._approvals.warnings].map(faultOf)
    ];
    const whole = reported(recording.file, withWarnings(report, warnings));
    const { cwd } = job.flags;
    return { report: { ...whole, ...(cwd && { cwd }) }, stuck: run.stuck };
  }

  /** For a kernel that gets one cell at a time. */
  private _syncWidgets(): void {
    const { connection } = this._kernel;
    for (const content of this._recording.widgets.takeChanges()) {
      connection.sendShellMessage(
        createMessage({
          msgType: 'comm_msg',
          channel: 'shell',
          session: connection.clientId,
          content
        })
      );
    }
  }
}
