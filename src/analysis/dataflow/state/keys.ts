/** Follows `df['a']` and `d['a']` key by key, so that setting one again needs no new table. */
import { mayBeColumn } from '../../libraries/tables';
import type { Expr } from '../../syntax/ast';
import { entry } from '../../util/collections';
import { type KeyedUse, moduleStates } from './heap';
import type { Context, Pass } from './pass';
import { ACCESSORS } from './settings';
import { copied, elementsOf } from './sharing';
import {
  type HeapObject,
  isHeapObject,
  isTable,
  union,
  type Value
} from './values';
import { load } from './variables';

/** The table or dictionary that the value can only be. */
function soleOwner(value: Value): HeapObject | null {
  const [only, other] = value.filter(({ kind }) => kind !== 'atom');
  return only &&
    !other &&
    isHeapObject(only) &&
    (isTable(only) || only.kind === 'container') &&
    !moduleStates.has(only)
    ? only
    : null;
}

/** Reads a variable from a cell above, without counting that as a look at all its keys. */
function loadForKeys(
  { pass, frame }: Context,
  expr: Expr,
  isWanted: (owner: HeapObject) => boolean
): { value: Value; use: KeyedUse } | null {
  // Only a record of executions asks for this, where it is known how each ended.
  if (
    expr.kind !== 'name' ||
    frame !== pass.top ||
    !(pass.finishes || pass.hasFailed) ||
    pass.assigned.has(expr.id)
  ) {
    return null;
  }
  const object = soleOwner(pass.current(pass.binding(expr.id)?.value ?? []));
  if (!object || !isWanted(object)) {
    return null;
  }
  const wasSeen = pass.seen.has(object);
  const value = load(pass, frame, expr.id);
  if (soleOwner(value) !== object) {
    return null;
  }
  if (!wasSeen) {
    pass.seen.delete(object);
  }
  const use = entry(pass.trace.keyed, expr.id, () => ({
    object,
    reads: new Set<string>(),
    sets: new Map()
  }));
  return { value, use };
}

/** Some versions of pandas take `df['2020']` for rows. */
function keysOf(index: Expr): string[] | null {
  const items =
    index.kind === 'collection' && index.type === 'list'
      ? index.items
      : [index];
  const keys = items.flatMap(item =>
    item.kind === 'string' && !/^\d/.test(item.value) ? item.value : []
  );
  return keys.length === items.length ? keys : null;
}

/** The owner in `df['a']`, `df[['a', 'b']]` or `df.a`; null if the expression is no such read. */
export function loadOwnerOfKeys(
  ctx: Context,
  expr: Expr & { kind: 'subscript' | 'attribute' }
): Value | null {
  const { pass } = ctx;
  const keys = expr.kind === 'subscript' ? keysOf(expr.index) : [expr.name];
  const found =
    keys &&
    loadForKeys(
      ctx,
      expr.value,
      owner =>
        expr.kind === 'subscript' ||
        (isTable(owner) &&
          mayBeColumn(expr.name) &&
          // A package can add one such as `df.hvplot`, whose methods read the whole table.
          !(pass.chained.has(expr) && pass.marker(ACCESSORS)))
    );
  keys?.forEach(key => found?.use.reads?.add(key));
  return found?.value ?? null;
}

/** For `df['a'] = value` as a statement of the cell itself. False if the target is no such thing. */
export function setKey(
  ctx: Context,
  target: Expr & { kind: 'subscript' },
  value: Value
): boolean {
  const { pass } = ctx;
  const [key] = (target.index.kind === 'string' && keysOf(target.index)) || [];
  const { statement } = pass;
  const found =
    key !== undefined &&
    statement?.kind === 'assign' &&
    statement.targets.includes(target) &&
    loadForKeys(ctx, target.value, () => true);
  if (!found) {
    return false;
  }
  const { object, sets } = found.use;
  const wasRead =
    pass.seen.has(object) ||
    [...pass.trace.keyed.values()].some(
      use => use.object === object && use.reads?.has(key)
    );
  const held = isTable(object)
    ? union(copied(pass, value), elementsOf(ctx, value, 1))
    : value;
  const set = entry(sets, key, () => ({
    isSure: pass.finishes,
    replaces: pass.finishes && !wasRead,
    held
  }));
  set.held = union(set.held, held);
  pass.grow(object.contents, held);
  return true;
}

/** Call it once the cell is followed, since anything in it may have used the objects in other ways too. */
export function settleKeys(pass: Pass): void {
  const { keyed, writes, hasMerged, neededByAll } = pass.trace;
  if (keyed.size === 0) {
    return;
  }
  // What one key gives is not kept apart from what the others give, so a change to it may be to any.
  const changesObjects = [...writes.keys()].some(
    key => typeof key !== 'string'
  );
  for (const [variable, use] of keyed) {
    if (writes.has(use.object) || hasMerged || neededByAll) {
      keyed.delete(variable);
      if (use.sets.size > 0) {
        pass.change(use.object);
      }
    } else if (pass.seen.has(use.object) || changesObjects) {
      use.reads = null;
    }
  }
}
