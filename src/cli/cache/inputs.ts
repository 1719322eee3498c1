// From what a kernel touched to the paths that its verdict depends on.
import { homedir } from 'node:os';
import * as path from 'node:path';
import type { Observation } from '../kernels/systemCalls';
import { stampOf, type FileDigests } from './digests';
import { isInstalled, isWithin, type Places } from './places';
import {
  digestOfEntries,
  entriesOf,
  look,
  stateOf,
  type Input,
  type InputName
} from './states';

/** What IPython and matplotlib make in their folders if it is not there. Settings are not among it. */
const MADE_BY_IPYTHON =
  /^(\/(nb)?extensions|\/profile_default(\/(db|log|pid|security|startup(\/README)?|history\.sqlite.*))?)?$/;
const MADE_BY_MATPLOTLIB = /^(\/fontlist-[^/]*)?$/;

function libraryFolders(): [string, RegExp][] {
  const { IPYTHONDIR, MPLCONFIGDIR, XDG_CACHE_HOME, XDG_CONFIG_HOME } =
    process.env;
  const home = (name: string): string => path.join(homedir(), name);
  const matplotlib = [
    XDG_CACHE_HOME || home('.cache'),
    XDG_CONFIG_HOME || home('.config')
  ].map(folder => MPLCONFIGDIR || path.join(folder, 'matplotlib'));
  return [
    [path.resolve(IPYTHONDIR || home('.ipython')), MADE_BY_IPYTHON],
    ...matplotlib.map((folder): [string, RegExp] => [
      path.resolve(folder),
      MADE_BY_MATPLOTLIB
    ])
  ];
}

function isOpaque({ path: file, early }: Observation): boolean {
  return (
    /\.so(\.|$)/.test(file) ||
    (early ?? (file.endsWith('.py') && !isInstalled(file)))
  );
}

/** Null for a path that is no input. */
function subjectOf(
  seen: Observation,
  places: Places,
  folders: readonly [string, RegExp][]
): InputName | null {
  const path = places.portablePath(seen.path);
  const isMadeByLibrary = folders.some(
    ([folder, made]) =>
      isWithin(seen.path, folder) && made.test(seen.path.slice(folder.length))
  );
  if (isMadeByLibrary) {
    const holdsSettings = seen.entries || seen.path.endsWith('/startup');
    return holdsSettings ? { kind: 'settings', path } : null;
  }
  if (seen.stamp) {
    return {
      kind: 'contents',
      path,
      ...(isOpaque(seen) && { isOpaque: true })
    };
  }
  if (seen.listed) {
    return { kind: 'entries', path };
  }
  if (seen.entries) {
    const names = isInstalled(seen.path) ? null : seen.modules;
    return { kind: 'modules', path, ...(names && { names }) };
  }
  const isOnTheWay =
    places.liesAbove(seen.path) ||
    folders.some(([folder]) => isWithin(folder, seen.path));
  return isOnTheWay ? null : { kind: 'outline', path };
}

/** Whether the path is as the kernel first found it. */
async function isUnchanged(
  seen: Observation,
  subject: InputName,
  digests: FileDigests
): Promise<boolean> {
  const { outline, stats } = look(seen.path);
  const hasEntries = (entries: readonly string[]): boolean =>
    digestOfEntries(subject, entries) ===
    digestOfEntries(subject, stats ? entriesOf(seen.path) : []);
  if (subject.kind === 'settings') {
    return hasEntries(seen.entries ?? []);
  }
  if (outline !== seen.outline) {
    return false;
  }
  if (seen.digest) {
    return seen.digest === (await digests.of(seen.path, stats!));
  }
  if (seen.stamp) {
    return seen.stamp === stampOf(stats!);
  }
  return !seen.entries || hasEntries(seen.entries);
}

/** In groups, of which notebooks share the first two: the kernel's own, installed ones, and the rest. */
export type InputGroups = [Input[], Input[], Input[]];

/**
 * A run that leaves a path other than it found it says nothing of the next run,
 * which starts from there. So the result is then that path.
 */
export async function inputsOf(
  observations: readonly Observation[],
  places: Places,
  digests: FileDigests
): Promise<InputGroups | { changed: string }> {
  const folders = libraryFolders();
  const groups: InputGroups = [[], [], []];
  const sorted = [...observations].sort((a, b) => (a.path < b.path ? -1 : 1));
  for (const seen of sorted) {
    const subject = subjectOf(seen, places, folders);
    if (!subject) {
      continue;
    }
    // In this order, a change while the state is taken does not go unnoticed.
    const state = await stateOf(subject, places, digests);
    if (!(await isUnchanged(seen, subject, digests))) {
      return { changed: seen.path };
    }
    const isOwn = subject.names || isWithin(seen.path, places.root);
    const group = isInstalled(seen.path) ? 1 : 2;
    const isKernels = seen.early && (group === 1 || !isOwn);
    groups[isKernels ? 0 : group].push({ ...subject, state });
  }
  return groups;
}
