// The engine's `Runner` for a Jupyter kernel connection.
import type { Kernel } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import type { Cell } from '../core/notebook/notebook';
import type {
  CellRequest,
  ClosingRequest,
  Execution,
  Preparation,
  PrepareRequest,
  Runner
} from '../core/run/runner';
import type { Reason } from '../core/run/reasons';
import { KernelExecution } from './execution';
import type { ExecuteJob, Sent } from './job';
import { KernelMonitor, type Loss } from './monitor';
import { type Prepared, Preparing } from './preparation';

export type { Sent };

const NO_KERNEL: Reason = { kind: 'no-kernel' };

export interface KernelRunnerOptions {
  clock: Clock;
  /** As it is now; a run stays with the one that `prepare` saw. */
  kernel(): Kernel.IKernelConnection | null;
  /** Sends the execute request with this metadata, and `stop_on_error` false. */
  send(cell: Cell, metadata: JSONObject): Sent;
  /** Characters of stream text that a cell may send before the kernel cuts it. */
  outputBudget?: number;
  /** False makes `input()` fail at once, even if the request allows stdin. */
  canAnswer?(): boolean;
  /** The cell is a snippet: its source travels in the metadata, and it leaves no history. */
  snippets?: boolean;
  /** `close` will be called before the kernel ends. */
  closes?: boolean;
}

/** Runs cells on a kernel connection, whatever is at its other end. */
export class KernelRunner implements Runner {
  private preparing: Preparing | undefined;
  private prepared: Prepared | undefined;
  private execution: KernelExecution | undefined;
  private abandoned: Loss | undefined;
  /** By request. */
  private readonly keys = new Map<string, string>();

  constructor(private readonly options: KernelRunnerOptions) {}

  async prepare(request: PrepareRequest): Promise<Preparation> {
    const { clock } = this.options;
    const kernel = this.options.kernel();
    this.prepared = undefined;
    if (request.signal.aborted) {
      return { kind: 'cancelled' };
    }
    if (!kernel || kernel.isDisposed || kernel.status === 'dead') {
      return {
        kind: 'unavailable',
        reason: this.abandoned?.reason ?? NO_KERNEL
      };
    }
    if (kernel.subshellId) {
      return { kind: 'unavailable', reason: { kind: 'subshell' } };
    }
    this.abandoned = undefined;
    this.preparing = new Preparing(
      KernelMonitor.of(kernel, clock),
      clock,
      request
    );
    const readiness = await this.preparing.readiness;
    if (readiness.kind !== 'ready') {
      return readiness;
    }
    this.prepared = readiness;
    const { kind, incarnation, language, guardable } = readiness;
    return { kind, incarnation, language, guardable };
  }

  run({ cell, ...request }: CellRequest): Execution {
    const { options } = this;
    return this.start({
      ...request,
      stdin: options.canAnswer?.() ?? true,
      snippet: options.snippets ? cell.source : null,
      closing: null,
      send: metadata => {
        const sent = options.send(cell, metadata);
        this.keys.set(sent.future.msg.header.msg_id, cell.key);
        return sent;
      }
    });
  }

  close({ waitsForThreads, ...request }: ClosingRequest): Execution {
    const content = { code: '', silent: true, stop_on_error: false };
    return this.start({
      ...request,
      imports: null,
      stdin: false,
      snippet: null,
      closing: { waitsForThreads },
      send: metadata => ({
        future: this.prepared!.monitor.kernel.requestExecute(
          content,
          true,
          metadata
        ),
        undo: () => undefined
      })
    });
  }

  private start(
    job: Omit<ExecuteJob, 'budget' | 'closes' | 'keyOf'>
  ): Execution {
    const { options, prepared, abandoned } = this;
    if (abandoned || !prepared) {
      return neverStarted(abandoned?.reason ?? NO_KERNEL);
    }
    this.execution = new KernelExecution(prepared, options.clock, {
      ...job,
      budget: options.outputBudget ?? null,
      closes: options.closes ?? false,
      keyOf: request => this.keys.get(request) ?? null
    });
    return this.execution;
  }

  /** Ends whatever is in flight, when the host knows more than the connection does. */
  abandon(kind: Loss['kind'], reason: Reason): void {
    this.abandoned = { kind, reason };
    this.preparing?.fail(reason);
    this.execution?.abandon(this.abandoned);
  }
}

function neverStarted(reason: Reason): Execution {
  return {
    outcome: Promise.resolve({
      verdict: { kind: 'not-started', reason },
      seconds: 0,
      stdout: '',
      stderr: '',
      warnings: [],
      late: [],
      stuck: false
    }),
    stop: () => undefined,
    setLimit: () => undefined
  };
}
