// Runs a snippet on a live kernel.
import type { Kernel, KernelMessage } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import { plain } from '../core/util/escapes';
import type { Analyzer } from '../core/facts/facts';
import type { Host } from '../core/run/host';
import type { Advice } from '../core/run/remedy';
import type { Warning } from '../core/run/reasons';
import { describeWarning } from '../core/run/wording';
import { ENGLISH } from '../core/util/translator';
import type { Safety } from '../core/safety/safety';
import { asObject, asStrings } from '../core/util/json';
import { DEFAULT_TIMEOUT } from '../core/run/limits';
import {
  DEFAULT_OPTIONS,
  readOptions,
  type Options
} from '../core/run/options';
import { RunState } from '../core/run/runState';
import type { Output } from '../core/notebook/notebook';
import { OutputArea, STREAM_BUDGET } from '../core/notebook/outputArea';
import { OutputRouter } from '../core/notebook/outputMessages';
import type { Block, Places } from '../core/safety/policy';
import type { CellReport, CellStatus } from '../core/run/report';
import { Run } from '../core/run/run';
import type { Runner } from '../core/run/runner';
import { StoredNotebook } from '../core/notebook/storedNotebook';
import { KernelRunner, type Sent } from './runner';

export interface EvaluateRequest
  extends Pick<Host, 'ownsKernel' | 'keepsKernel'>, Options<'command'> {
  readonly code: string;
  readonly kernel: Kernel.IKernelConnection | null;
  readonly clock: Clock;
  /** Also how long the kernel may work for someone else first. Default 30; zero or less for none. */
  readonly timeout?: number;
  /** No `timeout`, nor a `#| timeout` line, goes above this. */
  readonly ceiling?: number;
  /** Null with safe mode off. Only policy grants a snippet anything: approvals belong to cells. */
  readonly safety: Pick<
    Safety,
    'policy' | 'blockMagics' | 'replay' | 'confined'
  > | null;
  readonly places: Places;
  readonly localImports: boolean;
  readonly advice: Advice;
  analyzer(): Promise<Analyzer>;
  /** Stops the snippet, or takes it back if it has not started. */
  readonly signal?: AbortSignal;
}

export interface Evaluation {
  readonly status: CellStatus;
  readonly stdout: string;
  readonly stderr: string;
  /** Empty if the status is `ok`. Plain text, with the traceback of an exception. */
  readonly error: string;
  /** The last value as text, if there is one. */
  readonly result: string | null;
  readonly outputs: readonly Output[];
  readonly warnings: readonly string[];
  /** The effects that safe mode did not allow. */
  readonly blocks: readonly Block[];
}

const NOTHING = {
  stdout: '',
  stderr: '',
  result: null,
  outputs: [],
  warnings: [],
  blocks: []
};

export function notEvaluated(error: string): Evaluation {
  return { status: 'not-run', error, ...NOTHING };
}

/**
 * Runs a snippet on a live IPython kernel as the engine runs a cell, but leaves
 * the kernel's count, history, `_` and `Out` alone. Never rejects.
 */
export async function evaluate(request: EvaluateRequest): Promise<Evaluation> {
  const { code, safety, signal } = request;
  const area = new OutputArea();
  const reasons: Warning[] = [];
  const cells = [{ cell_type: 'code', source: code }];
  // One object for the whole run: a new one would mean that the terms have changed.
  const terms: Safety | null = safety && {
    ...safety,
    admission: 'guarded',
    approvals: [],
    unguardedOk: false
  };
  const run = new Run(
    {
      ...request,
      notebook: new StoredNotebook('', { cells }),
      runner: snippetRunner(request, area, reasons),
      runState: new RunState(),
      safety: () => terms
    },
    {
      ...DEFAULT_OPTIONS,
      ...readOptions('command', request),
      choice: { kind: 'all' },
      defaultTimeout: DEFAULT_TIMEOUT,
      ceiling: request.ceiling,
      localImports: request.localImports,
      fingerprints: 'ignore',
      hold: false,
      showVariables: false,
      outputs: false
    }
  );
  const stop = (): void => run.stop({ kind: 'call-cancelled' });
  signal?.addEventListener('abort', stop);
  if (signal?.aborted) {
    stop();
  }
  const [cell] = (await run.done).cells;
  signal?.removeEventListener('abort', stop);
  if (area.isCut) {
    reasons.push({ kind: 'rich-output-cut' });
  }
  const warnings = reasons.map(reason => describeWarning(ENGLISH, reason));
  if (run.stuck) {
    warnings.push('the code ignored the interrupt, and is still running');
  }
  return cell
    ? describe(cell, area.outputs().map(withoutTerminalCodes), warnings)
    : { status: 'ok', error: '', ...NOTHING };
}

/** The engine's own warnings are about notebooks, so the kernel's are taken here. */
function snippetRunner(
  { kernel, clock }: EvaluateRequest,
  area: OutputArea,
  warnings: Warning[]
): Runner {
  const runner = new KernelRunner({
    clock,
    kernel: () => kernel,
    send: (_, metadata) => send(kernel!, metadata, area),
    outputBudget: STREAM_BUDGET,
    canAnswer: () => false,
    snippets: true
  });
  return {
    async prepare(request) {
      const preparation = await runner.prepare(request);
      return preparation.kind === 'ready' && !preparation.guardable
        ? { kind: 'unavailable', reason: { kind: 'not-ipython' } }
        : preparation;
    },
    run(request) {
      const execution = runner.run(request);
      void execution.outcome.then(outcome =>
        warnings.push(...outcome.warnings)
      );
      return execution;
    }
  };
}

/** The code is in the metadata. A silent request is not announced to other clients. */
function send(
  kernel: Kernel.IKernelConnection,
  metadata: JSONObject,
  area: OutputArea
): Sent {
  const future = kernel.requestExecute(
    { code: '', silent: true, store_history: false, allow_stdin: false },
    true,
    metadata
  );
  const router = new OutputRouter();
  const record = ({ header, content }: KernelMessage.IMessage): void => {
    router.apply(
      header.msg_type,
      { ...asObject(content), execution_count: null },
      area
    );
  };
  future.onIOPub = future.onReply = record;
  return { future, undo: () => undefined };
}

function withoutTerminalCodes(output: Output): Output {
  return output.output_type === 'error'
    ? { ...output, traceback: asStrings(output.traceback).map(plain) }
    : output;
}

function describe(
  { status, message, stdout, stderr, blocks = [] }: CellReport,
  outputs: Output[],
  warnings: string[]
): Evaluation {
  const last = (type: string): Output | undefined =>
    outputs.findLast(output => output.output_type === type);
  const traceback =
    status === 'error' ? asStrings(last('error')?.traceback).join('\n') : '';
  const summary = plain(message);
  const error = traceback.includes(summary)
    ? traceback
    : `${traceback}\n${summary}`;
  const value = asObject(last('execute_result')?.data)['text/plain'];
  const result = typeof value === 'string' ? value : null;
  return {
    status,
    stdout,
    stderr,
    error: error.trim(),
    result,
    outputs,
    warnings,
    blocks
  };
}
