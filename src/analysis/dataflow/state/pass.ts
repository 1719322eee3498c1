/** One pass of analysis over a cell: what is surely assigned, how much work is left, and the objects that it makes. */
import type {
  Block,
  Branch,
  Expr,
  LoopStatement,
  Statement
} from '../../syntax/ast';
import type { Project } from '../../syntax/project';
import { Heap, type Store } from './heap';
import {
  type AbstractObject,
  type Arguments,
  type Category,
  type Closure,
  Frame,
  type HeapObject,
  type ModuleFrame,
  type Slot,
  type Suspended,
  type Value
} from './values';

/** Thrown when following a cell would cost too much. */
export class TooCostly extends Error {}

/** A fine pass keeps apart what each place in the source makes; a coarse one, only its kinds. */
export type Precision = 'fine' | 'coarse';

const MOST_OPERATIONS: Record<Precision, number> = {
  fine: 40_000,
  coarse: 200_000
};
const DEEPEST = 500;
const NO_NAMES = { locals: new Set<string>(), globals: new Set<string>() };

/** Calls lead from any operation back into the notebook's code, so the lower layers reach them through this. */
export interface Interpreter {
  call(ctx: Context, callee: Value, args: Arguments): Value;
  callFunction(pass: Pass, closure: Closure, args: Arguments): Value;
  callForeign(
    ctx: Context,
    owners: readonly HeapObject[],
    name: string,
    args: Arguments
  ): Value;
  resume(pass: Pass, generator: Suspended): Value;
  loadModule(pass: Pass, name: string): Value;
}

/** A function's calls within one cell share their variables. */
interface Activation {
  active: boolean;
  reentered: boolean;
  /** The `Pass.version` at which it was last read. */
  readAt: number;
}

/** A place in the code being followed: whatever is made there is made once. */
export interface Context {
  readonly pass: Pass;
  readonly frame: Frame;
  readonly site: object;
}

/** The state of following one cell through all its branches, without running it. */
export class Pass extends Heap {
  readonly top = new Frame('cell', this.passId, null, NO_NAMES);
  /** All that the cell may have assigned to each global. */
  readonly assigned = new Map<string, Slot>();
  /** The globals that it assigned before anything could raise, and whether it left them alone after. */
  readonly settled = new Map<string, boolean>();
  /** Nothing so far can have raised. */
  safeSoFar = true;
  /** For each name that its opening imports bind, the imports that could fail up to there. */
  readonly importRisks = new Map<string, string[]>();
  readonly thrown = this.top.newSlot();
  readonly activations = new Map<object, Activation>();
  /** The objects whose changes by other cells it already depends on. */
  readonly seen = new Set<AbstractObject>();
  /** Values that reach too many objects to keep apart. */
  readonly toWiden: HeapObject[][] = [];
  readonly callingBack = new Set<string | AbstractObject>();
  /** What each object held, at any depth, when `growth` stood there. */
  readonly reaches = new Map<AbstractObject, { growth: number; all: Value }>();
  hasInstances = false;
  /** The modules whose top-level code it has followed. */
  readonly followed = new Set<ModuleFrame>();
  /** It lost track in the top-level code of one. */
  wasLostInImport = false;
  /** Those among them that it imports in any case. */
  readonly surelyLoading = new Set<ModuleFrame>();
  /** The cell's statements. */
  body: Block = [];
  /** The one of them that is being followed. */
  statement: Statement | undefined;
  /** The attributes of which another is taken, as `df.a` in `df.a.sum()`. */
  readonly chained = new Set<Expr>();
  /** The branches and loops that the code being followed is in, each as the tests that lead into it. */
  readonly guards: { branches: readonly Branch[]; index: number }[] = [];
  /** The cell's own loops among those. */
  readonly openLoops: LoopStatement[] = [];
  /** What it has assigned to each variable; null unless that was one plain assignment to a global. */
  readonly definitions = new Map<string, Expr | null>();
  /** The call or the assignment with which the cell ends. */
  lastSite: object | undefined;

  /** The globals and class variables that it has surely assigned at this point, in order. */
  private sure = new Set<string | Slot>();
  private readonly sureOrder: (string | Slot)[] = [];
  private retractions = 0;
  private steps = 0;
  private depth = 0;

  constructor(
    store: Store,
    project: Project,
    readonly precision: Precision,
    /** The cell is taken to raise no error. */
    readonly finishes: boolean,
    /** It is known to have raised one. */
    readonly hasFailed: boolean,
    readonly interpreter: Interpreter
  ) {
    super(store, project);
  }

