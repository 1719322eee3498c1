// Sets a notebook beside the log of its kernel.
import type { Analyzer } from '../facts/facts';
import type {
  Lineage,
  LineageTracer,
  Invocation,
  Flow
} from '../facts/lineage';
import {
  areSameModules,
  NO_MODULES,
  type ProjectModules
} from '../facts/modules';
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
import {
  isSameSource,
  type ExecutionLog,
  type LoggedExecution
} from './executionLog';

export interface NotebookWithLog {
  /** All the notebook's cells. */
  readonly cells: readonly Cell[];
  readonly metadata: JsonObject;
  readonly skipTags: readonly string[];
  readonly analyzer: Analyzer;
  readonly executionLog: ExecutionLog;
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
    readonly executions: readonly LoggedExecution[];
    readonly invocations: readonly Invocation[];
    readonly lineage: Promise<Lineage>;
  };
}

const kept = new WeakMap<ExecutionLog, Kept>();

function keptFor({ executionLog, analyzer }: NotebookWithLog): Kept {
  if (kept.get(executionLog)?.analyzer.tracer !== analyzer.tracer) {
    const [notebook, kernel] = [analyzer.tracer(), analyzer.tracer()];
    kept.set(executionLog, { analyzer, notebook, kernel });
  }
  return kept.get(executionLog)!;
}

/** The kernel after a sequence of executions. */
export interface Judged {
  readonly audit: Audit;
  readonly lineage: Lineage;
}

/** The modules that a run would use now. */
function presentModules(own: Kept, subject: NotebookWithLog): ProjectModules {
  const { executionLog, analyzer } = subject;
  // What a run has found on disk serves for the imports that the kernel has yet to make.
  const found = analyzer.modules.size
    ? analyzer.modules
    : (own.present?.found ?? NO_MODULES);
  const versions = executionLog.disk.disk.map(
    at => executionLog.disk.versions[at]
  );
  const { present } = own;
  if (
    !present ||
    !areSameModules(present.found, found) ||
    present.versions.length !== versions.length ||
    versions.some((version, at) => version !== present.versions[at])
  ) {
    const modules = sourcesOf(executionLog.disk, executionLog.disk.disk, found);
    own.present = { versions, found, modules };
  }
  return own.present!.modules;
}

/** An execution that the kernel has yet to tell of is taken to have had the present modules. */
function pastInvocations(
  { executions, disk }: ExecutionLog,
  raisers: ReadonlySet<string | null>,
  present: ProjectModules
): Invocation[] {
  const known = new Map<unknown, ProjectModules>([[undefined, present]]);
  return executions.map(execution => {
    const versions = execution.observed?.modules;
    if (!known.has(versions)) {
      known.set(versions, sourcesOf(disk, versions!.values(), present));
    }
    return {
      key: String(execution.serial),
      source: execution.source,
      ending: endingOf(execution),
      mayRaise: raisers.has(execution.key),
      modules: known.get(versions)
    };
  });
}

/** A file that the kernel watches gives the same each time, until it has changed. */
function mayVary(flow: Flow, observed: Observed | undefined): boolean {
  return (
    flow.varies ||
    Boolean(observed?.isRemote) ||
    ((flow.readsFiles || flow.readsServer) && !observed?.isWatched)
  );
}

function endingOf({ ending }: LoggedExecution): Invocation['ending'] {
  return ending === 'ok' ? 'ok' : 'failed';
}

/** It stays as it is when the notebook or the log changes. */
export class Comparison {
  /** By position in the log, the file whose change has outdated that execution. */
  readonly outdated: ReadonlyMap<number, InputChange>;
  private _positions?: Map<number, number>;

  private constructor(
    readonly run: FullRun,
    /** By cell of the full run, its last execution. */
    readonly latest: readonly (LoggedExecution | undefined)[],
    readonly executions: readonly LoggedExecution[],
    private readonly _past: {
      invocations: readonly Invocation[];
      lineage: Lineage;
    },
    private readonly _trace: LineageTracer,
    readonly state: DiskState,
    renewed: ReadonlySet<string> = new Set()
  ) {
    const flows = _past.lineage.flows;
    this.outdated = new ChangedInputs(
      state,
      run,
      executions,
      flows,
      renewed
    ).found;
  }

