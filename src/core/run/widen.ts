// Turns a choice that depends on analysis into the cells that it runs.
import {
  changedCells,
  type ChangedPlan,
  type ChangedRequest,
  type PlanCause
} from '../stale/changedCells';
import {
  type Leftover,
  moduleLeftover,
  outlastingFile
} from '../stale/leftover';
import {
  isInputMissing,
  oldModuleBehind,
  planForTargets
} from '../stale/missingInputs';
import type { Unbinding } from '../stale/oldValues';
import { isSameSource } from '../stale/executionLog';
import type { Snapshot } from './analysisCache';
import { Holds } from './holds';
import type { Choice, Host, RunOptions } from './host';
import type { RunState } from './runState';
import { wantsNeeded, withNeeded } from './plan';
import type { Reason } from './reasons';
import { UNFINISHED_STATUSES } from './statuses';

export interface Widened extends Unbinding {
  readonly turns: readonly string[];
  /** The cells that run only because a chosen one needs them, and whose errors do not end the run. */
  readonly supporting: ReadonlySet<string>;
  /** By cell, why it must not start. */
  readonly held: ReadonlyMap<string, Reason>;
  /** Why the run cannot pass, even if all its cells do. */
  readonly doubt: Reason | null;
  /** By cell, why it runs although nobody chose it. */
  readonly causes: ReadonlyMap<string, PlanCause>;
  readonly renew: ChangedPlan['renew'];
  readonly unwatched: ChangedPlan['unwatched'];
}

export const NOT_WIDENED: Omit<Widened, 'turns'> = {
  supporting: new Set(),
  held: new Map(),
  unbind: new Map(),
  mustBind: new Map(),
  doubt: null,
  causes: new Map(),
  renew: [],
  unwatched: []
};

/** A part of the notebook, of which nobody has said whether it runs with the cells that it needs. */
function wantsMissing(choice: Choice): boolean {
  switch (choice.kind) {
    case 'cell':
    case 'cells':
    case 'chapter':
    case 'tag':
      return choice.withNeeded === undefined;
    default:
      return false;
  }
}

/** Whether a run may come to cells that `plan` does not give. */
export function mayWiden(choice: Choice): boolean {
  return (
    choice.kind === 'changed' || wantsNeeded(choice) || wantsMissing(choice)
  );
}

/** Adds the cells that must run before the chosen ones: the kernel lacks what they give, or has it from an old module. */
async function withInputs(
  chosen: readonly string[],
  snapshot: Snapshot,
  runState: RunState,
  request: ChangedRequest,
  mendsInputs: boolean
): Promise<Widened | null> {
  const { cells } = snapshot;
  const isEdited = (key: string): boolean => {
    const ran = runState.executionLog.latest(key);
    const { source } = cells[snapshot.position(key)];
    return ran !== undefined && !isSameSource(ran.source, source);
  };
  // It would only fail again, so it holds its dependants until somebody runs it.
  const own = new Set(chosen);
  const staysFailed = (key: string): boolean =>
    runState.unfinished.has(key) &&
    !UNFINISHED_STATUSES[runState.unfinished.get(key)!].retried &&
    !own.has(key) &&
    !isEdited(key);
  const holds =
    runState.unfinished.size > 0 &&
    new Holds(
      cells,
      key => snapshot.position(key),
      await snapshot.graph(),
      runState
    );
  const targets = chosen.filter(key => {
    const hold = holds && snapshot.position(key) >= 0 && holds.on(key);
    return !hold || !staysFailed(cells[hold.index].key);
  });
  const partial = {
    ...request,
    targets,
    // After a reload, only the page remembers what a kernel other than IPython has run.
    lacksResult: (key: string) =>
      !(runState.executionLog.latest(key) || runState.moment(key)) ||
      runState.unfinished.get(key) === 'held' ||
      isEdited(key)
  };
  if (!mendsInputs && !(await isInputMissing(partial))) {
    return null;
  }
  const plan = await planForTargets(partial);
  const added = plan.cells.filter(
    ({ key }) => !own.has(key) && !staysFailed(key)
  );
  return {
    ...withSupporting(
      snapshot,
      chosen,
      added.map(({ key }) => key)
    ),
    causes: new Map(added.map(({ key, cause }) => [key, cause])),
    renew: plan.renew
  };
}

function withSupporting(
  { cells }: Snapshot,
  chosen: readonly string[],
  others: readonly string[]
): Widened {
  const own = new Set(chosen);
  const supporting = new Set(others.filter(key => !own.has(key)));
  const turns = cells
    .map(({ key }) => key)
    .filter(key => own.has(key) || supporting.has(key));
  return { ...NOT_WIDENED, turns, supporting };
}

function doubtOf(leftover: Leftover | null): Reason | null {
  return leftover && { kind: 'leftover-setting', ...leftover };
}

function ofPlan(plan: ChangedPlan): Widened {
  const { cells, unbind, mustBind, renew, unwatched } = plan;
  const held = new Map<string, Reason>();
  plan.undefinedNames.forEach((name, key) =>
    held.set(key, { kind: 'undefined-name', name })
  );
  return {
    ...NOT_WIDENED,
    ...{ held, unbind, mustBind, renew, unwatched },
    turns: cells.map(({ key }) => key),
    causes: new Map(cells.map(({ key, cause }) => [key, cause])),
    doubt: doubtOf(plan.leftover)
  };
}

/** `chosen` is what `plan` gave. Null if the choice is just those cells. */
export async function widen(
  {
    choice,
    skipTags,
    hold,
    refresh
  }: Pick<RunOptions, 'choice' | 'skipTags' | 'hold' | 'refresh'>,
  chosen: readonly string[],
  snapshot: Snapshot,
  {
    notebook,
    runState,
    isBlank
  }: Pick<Host, 'notebook' | 'runState' | 'isBlank'>
): Promise<Widened | null> {
  const { cells, analyzer } = snapshot;
  const request: ChangedRequest = {
    cells,
    metadata: notebook.metadata(),
    skipTags,
    analyzer,
    executionLog: runState.executionLog,
    isUnfinished: key => runState.unfinished.has(key)
  };
  if (choice.kind === 'changed') {
    const targets = choice.cell === undefined ? undefined : chosen.slice(-1);
    const { withRemote } = choice;
    return ofPlan(
      await changedCells({ ...request, targets, isBlank, withRemote })
    );
  }
  let widened: Widened | null = null;
  let leftover = outlastingFile(runState.executionLog.disk);
  if (wantsNeeded(choice)) {
    const needed = withNeeded(cells, await snapshot.graph(), chosen);
    widened = withSupporting(
      snapshot,
      chosen,
      needed.map(({ key }) => key)
    );
  } else {
    const old = await oldModuleBehind({ ...request, targets: chosen });
    // Run Anyway asks for the values as they are.
    const isAlone =
      !hold || ('withNeeded' in choice && choice.withNeeded === false);
    if (isAlone) {
      leftover ??= old ? moduleLeftover(old.path) : null;
    } else if (old || wantsMissing(choice)) {
      widened = await withInputs(
        chosen,
        snapshot,
        runState,
        request,
        // A cell that changed its input in place would otherwise be saved as changing it twice.
        Boolean(old) || refresh
      );
    }
  }
  return leftover
    ? {
        ...(widened ?? { ...NOT_WIDENED, turns: chosen }),
        doubt: doubtOf(leftover)
      }
    : widened;
}
