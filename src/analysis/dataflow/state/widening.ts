/** Widening: merges objects when one variable leads to too many of them. */
import { moduleStates } from './heap';
import type { Pass } from './pass';
import { reachable } from './reach';
import {
  type AbstractObject,
  categoryOf,
  gather,
  type HeapObject,
  isHeapObject,
  isTable,
  type Value
} from './values';

/** Only these can be merged: the others carry the notebook's code. */
const KINDS = [
  'container',
  'non-list',
  'data',
  'table',
  'object',
  'random',
  'figure',
  'model',
  'borrowed',
  'elements'
];
/** After a costly cell, this many objects behind one variable are merged. */
const WIDEN_IF_COSTLY_ABOVE = 8;

/**
 * Merges the objects of each group by kind, which keeps the cost of a variable
 * bounded however many cells add to it. The cell becomes the last to change them.
 */
export function widen(pass: Pass): void {
  const { written, writes } = pass.trace;
  const toWiden: Value[] = [...pass.toWiden];
  if (pass.isCostly) {
    const values = [...pass.assigned.values()].map(({ value }) => value);
    toWiden.push(
      ...values
        .map(value => reachable(pass, value))
        .filter(all => all.length > WIDEN_IF_COSTLY_ABOVE)
    );
  }
  const now = (obj: AbstractObject): AbstractObject => {
    const into = isHeapObject(obj) && (written.get(obj) as Value | undefined);
    return into ? now(into[0]) : obj;
  };
  const contentsOf = ({ contents }: HeapObject) =>
    (written.get(contents) as Value | undefined) ?? pass.get(contents);
  for (const group of toWiden) {
    for (const kind of KINDS) {
      const members = [
        ...new Set(
          group
            .filter(obj => (isTable(obj) ? 'table' : categoryOf(obj)) === kind)
            .map(now)
        )
      ].filter(
        (obj): obj is HeapObject => !moduleStates.has(obj as HeapObject)
      );
      if (members.length > 1) {
        // Merging into the oldest keeps the way to it short.
        const into = members.reduce((a, b) => (b.passId < a.passId ? b : a));
        members
          .filter(obj => obj !== into)
          .forEach(obj => written.set(obj, [into]));
        written.set(
          into.contents,
          gather(members, obj => contentsOf(obj).map(now))
        );
        writes.set(into, 'replaces');
        pass.trace.hasMerged = true;
      }
    }
  }
}
