// The engine's `Runner` for a Jupyter kernel connection.
import type { Kernel } from '@jupyterlab/services';
import { type JSONObject, UUID } from '@lumino/coreutils';
import type { Clock } from '../core/util/clock';
import type { Cell } from '../core/notebook/notebook';
import {
  endedExecution,
  type CellRequest,
  type ClosingRequest,
  type Execution,
  type Preparation,
  type PrepareRequest,
  type Runner
} from '../core/run/runner';
import {
  RESULTS_TOPIC,
  type ResultsListing,
  type ResultsQuery
} from '../core/run/resultTerms';
import type { StepQueue } from '../core/run/steps';
import type { Probe, Prober } from '../core/safety/foresight';
import type { GuardOrder } from '../core/safety/policy';
import { KernelQueue } from './queue';
import type { Reason } from '../core/run/reasons';
import { KernelExecution } from './execution';
import type { ExecuteJob, Sent } from './job';
import { KernelMonitor, type Loss } from './monitor';
import type { CommContent } from './protocol';
import { type Prepared, Preparing } from './preparation';

export type { Sent };

const lastPrepared = new WeakMap<KernelMonitor, Prepared>();

/** After this a run does without the answer to a question. */
const ANSWER_SECONDS = 20;

const NO_KERNEL: Reason = { kind: 'no-kernel' };

export interface KernelRunnerOptions {
  clock: Clock;
  /** As it is now; a run stays with the one that `prepare` saw. */
  kernel(): Kernel.IKernelConnection | null;
  /** Sends the execute request with this metadata, and `stop_on_error` false. */
  send(cell: Cell, metadata: JSONObject): Sent;
  /** What widgets must be told before the next cell, if that waits in the kernel's queue. */
  takeComms?(): CommContent[];
  /** Characters of stream text that a cell may send before the kernel cuts it. */
  outputBudget?: number;
  /** False makes `input()` fail at once, even if the request allows stdin. */
  canAnswer?(): boolean;
  /** The cell is a snippet: its source travels in the metadata, and it leaves no history. */
  snippets?: boolean;
  /** `close` will be called before the kernel ends. */
  closes?: boolean;
  /** No other client uses this kernel, so it stays ready from run to run. */
  sole?: boolean;
}

/** Runs cells on a kernel connection, whatever is at its other end. */
export class KernelRunner implements Runner {
  private preparing: Preparing | undefined;
  private prepared: Prepared | undefined;
  private execution: KernelExecution | undefined;
  private abandoned: Loss | undefined;
  private runId = '';
  /** By request. */
  private readonly keys = new Map<string, string>();

  constructor(private readonly options: KernelRunnerOptions) {}

  async prepare(request: PrepareRequest): Promise<Preparation> {
    const { clock } = this.options;
    const kernel = this.options.kernel();
    this.prepared = undefined;
    this.runId = UUID.uuid4();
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
    const monitor = KernelMonitor.of(kernel, clock);
    const last = this.options.sole ? lastPrepared.get(monitor) : undefined;
    const readiness =
      last?.losses === monitor.losses.length
        ? last
        : await (this.preparing = new Preparing(monitor, clock, request))
            .readiness;
    if (readiness.kind !== 'ready') {
      return readiness;
    }
    this.prepared = readiness;
    lastPrepared.set(monitor, readiness);
    const { kind, incarnation, language, guardable } = readiness;
    return { kind, incarnation, language, guardable };
  }

  run({ cell, ...request }: CellRequest): Execution {
    return this.start({
      ...this.common(),
      ...request,
      snippet: this.options.snippets ? cell.source : null,
      closing: null,
      send: metadata => {
        const sent = this.send(cell, metadata);
        sent.begin?.(cell);
        return sent;
      }
    });
  }

  queue(cells: readonly Cell[], alone: boolean): StepQueue | null {
    const { prepared, options } = this;
    return prepared?.guardable
      ? new KernelQueue({
          prepared,
          clock: options.clock,
          alone,
          cells,
          common: this.common(),
          send: (cell, metadata) => this.send(cell, metadata),
          start: job => this.start(job),
          takeComms: options.takeComms
        })
      : null;
  }

  async probe(order: GuardOrder, probes: readonly Probe[]): ReturnType<Prober> {
    const blocked = await this.ask('foresight', { order, probes });
    return Array.isArray(blocked) ? blocked : null;
  }

  async results(query: ResultsQuery): Promise<ResultsListing | null> {
    const listing =
      this.prepared?.guardable && (await this.ask(RESULTS_TOPIC, query));
    return (listing as ResultsListing | undefined) || null;
  }

  private ask(topic: string, args: object): Promise<unknown> {
    const answer = this.prepared?.monitor.query(topic, args);
    return new Promise(resolve => {
      const cancel = this.options.clock.after(ANSWER_SECONDS, () =>
        resolve(null)
      );
      void Promise.resolve(answer).then(given => {
        cancel();
        resolve(given);
      });
    });
  }

  close({ waitsForThreads, ...request }: ClosingRequest): Execution {
    const content = { code: '', silent: true, stop_on_error: false };
    return this.start({
      ...this.common(),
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

  private common(): Pick<
    ExecuteJob,
    'budget' | 'stdin' | 'closes' | 'keyOf' | 'run'
  > {
    const { options } = this;
    return {
      budget: options.outputBudget ?? null,
      stdin: options.canAnswer?.() ?? true,
      closes: options.closes ?? false,
      run: options.snippets ? null : this.runId,
      keyOf: request => this.keys.get(request) ?? null
    };
  }

  private send(cell: Cell, metadata: JSONObject): Sent {
    const sent = this.options.send(cell, metadata);
    this.keys.set(sent.future.msg.header.msg_id, cell.key);
    return sent;
  }

  private start(job: ExecuteJob): Execution {
    const { options, prepared, abandoned } = this;
    // A step may have ended, or have begun, before the run was abandoned.
    if (!prepared || (abandoned && !job.queued)) {
      const reason = abandoned?.reason ?? NO_KERNEL;
      return endedExecution({ kind: 'not-started', reason });
    }
    this.execution = new KernelExecution(prepared, options.clock, job);
    if (abandoned) {
      this.execution.abandon(abandoned);
    }
    return this.execution;
  }

  /** Ends whatever is in flight, when the host knows more than the connection does. */
  abandon(kind: Loss['kind'], reason: Reason): void {
    this.abandoned = { kind, reason };
    this.preparing?.fail(reason);
    this.execution?.abandon(this.abandoned);
  }
}
