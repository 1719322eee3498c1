// The state of a path now. python/nbwarden/relay/tracing/paths.py uses the same words.
import * as fs from 'node:fs';
import { digestOf, type FileDigests } from './digests';
import type { Places } from './places';

/** A path that a run depended on. */
export interface Input {
  /**
   * How much of it counts: what it is, a file's contents, a folder's entries,
   * the modules among them, or the settings in a folder that need not exist.
   */
  readonly kind: 'outline' | 'contents' | 'entries' | 'modules' | 'settings';
  /** Portable. */
  readonly path: string;
  /** For `modules`, unless all count. */
  readonly names?: readonly string[];
  /** It is code that may read a variable unseen. */
  readonly isOpaque?: true;
  readonly state: string;
}

export type InputName = Omit<Input, 'state'>;

/** Installers write the paths of the project and the environment into these. */
const HOLDS_PATHS = /(\/pyvenv\.cfg|\.pth|\/__editable__[^/]*\.py)$/;
const LONGEST_WITH_PATHS = 2 ** 16;
const MODULE_FILE = /\.(pyc?|so)@?$/;
const PACKAGE_RECORD = /\.((dist|egg)-info|egg|egg-link|pth)[/@]?$/i;

export function look(file: string): {
  outline: string;
  stats?: fs.BigIntStats;
} {
  let link = '';
  try {
    let stats = fs.lstatSync(file, { bigint: true });
    if (stats.isSymbolicLink()) {
      link = ` -> ${fs.readlinkSync(file)}`;
      stats = fs.statSync(file, { bigint: true });
    }
    const access = (Number(stats.mode) & 0o7777).toString(8);
    const other = stats.isDirectory() ? `folder ${access}` : 'special';
    const outline = stats.isFile() ? `file ${access} ${stats.size}` : other;
    return { outline: outline + link, stats };
  } catch (error) {
    return { outline: (error as NodeJS.ErrnoException).code + link };
  }
}

export function entriesOf(folder: string): string[] {
  return fs.readdirSync(folder, { withFileTypes: true }).map(entry => {
    const mark = entry.isSymbolicLink() ? '@' : entry.isDirectory() ? '/' : '';
    return entry.name + mark;
  });
}

function mayBeImported(entry: string, names?: readonly string[]): boolean {
  const [stem] = entry.split(/[./]|@$/);
  const isModule = MODULE_FILE.test(entry) || /^[^.]+[/@]$/.test(entry);
  return (
    PACKAGE_RECORD.test(entry) || (isModule && (names?.includes(stem) ?? true))
  );
}

export function digestOfEntries(
  { kind, names }: InputName,
  entries: readonly string[]
): string {
  const counts = (entry: string): boolean =>
    entry !== '__pycache__/' &&
    (kind !== 'modules' || mayBeImported(entry, names)) &&
    (kind !== 'settings' || entry !== 'README');
  return digestOf(entries.filter(counts).sort().join('\0'));
}

export async function stateOf(
  subject: InputName,
  places: Places,
  digests: FileDigests
): Promise<string> {
  const file = places.actualPath(subject.path);
  const { outline, stats } = look(file);
  const portable = places.portable(outline);
  if (subject.kind === 'settings') {
    return digestOfEntries(subject, stats ? entriesOf(file) : []);
  }
  if (subject.kind === 'contents' && stats?.isFile()) {
    if (HOLDS_PATHS.test(file) && stats.size < LONGEST_WITH_PATHS) {
      const text = places.portable(fs.readFileSync(file, 'latin1'));
      return `file ${digestOf(text)}`;
    }
    return `${portable} ${await digests.of(file, stats)}`;
  }
  const isListed = subject.kind === 'entries' || subject.kind === 'modules';
  return isListed && stats?.isDirectory()
    ? `${portable} ${digestOfEntries(subject, entriesOf(file))}`
    : portable;
}
