import { Memory, type Store } from './memory';
import {
  Frame,
  type Heap,
  type Slot,
  type Sort,
  type Thing,
  type Value
} from './things';

/** Thrown when following a cell would cost too much. */
export class GiveUp extends Error {}

/** A fine reading keeps apart what each place in the source makes; a coarse one, only its kinds. */
export type Grain = 'fine' | 'coarse';

const MOST_STEPS: Record<Grain, number> = { fine: 40_000, coarse: 200_000 };
const DEEPEST = 500;
const NO_NAMES = { locals: new Set<string>(), globals: new Set<string>() };

/** A function's calls within one cell share their variables. */
interface Activation {
  active: boolean;
  reentered: boolean;
  /** The `Run.moment` at which it was last read. */
  readAt: number;
}

/** A place in the code being followed: whatever is made there is made once. */
export interface Here {
  readonly run: Run;
  readonly frame: Frame;
  readonly site: object;
}

/** The state of following one cell through all its branches, without running it. */
export class Run extends Memory {
  readonly top = new Frame('cell', this.era, null, NO_NAMES);
  /** All that the cell may have assigned to each global. */
  readonly assigned = new Map<string, Slot>();
  /** The globals that it assigned before anything could raise, and whether it left them alone after. */
  readonly settled = new Map<string, boolean>();
  /** Nothing so far can have raised. */
  unbroken = true;
  /** For each name that its opening imports bind, the imports that could fail up to there. */
  readonly importRisks = new Map<string, string[]>();
  readonly thrown = this.top.newSlot();
  readonly activations = new Map<object, Activation>();
  /** The things whose changes by other cells it already depends on. */
  readonly seen = new Set<Thing>();
  /** Values that reach too many objects to keep apart. */
  readonly crowds: Heap[][] = [];
  readonly callingBack = new Set<string | Thing>();
  /** What each thing held, at any depth, when `growth` stood there. */
  readonly reaches = new Map<Thing, { growth: number; all: Value }>();
  hasInstances = false;

  /** The globals and class variables that it has surely assigned at this point, in order. */
  private sure = new Set<string | Slot>();
  private readonly sureOrder: (string | Slot)[] = [];
  private doubts = 0;
  private steps = 0;
  private depth = 0;

  constructor(
    store: Store,
    readonly grain: Grain
  ) {
    super(store);
  }

  /** Differs whenever reading the same code again could find something new. */
  get moment(): number {
    return this.growth + this.doubts;
  }

  get isCostly(): boolean {
    return this.grain === 'coarse' || this.steps > MOST_STEPS.fine / 4;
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

  doubtAll(): void {
    this.sure = new Set();
    this.doubts++;
  }

  /** Follows code that may not run to its end. Returns what it assigns if it does. */
  maybe(follow: () => void): (string | Slot)[] {
    const mark = this.sureOrder.length;
    follow();
    const added = this.sureOrder
      .splice(mark)
      .filter(variable => this.sure.delete(variable));
    this.doubts += added.some(variable => typeof variable === 'string') ? 1 : 0;
    return added;
  }

  /** Follows code that may run any number of times. */
  repeat(follow: () => void): void {
    for (let before = -1; before !== this.growth;) {
      before = this.growth;
      this.maybe(follow);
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
    for (let again = activation.readAt !== this.moment; again;) {
      const before = this.growth;
      activation.readAt = this.moment;
      this.maybe(follow);
      again = activation.reentered && before !== this.growth;
    }
    this.leave();
    activation.active = false;
  }

  spend(steps: number): void {
    if ((this.steps += steps) > MOST_STEPS[this.grain]) {
      throw new GiveUp();
    }
  }

  /** Joining two values compares each thing in one with each in the other. */
  weigh({ length }: Value): void {
    this.spend(length + (length * length) / 32);
  }

  enter(): void {
    this.spend(1);
    if (++this.depth > DEEPEST) {
      throw new GiveUp();
    }
  }

  leave(): void {
    this.depth--;
  }
}

/** Where things that are made here belong. In a coarse reading, those of one `group` are one. */
export function origin(here: Here, group: object = here.run): Here {
  const { run } = here;
  return run.grain === 'fine' ? here : { run, frame: run.top, site: group };
}

/** The object of that kind which is made here, holding these things too. */
export function make(
  here: Here,
  kind:
    | 'container'
    | 'data'
    | 'object'
    | 'defaults'
    | 'borrowed'
    | 'elements'
    | Sort,
  contents: Value
): Value {
  const { run, frame, site } = origin(here);
  // A generator's code makes its things in the frame of an earlier cell.
  const [thing] = run.current([
    frame.at(site, kind, base =>
      kind === 'random' || kind === 'figure' || kind === 'model'
        ? { kind: 'object' as const, sort: kind, ...base }
        : { kind, ...base }
    )
  ]) as Heap[];
  run.grow(thing.contents, contents);
  return [thing];
}

export function makeIterator(
  here: Here,
  sources: Value,
  yieldsTuples = false
): Value {
  const { run, frame, site } = origin(here);
  const thing = frame.at(site, yieldsTuples ? 'tuples' : 'iterator', base => ({
    kind: 'iterator' as const,
    yieldsTuples,
    ...base
  }));
  run.grow(thing.contents, sources);
  return [thing];
}
