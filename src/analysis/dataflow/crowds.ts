import { reachable } from './reach';
import type { Run } from './run';
import {
  gather,
  type Heap,
  isHeap,
  sortOf,
  type Thing,
  type Value
} from './things';

/** Only these can be merged: the others carry the notebook's code. */
const KINDS = [
  'container',
  'data',
  'object',
  'random',
  'figure',
  'model',
  'borrowed',
  'elements'
];
/** After a costly cell, this many objects behind one variable are a crowd. */
const SMALL_CROWD = 8;

/**
 * Merges the objects of each crowd by kind, which keeps the cost of a variable
 * bounded however many cells add to it. The cell becomes the last to change them.
 */
export function mergeCrowds(run: Run): void {
  const { written, writes } = run.trace;
  const crowds: Value[] = [...run.crowds];
  if (run.isCostly) {
    const values = [...run.assigned.values()].map(({ value }) => value);
    crowds.push(
      ...values
        .map(value => reachable(run, value))
        .filter(all => all.length > SMALL_CROWD)
    );
  }
  const now = (thing: Thing): Thing => {
    const into = isHeap(thing) && (written.get(thing) as Value | undefined);
    return into ? now(into[0]) : thing;
  };
  const contentsOf = ({ contents }: Heap) =>
    (written.get(contents) as Value | undefined) ?? run.get(contents);
  for (const crowd of crowds) {
    for (const kind of KINDS) {
      const members = [
        ...new Set(crowd.filter(thing => sortOf(thing) === kind).map(now))
      ] as Heap[];
      if (members.length > 1) {
        // Merging into the oldest keeps the way to it short.
        const into = members.reduce((a, b) => (b.era < a.era ? b : a));
        members
          .filter(thing => thing !== into)
          .forEach(thing => written.set(thing, [into]));
        written.set(
          into.contents,
          gather(members, thing => contentsOf(thing).map(now))
        );
        writes.set(into, 'replaces');
      }
    }
  }
}
