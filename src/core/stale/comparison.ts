// Sets a notebook beside the record of its kernel.
import type { Analyzer } from '../facts/facts';
import type { Lineage, LineageTracer, Step, StepFlow } from '../facts/lineage';
import { NO_MODULES, type ProjectModules } from '../facts/modules';
import { mayRaise, skipMark } from '../notebook/marks';
import { type Cell, isRunnable } from '../notebook/notebook';
import type { JsonObject } from '../util/json';
import { Audit } from './audit';
import { ChangedInputs, type InputChange } from './changedInputs';
import { FullRun } from './fullRun';
import {
  type DiskState,
  type ModuleVersion,
  type Observed,
  sourcesOf
} from './inputs';
import { isSameSource, type KernelRecord, type Turn } from './record';

export interface Subject {
  /** All the notebook's cells. */
  readonly cells: readonly Cell[];
  readonly metadata: JsonObject;
  readonly skipTags: readonly string[];
  readonly analyzer: Analyzer;
  readonly record: KernelRecord;
}

/** What is kept from one comparison to the next, so that an edit costs little. */
interface Kept {
  readonly analyzer: Analyzer;
  readonly notebook: LineageTracer;
  readonly kernel: LineageTracer;
  /** The same object for as long as its sources are, since traces are kept by it. */
  present?: {
    readonly versions: readonly ModuleVersion[];
    readonly found: ProjectModules;
    readonly modules: ProjectModules;
  };
  past?: {
    readonly modules: ProjectModules;
    readonly version: string;
    readonly turns: readonly Turn[];
    readonly steps: readonly Step[];
    readonly lineage: Promise<Lineage>;
  };
}

const kept = new WeakMap<KernelRecord, Kept>();

function keptFor({ record, analyzer }: Subject): Kept {
  if (kept.get(record)?.analyzer.tracer !== analyzer.tracer) {
    const [notebook, kernel] = [analyzer.tracer(), analyzer.tracer()];
    kept.set(record, { analyzer, notebook, kernel });
  }
  return kept.get(record)!;
}

/** The kernel after a sequence of executions. */
export interface Judged {
  readonly audit: Audit;
  readonly lineage: Lineage;
}

/** The modules that a run would use now. */
function presentModules(own: Kept, subject: Subject): ProjectModules {
  const { record, analyzer } = subject;
  // What a run has found on disk serves for the imports that the kernel has yet to make.
  const found = analyzer.modules.size
    ? analyzer.modules
    : (own.present?.found ?? NO_MODULES);
  const versions = record.disk.disk.map(at => record.disk.versions[at]);
  const { present } = own;
  if (
    present?.found !== found ||
    present.versions.length !== versions.length ||
    versions.some((version, at) => version !== present.versions[at])
  ) {
    const modules = sourcesOf(record.disk, record.disk.disk, found);
    own.present = { versions, found, modules };
  }
  return own.present!.modules;
}

/** An execution that the kernel has yet to tell of is taken to have had the present modules. */
function pastSteps(
  { turns, disk }: KernelRecord,
  raisers: ReadonlySet<string | null>,
  present: ProjectModules
): Step[] {
  const known = new Map<unknown, ProjectModules>([[undefined, present]]);
  return turns.map(turn => {
    const versions = turn.observed?.modules;
    if (!known.has(versions)) {
      known.set(versions, sourcesOf(disk, versions!.values(), present));
    }
    return {
      key: String(turn.turn),
      source: turn.source,
      ending: endingOf(turn),
      mayRaise: raisers.has(turn.key),
      modules: known.get(versions)
    };
  });
}

/** A file that the kernel watches gives the same each time, until it has changed. */
function mayVary(flow: StepFlow, observed: Observed | undefined): boolean {
  return (
    flow.varies ||
    Boolean(observed?.isRemote) ||
    ((flow.readsFiles || flow.readsServer) && !observed?.isWatched)
  );
}

function endingOf({ ending }: Turn): Step['ending'] {
  return ending === 'ok' ? 'ok' : 'failed';
}

/** It stays as it is when the notebook or the record changes. */
export class Comparison {
  /** By position in the record, the file whose change has outdated that execution. */
  readonly outdated: ReadonlyMap<number, InputChange>;
  private _positions?: Map<number, number>;

