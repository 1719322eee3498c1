// Turns a choice that depends on analysis into the cells that it runs.
import { changedCells } from '../stale/changedCells';
import type { Subject } from '../stale/comparison';
import type { KernelRecord } from '../stale/record';
import type { Unbinding } from '../stale/unbinding';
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

/** Notes the variables that a cell's loop was to bind again and did not. Returns why the run then cannot pass. */
export function noteUnbound(
  { mustBind }: Unbinding,
  record: KernelRecord,
  { key, index }: { key: string; index: number },
  { verdict, unbound = [] }: Outcome
): Reason | null {
  // A cell that failed for another cause may not have come to its loop.
  const names = unbound.filter(
    name =>
      mustBind.get(key)?.includes(name) &&
      (verdict.kind === 'ok' ||
        (verdict.kind === 'error' &&
          verdict.name === 'NameError' &&
          verdict.value.includes(`'${name}'`)))
  );
  if (!names.length) {
    if (verdict.kind === 'ok') {
      record.unbound.delete(key);
    }
    return null;
  }
  record.unbound.set(key, names);
  const [name] = names;
  return { kind: 'leftover-setting', name, index, from: null, isUnbound: true };
}