  /** Differs whenever reading the same code again could find something new. */
  get version(): number {
    return this.growth + this.retractions;
  }

  get isCostly(): boolean {
    return this.precision === 'coarse' || this.steps > MOST_OPERATIONS.fine / 4;
  }

  isSure(variable: string | Slot): boolean {
    return this.sure.has(variable);
  }

  ensure(variable: string | Slot): void {
    if (!this.sure.has(variable)) {
      this.sure.add(variable);
      this.sureOrder.push(variable);
    }
  }

  retractAll(): void {
    this.sure = new Set();
    this.retractions++;
  }

  /** Follows code that may not run to its end. Returns what it assigns if it does. */
  maybe(follow: () => void): (string | Slot)[] {
    const mark = this.sureOrder.length;
    follow();
    const added = this.sureOrder
      .splice(mark)
      .filter(variable => this.sure.delete(variable));
    this.retractions += added.some(variable => typeof variable === 'string')
      ? 1
      : 0;
    return added;
  }

  /** Follows code that may run any number of times. Returns what it assigns if it runs at all. */
  repeat(follow: () => void): (string | Slot)[] {
    let assigned: (string | Slot)[] = [];
    for (let before = -1; before !== this.growth;) {
      before = this.growth;
      assigned = this.maybe(follow);
    }
    return assigned;
  }

  /**
   * In a cell that finishes, the body of a loop or a `with` is taken to run to its
   * end, unless a cell above gave the global a value for the case that it does not.
   * Else all cells that loop over `i` would depend on each other.
   */
  assume(frame: Frame, assigned: readonly (string | Slot)[]): void {
    for (const name of this.finishes && frame === this.top ? assigned : []) {
      if (typeof name === 'string' && !this.binding(name)?.isDefault) {
        this.ensure(name);
        this.trace.assumed.add(name);
      }
    }
  }

  /** Follows something unless that is under way or was just done. */
  activate(key: object, follow: () => void): void {
    let activation = this.activations.get(key);
    if (!activation) {
      this.activations.set(
        key,
        (activation = { active: false, reentered: false, readAt: -1 })
      );
    }
    if (activation.active) {
      activation.reentered = true;
      return;
    }
    activation.active = true;
    this.enter();
    for (let again = activation.readAt !== this.version; again;) {
      const before = this.growth;
      activation.readAt = this.version;
      this.maybe(follow);
      again = activation.reentered && before !== this.growth;
    }
    this.leave();
    activation.active = false;
  }

  spend(steps: number): void {
    if ((this.steps += steps) > MOST_OPERATIONS[this.precision]) {
      throw new TooCostly();
    }
  }

  /** Joining two values compares each object in one with each in the other. */
  weigh({ length }: Value): void {
    this.spend(length + (length * length) / 32);
  }

  enter(): void {
    this.spend(1);
    if (++this.depth > DEEPEST) {
      throw new TooCostly();
    }
  }

  leave(): void {
    this.depth--;
  }
}

/** Where objects that are made here belong. In a coarse pass, those of one `group` are one. */
export function origin(ctx: Context, group: object = ctx.pass): Context {
  const { pass } = ctx;
  return pass.precision === 'fine'
    ? ctx
    : { pass, frame: pass.top, site: group };
}

/** The object of that kind which is made here, holding these objects too. */
export function make(
  ctx: Context,
  kind:
    | 'container'
    | 'non-list'
    | 'data'
    | 'table'
    | 'object'
    | 'defaults'
    | 'borrowed'
    | 'elements'
    | Category,
  contents: Value
): Value {
  const { pass, frame, site } = origin(ctx);
  // A generator's code makes its objects in the frame of an earlier cell.
  const [obj] = pass.current([
    frame.at(site, kind, base =>
      kind === 'random' || kind === 'figure' || kind === 'model'
        ? { kind: 'object' as const, category: kind, ...base }
        : kind === 'non-list'
          ? { kind: 'container' as const, category: kind, ...base }
          : kind === 'table'
            ? { kind: 'data' as const, isTable: true as const, ...base }
            : { kind, ...base }
    )
  ]) as HeapObject[];
  pass.grow(obj.contents, contents);
  return [obj];
}

export function makeIterator(
  ctx: Context,
  sources: Value,
  yieldsTuples = false
): Value {
  const { pass, frame, site } = origin(ctx);
  const obj = frame.at(site, yieldsTuples ? 'tuples' : 'iterator', base => ({
    kind: 'iterator' as const,
    yieldsTuples,
    ...base
  }));
  pass.grow(obj.contents, sources);
  return [obj];
}
