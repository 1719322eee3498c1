// Runs one notebook file on a kernel of its own.
import { emptyReport, withWarnings } from '../../core/run/reportBuilder';
import { faultOf, reasonIn } from '../../core/run/reasons';
import type { Advice } from '../../core/run/remedy';
import * as path from 'node:path';
import type { Kernel } from '@jupyterlab/services';
import { createMessage } from '@jupyterlab/services/lib/kernel/messages';
import { systemClock } from '../../core/util/clock';
import { InputError } from '../../core/util/errors';
import type { Host, RunOptions } from '../../core/run/host';
import { RunMemory } from '../../core/run/memory';
import { STREAM_BUDGET } from '../../core/notebook/outputArea';
import { plan } from '../../core/run/plan';
import { type CellReport, type NotebookReport } from '../../core/run/report';
import { Run, type Progress } from '../../core/run/run';
import { kernelWish } from '../../core/verify/kernelChoice';
import { KernelRunner } from '../../kernel/runner';
import { terminalAdvice } from '../terminal/advice';
import { loadAnalyzer } from './analyzer';
import type { FreshKernel, Kernels } from '../kernels/kernels';
import { landlockNote } from '../kernels/ruleset';
import { landlockFor } from './landlock';
import type { Recording } from '../notebook/recording';
import { RunApprovals, type ApprovalOptions } from './runApprovals';

/** After an abort, until a cell that has not stopped is given up. */
const ABORT_SECONDS = 1;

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
}

export interface FileReport extends NotebookReport {
  /** Names the interpreter, if one was started. */
  kernel?: string;
}

/**
 * Runs a notebook on a fresh kernel, and leaves the results in the recording.
 * Throws `InputError`, before any cell runs, for a choice or a kernel that is not there.
 */
export async function runFile(
  recording: Recording,
  job: FileJob
): Promise<FileReport> {
  const { kernels, options, project, signal } = job;
  const cells = recording.cells();
  if (!plan(cells, options.choice).length) {
    return emptyReport(recording.path, 'passed');
  }
  const wish = kernelWish(recording.metadata());
  // Landlock cannot be widened, so it is only for runs in which nobody is asked.
  const landlock = job.ask
    ? undefined
    : await landlockFor(recording.file, project, job.flags);
  const starting = kernels.start({
    landlock,
    notebook: recording.file.path,
    root: project.root,
    wish,
    env: job.env ?? {},
    signal
  });
  if (wish.language === 'python') {
    // Parsing is remembered, so it is done while the kernel starts. The run reports a fault.
    loadAnalyzer()
      .then(analyzer => analyzer.facts(cells))
      .catch(() => undefined);
  }
  let kernel: FreshKernel;
  try {
    kernel = await starting;
  } catch (error) {
    if (error instanceof InputError || !signal.aborted) {
      throw error;
    }
    return emptyReport(recording.path, 'incomplete', reasonIn(signal.reason));
  }
  let stuck = false;
  try {
    job.onKernel?.(kernel.description + landlockNote(kernel.landlock?.off));
    const result = await new FileRun(recording, kernel, job).finish();
    stuck = result.stuck;
    return { ...result.report, kernel: kernel.description };
  } finally {
    kernel.stop(!stuck);
  }
}

/** The engine's host for one notebook file on one kernel. */
class FileRun {
  private readonly _runner: KernelRunner;
  private readonly _run: Run;
  private readonly _approvals: RunApprovals;
  private readonly _started = new Set<string>();

  constructor(
    private readonly _recording: Recording,
    private readonly _kernel: FreshKernel,
    private readonly _job: FileJob
  ) {
    const { connection, places } = _kernel;
    this._approvals = new RunApprovals(_recording, _kernel, _job);
    this._runner = new KernelRunner({
      clock: systemClock,
      kernel: () => connection,
      outputBudget: STREAM_BUDGET,
      canAnswer: () => false,
      closes: true,
      send: ({ key, source: code }, metadata) => {
        // A kernel drops such a request without a word.
        if (/\p{Surrogate}/u.test(code)) {
          throw new Error('its source holds half of a UTF-16 surrogate pair');
        }
        this._syncWidgets();
        const content = { code, allow_stdin: false, stop_on_error: false };
        const future = connection.requestExecute(content, true, metadata);
        const forget = _recording.begin(key, future.msg.header.msg_id);
        this._started.add(code);
        const undo = (): void => {
          forget();
          this._started.delete(code);
        };
        return { future, undo };
      }
    });
    const folder = path.dirname(_recording.file.path);
    const host: Host = {
      notebook: _recording,
      runner: this._runner,
      clock: systemClock,
      places,
      advice: _job.advice ?? terminalAdvice(_job.kernels.local ? folder : null),
      memory: new RunMemory(),
      ownsKernel: true,
      analyzer: loadAnalyzer,
      ...this._approvals.host,
      onProgress: () => _job.onProgress?.(this._run.progress),
      onCell: (_, report) => _job.onCell?.(report)
    };
    this._run = new Run(host, _job.options);
  }

  async finish(): Promise<{ report: NotebookReport; stuck: boolean }> {
    const { _job: job, _recording: recording, _run: run } = this;
    const { connection, lost } = this._kernel;
    const record = (_: unknown, args: Kernel.IAnyMessageArgs): void => {
      if (args.direction === 'recv') {
        recording.onMessage(args.msg);
      }
    };
    let cancelGivingUp: (() => void) | undefined;
    const abort = (): void => {
      const reason = reasonIn(job.signal.reason);
      run.stop(reason);
      cancelGivingUp = systemClock.after(ABORT_SECONDS, () =>
        this._runner.abandon('lost', reason)
      );
    };
    if (job.options.outputs) {
      connection.anyMessage.connect(record);
    }
    void lost.then(({ kind, reason }) => this._runner.abandon(kind, reason));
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
    return { report: withWarnings(report, warnings), stuck: run.stuck };
  }

  private _syncWidgets(): void {
    const { connection } = this._kernel;
    for (const [id, outputs] of this._recording.widgets.takeChanges()) {
      const data = { method: 'update', state: { outputs }, buffer_paths: [] };
      connection.sendShellMessage(
        createMessage({
          msgType: 'comm_msg',
          channel: 'shell',
          session: connection.clientId,
          content: { comm_id: id, data: data as never }
        })
      );
    }
  }
}
