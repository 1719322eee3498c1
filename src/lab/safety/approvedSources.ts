// The sources as they were approved, to show what has changed since.
import { CellFinder } from '../../core/notebook/identity';
import { hashText } from '../../core/util/hash';
import { asObject } from '../../core/util/json';

/** A source as it was when it was approved. */
export interface Version {
  readonly notebook: string;
  readonly kind: 'cell' | 'function';
  /** A cell's key, or a function's name. */
  readonly name: string;
  readonly source: string;
}

const STORAGE_KEY = 'nbwarden:approved-sources';
const MOST_CHARACTERS = 500_000;
const LEAST_LIKENESS = 0.5;

/*
 * These are kept only to show what changed, and approve nothing. They are in
 * the browser's storage because they would make the settings slow to load.
 */

function load(): Version[] {
  try {
    const stored: unknown[] = JSON.parse(localStorage[STORAGE_KEY] ?? '[]');
    return stored.filter(
      (each): each is Version => typeof asObject(each).source === 'string'
    );
  } catch {
    return [];
  }
}

function save(newestFirst: readonly Version[]): void {
  let size = 0;
  const kept = newestFirst.filter(
    version => (size += JSON.stringify(version).length) <= MOST_CHARACTERS
  );
  try {
    localStorage[STORAGE_KEY] = JSON.stringify(kept);
  } catch (error) {
    console.warn(error);
  }
}

export function versionsOf(notebook: string): Version[] {
  return load().filter(version => version.notebook === notebook);
}

/** Each replaces the version of the same name or source. */
export function remember(versions: readonly Version[]): void {
  if (versions.length) {
    save([...versions, ...without(versions)]);
  }
}

export function forget(version: Version): void {
  save(without([version]));
}

function without(versions: readonly Version[]): Version[] {
  const marks = ({ notebook, kind, name, source }: Version): string[] =>
    [name, source].map((mark, at) => [notebook, kind, at, mark].join('\0'));
  const replaced = new Set(versions.flatMap(marks));
  return load().filter(old => !marks(old).some(mark => replaced.has(mark)));
}

export function followRename(from: string, to: string | null): void {
  const versions = load();
  const isUnder = ({ notebook }: Version): boolean =>
    `${notebook}/`.startsWith(`${from}/`);
  if (versions.some(isUnder)) {
    save(
      versions.flatMap(version =>
        !isUnder(version)
          ? version
          : to === null
            ? []
            : { ...version, notebook: to + version.notebook.slice(from.length) }
      )
    );
  }
}

const wordsOf = (source: string): Set<string> =>
  new Set(source.match(/[\p{L}\p{N}_]+/gu));

/**
 * What a cell was when it was last approved. A file without ids has new keys
 * at each opening, so failing the key it is the likest source that has gone.
 */
export function earlierCell(
  versions: readonly Version[],
  { key, source }: { key: string; source: string },
  isInNotebook: (version: Version) => boolean
): string | null {
  const cells = versions.filter(version => version.kind === 'cell');
  const finder = new CellFinder(
    cells.map(old => ({ ...old, key: old.name, id: null }))
  );
  const [same] = finder.find([{ key, index: -1, hash: hashText(source) }]);
  if (same) {
    return same.source;
  }
  const words = wordsOf(source);
  const ranked = cells
    .filter(old => !isInNotebook(old))
    .map(old => {
      const theirs = [...wordsOf(old.source)];
      const shared = theirs.filter(word => words.has(word)).length;
      return { old, likeness: shared / (words.size + theirs.length - shared) };
    })
    .filter(({ likeness }) => likeness >= LEAST_LIKENESS)
    .sort((a, b) => b.likeness - a.likeness);
  return ranked[0]?.old.source ?? null;
}
