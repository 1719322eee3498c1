// What is said to python/nbwarden/kernelside. docs/contributing/kernel-protocol.md gives the reasons.
import type { MemoryExcess, MemorySize } from '../core/run/memoryLimits';
import type {
  ResultReceipt,
  ResultTerms,
  SaveRequest
} from '../core/run/resultTerms';
import type { CellPlace } from '../core/notebook/identity';
import type { Variable } from '../core/run/report';
import type { RunStart } from '../core/run/account';
import type { Ending, Fallback } from '../core/run/steps';
import type { StepBasis } from '../core/run/verdicts';
import type { KernelMessage } from '@jupyterlab/services';
import type { Reason, Warning } from '../core/run/reasons';
import { asObject, asObjects } from '../core/util/json';
import type { Block, GuardOrder, Places, Right } from '../core/safety/policy';
import type { Bindings } from '../core/stale/executionLog';

export const ORDER_KEY = 'nbwarden_order';
export const QUERY_KEY = 'nbwarden_query';
export const QUESTION_TYPE = 'nbwarden_question';
export const WAITING_TYPE = 'nbwarden_waiting';
export const INSTALL_KEY = 'nbwarden_install';

/** Uses no name that a notebook may have rebound, and binds none. */
export const INSTALL_CODE = `__import__('builtins').exec(__import__('IPython').get_ipython().kernel.get_parent('shell')['metadata']['${INSTALL_KEY}']['sources']['boot'], {'__name__': '${INSTALL_KEY}'})`;

export const SEAL_MESSAGE = 'the guard is gone, as the kernel was restarted';
/** Goes before a guarded cell's code. Only the kernel-side code takes it off. */
export const SEAL = `raise RuntimeError('${SEAL_MESSAGE}')\n`;

/** Travels in the metadata of an execute request. */
export interface Order {
  readonly nonce: string;
  readonly limit: number | null;
  /** Without this, memory is not measured. */
  readonly memory?: MemorySize;
  /** On the kernel's clock: the request does not start after this. */
  readonly expires: number | null;
  readonly guard: GuardOrder | null;
  readonly seal: string;
  readonly imports: Places | null;
  readonly unbind?: readonly string[];
  /** Whether the receipt describes the variables on a failing line. */
  readonly variables?: boolean;
  /** The kernel brings the project's modules up to date once for each run. Null for a snippet. */
  readonly run: {
    readonly id: string;
    readonly renew: readonly string[];
  } | null;
  readonly budget: number | null;
  readonly stdin: boolean;
  /** Runs in place of the request's code, and leaves no history. */
  readonly snippet: string | null;
  /** Whether the guard may ask about an effect before it blocks. */
  readonly asks: boolean;
  /** The kernel will be closed, so it keeps the notebook's exit hooks for that. */
  readonly closes: boolean;
  /** Makes this the request that closes the kernel. */
  readonly closing: { readonly waitsForThreads: boolean } | null;
  readonly step?: StepTerms;
  readonly result?: ResultTerms;
  readonly save?: SaveRequest;
}

/** What the kernel keeps with a step for a page that comes later, and never reads. */
export interface StepNote extends CellPlace, StepBasis {}

/** The same for a whole plan. */
export interface PlanNote extends RunStart {
  /** The cells that it names or that Resume must know of, beside those of its steps. */
  readonly others: readonly CellPlace[];
}

/** What makes a request a step of a plan. */
export interface StepTerms extends Fallback {
  readonly plan: string;
  readonly position: number;
  /** Counts its amendments. */
  readonly version: number;
  /** The kernel goes on if the client does not answer. */
  readonly alone: boolean;
  readonly runs: boolean;
  readonly goesOnAfter: readonly Ending[];
  /** Null if the run ends before it. */
  readonly note: StepNote | object | null;
  /** In an amendment: runs in place of the request's code. */
  readonly code?: string;
  /** In the first step. */
  readonly outline?: readonly CellPlace[];
  readonly start?: PlanNote;
}