  private constructor(
    readonly run: FullRun,
    /** By cell of the full run, its last execution. */
    readonly latest: readonly (Turn | undefined)[],
    readonly turns: readonly Turn[],
    private readonly _past: { steps: readonly Step[]; lineage: Lineage },
    private readonly _trace: LineageTracer,
    readonly state: DiskState,
    renewed: ReadonlySet<string> = new Set()
  ) {
    const flows = _past.lineage.steps;
    this.outdated = new ChangedInputs(state, run, turns, flows, renewed).found;
  }

  static async of(subject: Subject): Promise<Comparison> {
    const { record, skipTags, metadata } = subject;
    const own = keptFor(subject);
    const cells = subject.cells.filter(
      cell => isRunnable(cell) && !skipMark(cell, skipTags)
    );
    const latest = cells.map(({ key }) => record.latest(key));
    const modules = presentModules(own, subject);
    const { disk } = record;
    const raisers = new Set<string | null>();
    const steps = cells.map((cell, at): Step => {
      const { key, source } = cell;
      if (mayRaise(cell, metadata)) {
        raisers.add(key);
      }
      // A cell is expected to end as its source last did.
      const last = latest[at];
      const isKnown =
        last && last.ending !== 'stopped' && isSameSource(last.source, source);
      const ending = isKnown ? endingOf(last) : 'unknown';
      return { key, source, ending, mayRaise: raisers.has(key), modules };
    });
    const version = [record.version, ...raisers].join('\n');
    if (own.past?.version !== version || own.past.modules !== modules) {
      const turns = [...record.turns];
      const ran = pastSteps(record, raisers, modules);
      const lineage = own.kernel(ran);
      own.past = { version, modules, turns, steps: ran, lineage };
    }
    const { past } = own;
    const lineage = await past.lineage;
    const run = new FullRun(cells, steps, await own.notebook(steps));
    return new Comparison(
      run,
      latest,
      past.turns,
      { ...past, lineage },
      own.kernel,
      disk
    );
  }

  /** The same, once these modules are to be imported afresh. */
  renewing(modules: ReadonlySet<string>): Comparison {
    const { run, latest, turns, _past: past, _trace: trace, state } = this;
    return new Comparison(run, latest, turns, past, trace, state, modules);
  }

  /** Of the cell's last execution. */
  changedInput(cell: number): InputChange | undefined {
    if (!this.outdated.size) {
      return undefined;
    }
    this._positions ??= new Map(this.turns.map(({ turn }, at) => [turn, at]));
    const at = this._positions.get(this.latest[cell]?.turn ?? -1);
    return this.outdated.get(at ?? -1);
  }

  now(): Judged {
    return this._judge(this._past.lineage, []);
  }

  /** The kernel as it would be once these cells had run, in this order. */
  async after(cells: readonly number[]): Promise<Judged> {
    const planned = cells.map(cell => this.run.steps[cell]);
    const lineage = await this._trace([
      ...this._past.steps,
      ...planned.map(step => ({ ...step, key: `cell ${step.key}` }))
    ]);
    return this._judge(lineage, cells);
  }

  private _judge(lineage: Lineage, planned: readonly number[]): Judged {
    const { run, turns, latest } = this;
    const audit = new Audit(run, (execution, module) =>
      this._isObsolete(execution, module)
    );
    const again = new Set(planned);
    turns.forEach(({ key, source, ending, turn, bindings, observed }, at) => {
      const cell = key === null ? undefined : run.positions.get(key);
      const step = cell === undefined ? undefined : run.steps[cell];
      const isSame =
        step !== undefined &&
        isSameSource(step.source, source) &&
        ending !== 'stopped' &&
        !this.outdated.has(at) &&
        (step.mayRaise ||
          (ending === 'error') === (step.ending === 'failed')) &&
        // Of a cell whose result varies, only the last result counts.
        !(
          mayVary(run.flows[cell!], observed) &&
          (again.has(cell!) || latest[cell!]!.turn !== turn)
        );
      audit.add(cell, lineage.steps[at], isSame ? 'same' : 'other', bindings);
    });
    planned.forEach((cell, at) =>
      audit.add(cell, lineage.steps[turns.length + at], 'planned')
    );
    return { audit, lineage };
  }

  /** Whether the module that the execution bound is one that an import no longer gives. */
  private _isObsolete(execution: number, name: string): boolean {
    const { module = 'edited' } = this.outdated.get(execution) ?? {};
    const versions = this.turns[execution]?.observed?.modules;
    return (
      module !== 'edited' &&
      Boolean(versions?.has(name.split('.')[0]) || versions?.has(name))
    );
  }
}