  static async of(subject: NotebookWithLog): Promise<Comparison> {
    const { executionLog, skipTags, metadata } = subject;
    const own = keptFor(subject);
    const cells = subject.cells.filter(
      cell => isRunnable(cell) && !skipMark(cell, skipTags)
    );
    const latest = cells.map(({ key }) => executionLog.latest(key));
    const modules = presentModules(own, subject);
    const { disk } = executionLog;
    const raisers = new Set<string | null>();
    const invocations = cells.map((cell, at): Invocation => {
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
    const version = [executionLog.version, ...raisers].join('\n');
    if (own.past?.version !== version || own.past.modules !== modules) {
      const executions = [...executionLog.executions];
      const ran = pastInvocations(executionLog, raisers, modules);
      const lineage = own.kernel(ran);
      own.past = { version, modules, executions, invocations: ran, lineage };
    }
    const { past } = own;
    const lineage = await past.lineage;
    const run = new FullRun(
      cells,
      invocations,
      await own.notebook(invocations)
    );
    return new Comparison(
      run,
      latest,
      past.executions,
      { ...past, lineage },
      own.kernel,
      disk
    );
  }

  /** The same, once these modules are to be imported afresh. */
  renewing(modules: ReadonlySet<string>): Comparison {
    const { run, latest, executions, _past: past, _trace: trace, state } = this;
    return new Comparison(run, latest, executions, past, trace, state, modules);
  }

  /** Of the cell's last execution. */
  changedInput(cell: number): InputChange | undefined {
    if (!this.outdated.size) {
      return undefined;
    }
    this._positions ??= new Map(
      this.executions.map(({ serial }, at) => [serial, at])
    );
    const at = this._positions.get(this.latest[cell]?.serial ?? -1);
    return this.outdated.get(at ?? -1);
  }

  now(): Judged {
    return this._judge(this._past.lineage, []);
  }

  /** The kernel as it would be once these cells had run, in this order. */
  async after(cells: readonly number[]): Promise<Judged> {
    const planned = cells.map(cell => this.run.invocations[cell]);
    const lineage = await this._trace([
      ...this._past.invocations,
      ...planned.map(invocation => ({
        ...invocation,
        key: `cell ${invocation.key}`
      }))
    ]);
    return this._judge(lineage, cells);
  }

  private _judge(lineage: Lineage, planned: readonly number[]): Judged {
    const { run, executions, latest } = this;
    const audit = new Audit(run, (execution, module) =>
      this._isObsolete(execution, module)
    );
    const again = new Set(planned);
    executions.forEach(
      ({ key, source, ending, serial, bindings, observed }, at) => {
        const cell = key === null ? undefined : run.positions.get(key);
        const invocation =
          cell === undefined ? undefined : run.invocations[cell];
        const isSame =
          invocation !== undefined &&
          isSameSource(invocation.source, source) &&
          ending !== 'stopped' &&
          !this.outdated.has(at) &&
          (invocation.mayRaise ||
            (ending === 'error') === (invocation.ending === 'failed')) &&
          // Of a cell whose result varies, only the last result counts.
          !(
            mayVary(run.flows[cell!], observed) &&
            (again.has(cell!) || latest[cell!]!.serial !== serial)
          );
        audit.add(cell, lineage.flows[at], isSame ? 'same' : 'other', bindings);
      }
    );
    planned.forEach((cell, at) =>
      audit.add(cell, lineage.flows[executions.length + at], 'planned')
    );
    return { audit, lineage };
  }

  /** Whether the module that the execution bound is one that an import no longer gives. */
  private _isObsolete(execution: number, name: string): boolean {
    const { module = 'edited' } = this.outdated.get(execution) ?? {};
    const versions = this.executions[execution]?.observed?.modules;
    return (
      module !== 'edited' &&
      Boolean(versions?.has(name.split('.')[0]) || versions?.has(name))
    );
  }
}