/** The content of a `comm_msg`. */
export type CommContent = KernelMessage.ICommMsgMsg['content'];

/** What a client says about a plan. */
export interface PlanWord {
  readonly steps?: readonly Order[];
  /** The terms from this position on take all earlier steps into account. */
  readonly release?: number;
  /** For widgets, before the next step. */
  readonly comms?: readonly CommContent[];
  readonly end?: true;
  readonly stop?: true;
  readonly leave?: true;
  readonly dismiss?: true;
  readonly limit?: number | null;
  readonly position?: number;
  /** Asks for its state, with the results from this position on. */
  readonly from?: number;
}

/** Why a plan did not start a step. */
export type PlanRefusal =
  | { readonly kind: 'withheld' | 'plan-ended' }
  | { readonly kind: 'held-alone'; readonly position: number };

/** The content of a message of `QUESTION_TYPE`. Ids rise within a request. */
export interface EffectQuestion {
  readonly id: number;
  readonly block: Block;
}

export interface Amendment {
  readonly limit?: number | null;
  readonly stop?: true;
  readonly answer?: { readonly id: number; readonly rights: readonly Right[] };
}

export type StopReason = 'limit' | 'memory' | 'stop' | 'interrupt';

export interface CellError {
  readonly name: string;
  readonly value: string;
}

export interface Receipt {
  /** Why the cell did not start, if it did not. */
  readonly refusal: Reason | PlanRefusal | null;
  /** Of the step's terms that counted. */
  readonly version?: number;
  readonly guarded: boolean;
  readonly stopped: StopReason | null;
  readonly limit: number | null;
  readonly seconds: number;
  /** Null if the cell did not start. */
  readonly bindings?: Bindings | null;
  readonly result?: ResultReceipt | null;
  /** In bytes. */
  readonly memory: {
    readonly peak: number;
    readonly added: number;
    readonly excess: MemoryExcess | null;
  } | null;
  readonly error: CellError | null;
  /** The line of the cell that raised, or was stopped. */
  readonly place: {
    readonly line: number;
    readonly source: string;
    readonly variables?: readonly Variable[];
  } | null;
  /** The cell's own code asked to exit, with no error. */
  readonly exited: boolean;
  readonly blocks: readonly Block[];
  /** Blocks in work that outlasted an earlier request. */
  readonly late: readonly (Block & { readonly request: string })[];
  readonly warnings: readonly Warning[];
}

/** What the kernel says about one request, on the control channel. */
export type RequestState =
  /** Or never received. */
  | { readonly state: 'queued' }
  | {
      readonly state: 'running';
      readonly seconds: number;
      readonly stopped: StopReason | null;
      /** A debugger has stopped it, and its clock. */
      readonly atBreakpoint: boolean;
    }
  | { readonly state: 'ended'; readonly receipt: Receipt };

export interface Payload {
  /** The kernel's clock as it replied. */
  readonly clock: number;
  readonly receipt?: Receipt;
}

/** Ours is the last: it is added after the cell has had its chance to write one. */
export function payloadOf(reply: KernelMessage.IMessage): Payload | undefined {
  const last = asObjects(asObject(reply.content).payload).at(-1);
  return last?.source === 'nbwarden' ? (last as unknown as Payload) : undefined;
}

/** A step's `idle` has it too, since a reply reaches only the client that asked. */
export function receiptIn(
  message: KernelMessage.IMessage
): Receipt | undefined {
  return message.channel === 'shell'
    ? payloadOf(message)?.receipt
    : ((asObject(message.metadata[ORDER_KEY]).receipt as Receipt) ?? undefined);
}

export function parentIdOf(message: KernelMessage.IMessage): unknown {
  return asObject(message.parent_header).msg_id;
}

/** The state in a status message; undefined for any other message. */
export function stateOf(message: KernelMessage.IMessage): unknown {
  return message.header.msg_type === 'status'
    ? asObject(message.content).execution_state
    : undefined;
}
