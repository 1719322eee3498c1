// Chooses what to offer for an effect that lacks a right, narrowest first. Each host words it.
import {
  exactPath,
  liesIn,
  segments,
  withinRoot,
  withoutContents
} from './paths';
import { mergePolicies, type Block, type Places, type Right } from './policy';
import {
  covers,
  placed,
  policyRights,
  rightOfBlock,
  touchesFiles
} from './rights';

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

/** Whether a folder may be offered whole. The notebook's own holds other notebooks and their data. */
const isApart = (folder: string, places: Places): boolean =>
  exactPath(folder) !== null &&
  !isVast(folder, places) &&
  !liesIn(segments(places.folder, '.'), segments(places.folder, folder));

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
  const hasFolder = entry === target && isApart(folder, places);
  return [entry, ...(hasFolder ? [folder] : [])].map(pattern => ({
    list,
    value: fromRoot(pattern, places)
  }));
}

export function isAllowedBy(
  right: Right,
  allowances: readonly Allowance[],
  places: Places
): boolean {
  const listed = (name: Allowance['list']): string[] =>
    allowances.flatMap(({ list, value }) => (list === name ? value : []));
  const policy = {
    ...mergePolicies(),
    okWrites: listed('ok_writes'),
    okDests: listed('ok_dests'),
    okHosts: listed('ok_hosts')
  };
  return policyRights(policy, null, places).some(each =>
    covers(each, placed(right, places))
  );
}

/** What is offered for an effect that is asked about while its cell waits. */
export interface Offers {
  /** The target alone. */
  readonly exact: Right;
  /** For a cell that goes on to more files like this one. */
  readonly wider: Right | null;
}

/** `once` lasts until the cell ends. The other two are stored with the cell. */
export type Reach = 'once' | keyof Offers;

export function rightsToOffer(block: Block, places: Places): Offers {
  const exact = rightOfBlock(block, places);
  const { effect, target } = exact;
  const isFile =
    touchesFiles(effect) && target !== null && exactPath(target) !== null;
  const like = isFile && filesLike(target, effect === 'write', places);
  return { exact, wider: like ? { effect, target: like } : null };
}

/** Names that differ in a number or date; else the folder's files; else, to write, those of the same kind. */
function filesLike(
  file: string,
  writes: boolean,
  places: Places
): string | null {
  const [, start, stem, extension = ''] =
    /^(.*[/\\])?(.+?)(\.[a-z]\w*)?$/is.exec(file) ?? [];
  const numbered = stem?.replace(/\d+(?:[-_:.T]\d+)*/g, '*');
  const folder = folderOf(file);
  if (numbered !== stem && /\p{L}/u.test(numbered)) {
    return `${start ?? ''}${numbered}${extension}`;
  }
  if (isApart(folder, places)) {
    return `${folder}/*`;
  }
  return writes && extension && !isVast(folder, places)
    ? `${start ?? ''}*${extension}`
    : null;
}

export const rightOfAnswer = ({ exact, wider }: Offers, reach: Reach): Right =>
  (reach === 'wider' && wider) || exact;

/** A right's target, taken apart for a host to word. */
export type Extent =
  | { readonly kind: 'unknown' }
  /** A path, host or program; a path with all that is inside it; the entries of a folder; a glob; a whole shell line. */
  | {
      readonly kind: 'exact' | 'tree' | 'folder' | 'glob' | 'line';
      readonly name: string;
    };

export function extentOf({ effect, target }: Right): Extent {
  if (target === null) {
    return { kind: 'unknown' };
  }
  if (effect === 'process' && target.startsWith('!')) {
    return { kind: 'line', name: target.slice(1) };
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
