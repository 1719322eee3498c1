// Turns a choice that depends on analysis into the cells that it runs.
import { changedCells } from '../stale/changedCells';
import type { Subject } from '../stale/comparison';
import type { Unbinding } from '../stale/oldValues';
import type { Snapshot } from './analysisCache';
import type { Host, RunOptions } from './host';
import { wantsNeeded, withNeeded } from './plan';
import type { Reason } from './reasons';
import type { Outcome } from './runner';

export interface Widened extends Unbinding {
  readonly turns: readonly string[];
  /** The cells that run only because a chosen one needs them, and whose errors do not end the run. */
  readonly supporting: ReadonlySet<string>;
  /** By cell, why it must not start. */
  readonly held: ReadonlyMap<string, Reason>;
  /** Why the run cannot pass, even if all its cells do. */
  readonly doubt: Reason | null;
}

export const NOT_WIDENED: Omit<Widened, 'turns'> = {
  supporting: new Set(),
  held: new Map(),
  unbind: new Map(),
  mustBind: new Map(),
  doubt: null
};

/** `chosen` is what `plan` gave. Null if the choice is just those cells. */
export async function widen(
  { choice, skipTags }: Pick<RunOptions, 'choice' | 'skipTags'>,
  chosen: readonly string[],
  snapshot: Snapshot,
  { notebook, memory }: Pick<Host, 'notebook' | 'memory'>
): Promise<Widened | null> {
  const { cells, analyzer } = snapshot;
  if (wantsNeeded(choice)) {
    const own = new Set(chosen);
    const turns = withNeeded(cells, await snapshot.graph(), own).map(
      ({ key }) => key
    );
    const supporting = new Set(turns.filter(key => !own.has(key)));
    return { ...NOT_WIDENED, turns, supporting };
  }
  if (choice.kind !== 'changed') {
    return null;
  }
  const subject: Subject = {
    cells,
    metadata: notebook.metadata(),
    skipTags,
    analyzer,
    record: memory.record
  };
  const plan = await changedCells({
    ...subject,
    isUnfinished: key => memory.unfinished.has(key),
    target: choice.cell === undefined ? undefined : chosen.at(-1)
  });
  const held = new Map<string, Reason>();
  plan.undefinedNames.forEach((name, key) =>
    held.set(key, { kind: 'undefined-name', name })
  );
  return {
    ...NOT_WIDENED,
    turns: plan.cells.map(({ key }) => key),
    held,
    unbind: plan.unbind,
    mustBind: plan.mustBind,
    doubt: plan.leftover && { kind: 'leftover-setting', ...plan.leftover }
  };
}

/** Why the run cannot pass, if a cell's loop was to bind a variable again and did not. */
export function leftUnbound(
  { mustBind }: Unbinding,
  { key, index }: { key: string; index: number },
  { bindings }: Outcome
): Reason | null {
  const name = mustBind
    .get(key)
    ?.find(
      one => bindings?.removed.includes(one) && !bindings.bound.includes(one)
    );
  return name === undefined
    ? null
    : { kind: 'leftover-setting', name, index, from: null, isUnbound: true };
}
