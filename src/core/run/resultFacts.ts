// What analysis adds to the kernel's own findings about a cell whose result may be saved.
import { UNNAMED, type Origin } from '../facts/lineage';
import type { ProjectModules } from '../facts/modules';
import { withoutCacheLine } from '../notebook/cacheLine';
import { mayRaise, skipMark } from '../notebook/marks';
import { isRunnable } from '../notebook/notebook';
import { Comparison, type NotebookWithLog } from '../stale/comparison';
import { everyPositionBehind, FullRun } from '../stale/fullRun';
import { isSameSource } from '../stale/executionLog';
import { hashText } from '../util/hash';
import type { ResultFacts } from './resultTerms';

/** It takes nothing from the kernel's log, so that a cell has the same facts before and after a restart. */
export class NotebookFlows {
  /** By state, the cells that set an option in it. */
  private readonly _setters = new Map<string, number[]>();

  private constructor(private readonly _run: FullRun) {
    _run.flows.forEach(({ settings }, cell) => {
      for (const state of new Set(settings.map(({ state }) => state))) {
        const setters = this._setters.get(state) ?? [];
        this._setters.set(state, setters);
        setters.push(cell);
      }
    });
  }

  static async of(
    {
      analyzer,
      metadata,
      skipTags,
      ...subject
    }: Omit<NotebookWithLog, 'executionLog'>,
    modules: ProjectModules | undefined
  ): Promise<NotebookFlows> {
    const cells = subject.cells.filter(
      cell => isRunnable(cell) && !skipMark(cell, skipTags)
    );
    const steps = cells.map(cell => ({
      key: cell.key,
      source: cell.source,
      ending: 'unknown' as const,
      mayRaise: mayRaise(cell, metadata),
      modules
    }));
    const lineage = await analyzer.tracer()(steps);
    return new NotebookFlows(new FullRun(cells, steps, lineage));
  }

  /** Whether it surely reads a server. The kernel sees the others connect, but not a native driver. */
  readsServer(key: string): boolean {
    const flow = this._run.flows[this._run.positions.get(key) ?? -1];
    return Boolean(flow?.readsServer && !flow.readsFiles);
  }

  /** `ran` gives the source that the kernel had last run of a cell, when this one started. */
  facts(key: string, ran: (key: string) => string | undefined): ResultFacts {
    const { _run: run } = this;
    const cell = run.positions.get(key);
    if (cell === undefined) {
      return {};
    }
    const { inputs, varies, readsFiles, stateReads, ignores } = run.flows[cell];
    const setters = [...stateReads.keys()]
      .filter(state => !ignores.includes(state))
      .flatMap(state => this._setters.get(state) ?? [])
      .filter(setter => setter !== cell && ran(run.cells[setter].key));
    const sources = [...run.addWithInputs(new Set(), setters)]
      .filter(each => each !== cell)
      .sort((a, b) => a - b)
      .map(each => withoutCacheLine(ran(run.cells[each].key) ?? '').trimEnd());
    return {
      reads: [...inputs.keys()].filter(name => name !== UNNAMED).sort(),
      varies,
      readsFiles,
      context: hashText(JSON.stringify(sources))
    };
  }
}

/** Whether the kernel still has all that the cell's last execution began with and left, so that it can be saved afterwards. */
export async function isStillHeld(
  subject: NotebookWithLog,
  key: string
): Promise<boolean> {
  const comparison = await Comparison.of(subject);
  const { run, executions, outdated } = comparison;
  const cell = run.positions.get(key) ?? -1;
  const last = comparison.latest[cell];
  const at = executions.findIndex(({ serial: turn }) => turn === last?.serial);
  if (
    at < 0 ||
    last?.ending !== 'ok' ||
    !isSameSource(last.source, run.cells[cell].source) ||
    outdated.has(at)
  ) {
    return false;
  }
  const { flows, origin } = comparison.now().lineage;
  const { inputs, binds, mutates, needsAll, stateReads, stateWrites } =
    flows[at];
  const isFrom = (latest: number, value: Origin): boolean =>
    value.module !== null || everyPositionBehind(value, step => step <= latest);
  const isAsBefore = (name: string, before: Origin): boolean =>
    origin(name).binding === before.binding && isFrom(at - 1, origin(name));
  return (
    !mutates &&
    !needsAll &&
    stateWrites.every(state => flows[at].files.includes(state)) &&
    [...inputs].every(([name, before]) => isAsBefore(name, before)) &&
    [...binds.keys()].every(name => isFrom(at, origin(name))) &&
    flows
      .slice(at + 1)
      .every(later => !later.stateWrites.some(state => stateReads.has(state)))
  );
}
