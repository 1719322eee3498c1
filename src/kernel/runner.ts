import type { Kernel } from '@jupyterlab/services';
import type { JSONObject } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import type { Cell } from '../core/notebook/notebook';
import type {
  CellRequest,
  Execution,
  Preparation,
  PrepareRequest,
  Runner
} from '../core/run/runner';
import { KernelExecution } from './execution';
import type { Sent } from './job';
import { KernelMonitor, type Loss } from './monitor';
import { type Prepared, Preparing } from './preparation';

export type { Sent };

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
}

/** Runs cells on a kernel connection, whatever is at its other end. */
export class KernelRunner implements Runner {
  private preparing: Preparing | undefined;
  private prepared: Prepared | undefined;
  private execution: KernelExecution | undefined;
  private abandoned: Loss | undefined;

  constructor(private readonly options: KernelRunnerOptions) {}

  async prepare(request: PrepareRequest): Promise<Preparation> {
    const { clock } = this.options;
    const kernel = this.options.kernel();
    this.prepared = undefined;
    if (request.signal.aborted) {
      return { kind: 'cancelled' };
    }
    if (!kernel || kernel.isDisposed || kernel.status === 'dead') {
      const message = this.abandoned?.message ?? 'no active kernel';
      return { kind: 'unavailable', message };
    }
    if (kernel.subshellId) {
      const message = 'a subshell cannot be interrupted';
      return { kind: 'unavailable', message };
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
    const { options, prepared, abandoned } = this;
    if (abandoned || !prepared) {
      return neverStarted(abandoned?.message ?? 'no active kernel');
    }
    this.execution = new KernelExecution(prepared, options.clock, {
      ...request,
      budget: options.outputBudget ?? null,
      stdin: options.canAnswer?.() ?? true,
      snippet: options.snippets ? cell.source : null,
      send: metadata => options.send(cell, metadata)
    });
    return this.execution;
  }

  /** Ends whatever is in flight, when the host knows more than the connection does. */
  abandon(kind: Loss['kind'], message: string): void {
    this.abandoned = { kind, message };
    this.preparing?.fail(message);
    this.execution?.abandon(this.abandoned);
  }
}

function neverStarted(message: string): Execution {
  return {
    outcome: Promise.resolve({
      verdict: { kind: 'not-started', message },
      seconds: 0,
      stdout: '',
      stderr: '',
      warnings: [],
      stuck: false
    }),
    stop: () => undefined,
    setLimit: () => undefined
  };
}
