// Chooses what to offer for an effect that lacks a right, narrowest first. Each host words it.
import {
  exactPath,
  liesIn,
  segments,
  withinRoot,
  withoutContents
} from './paths';
import type { Block, Places, Right } from './policy';
import { rightOfBlock, touchesFiles } from './rights';

/** An entry for a policy list. Paths count from the project root. */
export interface Allowance {
  readonly list: 'ok_writes' | 'ok_dests' | 'ok_hosts';
  readonly value: string;
}

/** Whether a folder holds far more than a person means: the disk, a home, or what the project lies in. */
function isVast(folder: string, places: Places): boolean {
  const path = segments(places.folder, folder);
  return (
    withinRoot(folder, places) === null &&
    (path[0] !== '/' ||
      path.length < 3 ||
      /^\/\/([a-z]:\/)?(home|users)\/[^/]+$/i.test(path.join('/')) ||
      liesIn(segments(places.root, '.'), path))
  );
}

function fromRoot(pattern: string, places: Places): string {
  const [start, ...parts] = segments(places.folder, pattern);
  const isSpelledWhole = start === '.' || /^(~|[a-z]:)/i.test(parts[0]);
  return (
    withinRoot(pattern, places) ??
    `${isSpelledWhole ? '' : '/'}${parts.join('/')}`
  );
}

const folderOf = (pattern: string): string =>
  pattern.replace(/[/\\]?[^/\\]*$/, '') || (pattern[0] === '/' ? '/' : '.');

/**
 * The policy entries that would cover a right, narrowest first. None names a
 * program or an unknown target: only an approval of the cell is as narrow as those.
 */
export function allowancesFor(
  { effect, target }: Right,
  places: Places
): Allowance[] {
  if (target === null || effect === 'process') {
    return [];
  }
  if (!touchesFiles(effect)) {
    return [{ list: 'ok_hosts', value: target }];
  }
  const list = effect === 'write' ? 'ok_writes' : 'ok_dests';
  const entry = withoutContents(target);
  const folder = folderOf(entry);
  // The notebook's own folder holds other notebooks and their data.
  const isApart =
    entry === target &&
    exactPath(folder) !== null &&
    !isVast(folder, places) &&
    !liesIn(segments(places.folder, '.'), segments(places.folder, folder));
  return [entry, ...(isApart ? [folder] : [])].map(pattern => ({
    list,
    value: fromRoot(pattern, places)
  }));
}

const MOST_OFFERS = 4;

/** The entries for several rights, each once and the narrowest first. Of many files, only their folders. */
export function allowancesToOffer(
  rights: readonly Right[],
  places: Places
): Allowance[] {
  const offers = rights.map(right => allowancesFor(right, places));
  const distinct = (all: Allowance[]): Allowance[] => [
    ...new Map(all.map(each => [each.list + each.value, each])).values()
  ];
  const folders = offers.flatMap(each => each.slice(1));
  const all = distinct([
    ...offers.flatMap(each => each.slice(0, 1)),
    ...folders
  ]);
  return all.length > MOST_OFFERS
    ? distinct(offers.flatMap(each => each.slice(-1)))
    : all;
}

/** How far a person allows an effect that is asked about while its cell waits. */
export type Reach = 'once' | 'lasting';

/** `once` is the target alone. `lasting` is stored with the cell, and for a file takes in those beside it. */
export function rightsToOffer(
  block: Block,
  places: Places
): Record<Reach, Right> {
  const once = rightOfBlock(block, places);
  const { effect, target } = once;
  if (target === null || !touchesFiles(effect)) {
    return { once, lasting: once };
  }
  const folder = folderOf(withoutContents(target));
  const beside = `${folder}/*`.replace(/^\.\//, '');
  return {
    once,
    lasting: isVast(folder, places) ? once : { effect, target: beside }
  };
}

/** A right's target, taken apart for a host to word. */
export type Extent =
  | { readonly kind: 'unknown' }
  /** A path, host or program; a path with all that is inside it; the entries of a folder; a glob. */
  | {
      readonly kind: 'exact' | 'tree' | 'folder' | 'glob';
      readonly name: string;
    };

export function extentOf({ effect, target }: Right): Extent {
  if (target === null) {
    return { kind: 'unknown' };
  }
  const readings = [
    ['exact', touchesFiles(effect) ? exactPath(target) : target],
    ['tree', exactPath(withoutContents(target))],
    ['folder', /(^|\/)\*$/.test(target) ? exactPath(folderOf(target)) : null]
  ] as const;
  const [kind, name] = readings.find(([, name]) => name !== null) ?? [
    'glob',
    target
  ];
  return { kind, name: name! };
}
