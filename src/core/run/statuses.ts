// What each status, verdict and fault means. A new one does not compile until it has its row.
import type { KernelFault, Reason } from './reasons';
import type { Verdict } from './runner';

interface StatusTraits {
  /** It makes its run `failed`. */
  readonly fails: boolean;
  /** The kernel began the cell. */
  readonly started: boolean;
  /** The kernel was told to interrupt it. */
  readonly interrupted: boolean;
  /** Resume could get past it, with nothing changed. */
  readonly resumable: boolean;
  /** Its report lists what safe mode would have stopped in the part that did not run. */
  readonly foresees: boolean;
}

// prettier-ignore
export const CELL_STATUSES = {
  ok:            { fails: false, started: true,  interrupted: false, resumable: true,  foresees: false },
  error:         { fails: true,  started: true,  interrupted: false, resumable: true,  foresees: false },
  'timed-out':   { fails: true,  started: true,  interrupted: true,  resumable: true,  foresees: false },
  blocked:       { fails: true,  started: true,  interrupted: false, resumable: false, foresees: true },
  cancelled:     { fails: false, started: true,  interrupted: true,  resumable: true,  foresees: false },
  'kernel-died': { fails: true,  started: true,  interrupted: false, resumable: false, foresees: false },
  skipped:       { fails: false, started: false, interrupted: false, resumable: true,  foresees: false },
  refused:       { fails: true,  started: false, interrupted: false, resumable: false, foresees: false },
  held:          { fails: false, started: false, interrupted: false, resumable: true,  foresees: true },
  'not-run':     { fails: false, started: false, interrupted: false, resumable: true,  foresees: true }
} satisfies Record<string, StatusTraits>;

export type CellStatus = keyof typeof CELL_STATUSES;

interface UnfinishedTraits {
  /** The cell ended by an exception of its own. */
  readonly raised: boolean;
  /** A run that needs the cell tries it again, though nobody has edited it. */
  readonly retried: boolean;
}

// prettier-ignore
export const UNFINISHED_STATUSES = {
  'timed-out':     { raised: false, retried: false },
  refused:         { raised: false, retried: false },
  blocked:         { raised: false, retried: false },
  cancelled:       { raised: false, retried: false },
  error:           { raised: true,  retried: false },
  /** An error that the cell's saved output already showed. */
  'saved-error':   { raised: true,  retried: true },
  'out-of-memory': { raised: true,  retried: false },
  held:            { raised: false, retried: true }
} satisfies Record<string, UnfinishedTraits>;

/** How a cell failed to finish. */
export type UnfinishedStatus = keyof typeof UNFINISHED_STATUSES;

interface VerdictTraits {
  /** The cell's code may have run. */
  readonly ran: boolean;
  /** More can be learnt from the kernel afterwards. */
  readonly leavesKernelFit: boolean;
  /** It happened at a line of the cell. */
  readonly hasLine: boolean;
}

// prettier-ignore
export const VERDICTS: Record<Verdict['kind'], VerdictTraits> = {
  ok:              { ran: true,  leavesKernelFit: true,  hasLine: false },
  exited:          { ran: true,  leavesKernelFit: true,  hasLine: false },
  error:           { ran: true,  leavesKernelFit: true,  hasLine: true },
  blocked:         { ran: true,  leavesKernelFit: true,  hasLine: true },
  'timed-out':     { ran: true,  leavesKernelFit: true,  hasLine: true },
  'out-of-memory': { ran: true,  leavesKernelFit: true,  hasLine: true },
  cancelled:       { ran: true,  leavesKernelFit: true,  hasLine: false },
  'kernel-died':   { ran: true,  leavesKernelFit: false, hasLine: false },
  lost:            { ran: true,  leavesKernelFit: false, hasLine: false },
  unguarded:       { ran: true,  leavesKernelFit: false, hasLine: false },
  withheld:        { ran: false, leavesKernelFit: true,  hasLine: false },
  held:            { ran: false, leavesKernelFit: true,  hasLine: false },
  unreached:       { ran: false, leavesKernelFit: false, hasLine: false },
  'not-started':   { ran: false, leavesKernelFit: false, hasLine: false }
};

interface FaultTraits {
  /** Nothing that is sent now is sure to reach the kernel. */
  readonly outOfReach?: true;
  /** What the run never learnt: how its cells did, or whether the kernel heard its Stop. */
  readonly unknown?: 'results' | 'stop';
}

const FAULTS: Record<KernelFault['kind'] | 'left-to-kernel', FaultTraits> = {
  'left-to-kernel': { unknown: 'results' },
  'connection-closed': { outOfReach: true, unknown: 'results' },
  'connection-lost': { outOfReach: true, unknown: 'results' },
  'connection-down': { unknown: 'results' },
  'no-reply': { unknown: 'results' },
  unreachable: { outOfReach: true, unknown: 'stop' },
  'not-withdrawn': { unknown: 'stop' },
  'no-kernel': {},
  subshell: {},
  'not-ipython': {},
  'kernel-restarted': {},
  'kernel-shut-down': {},
  'kernel-gone': {},
  'kernel-died': {},
  'kernel-silent': {},
  'kernel-busy': {},
  'stopped-before-start': {},
  'request-lost': {},
  'request-dropped': {},
  'install-failed': {},
  'set-up-failed': {},
  'guard-gone': {},
  'guard-failed': {},
  'guard-unconfirmed': {}
};

/** Nothing, for a reason that is no fault of the kernel or of the way to it. */
export function faultTraits(reason: Reason | undefined): FaultTraits {
  const byKind: Partial<Record<Reason['kind'], FaultTraits>> = FAULTS;
  return (reason && byKind[reason.kind]) ?? {};
}
