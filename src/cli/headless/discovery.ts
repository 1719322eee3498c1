// Finds the notebooks that paths on the command line stand for.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import {
  discover,
  sortOut,
  type Discovery,
  type FolderEntry
} from '../../core/verify/discovery';
import {
  compile,
  IGNORE_FILE,
  parseIgnore,
  type IgnoreRule,
  type Ignores
} from '../../core/verify/ignore';
import {
  absolute,
  pathBelow,
  readText,
  reasonOf,
  shown
} from '../system/files';
import { isTextNotebook, oncePerPair } from '../notebook/pairs';
import { ignoredLines } from '../terminal/ignored';

export class NoNotebookError extends InputError {}

export interface DiscoveryFlags {
  readonly ignoreFile?: string;
  /** Applies the rules to notebooks that are named, too. */
  readonly forceIgnore?: boolean;
  /** Patterns for the text notebooks to find in folders. */
  readonly include?: readonly string[];
}

function nearestIgnoreFile(folder: string): string | null {
  const file = path.join(folder, IGNORE_FILE);
  const parent = path.dirname(folder);
  if (fs.existsSync(file)) {
    return file;
  }
  return parent === folder ? null : nearestIgnoreFile(parent);
}

function rulesFor(scanned: string, named: string | undefined): Ignores {
  const file = named ? absolute(named) : nearestIgnoreFile(scanned);
  if (file === null) {
    return parseIgnore(null);
  }
  const text = readText(file);
  if (text === null) {
    throw new InputError(`The ignore file ${shown(file)} does not exist.`);
  }
  const wayDown = pathBelow(path.dirname(file), scanned) ?? '';
  return parseIgnore({ name: shown(file), text, wayDown });
}

/** A link to a folder is not followed: it may lead out of the project, or in a circle. */
export async function listFolder(folder: string): Promise<FolderEntry[]> {
  try {
    return fs
      .readdirSync(folder, { withFileTypes: true })
      .map(entry => ({ name: entry.name, isFolder: entry.isDirectory() }));
  } catch (error) {
    throw new Error(reasonOf(error));
  }
}

/** Throws `InputError` for a path that is not there. */
function isFolder(file: string): boolean {
  try {
    return fs.statSync(file).isDirectory();
  } catch (error) {
    throw new InputError(`Cannot read ${shown(file)}: ${reasonOf(error)}.`);
  }
}

/** As in an ignore file, and a pattern's path may also count from the working directory. */
function includesIn(
  scanned: string,
  patterns: readonly string[]
): (below: string) => boolean {
  const wayDown = pathBelow(process.cwd(), scanned) ?? '';
  // A star crosses folders already, and `**/` also stands for none.
  const tests = patterns.map(each =>
    compile(each.replaceAll('**/', '*'), wayDown)
  );
  return below =>
    tests.some(matches => matches(below.normalize('NFC'))) &&
    isTextNotebook(path.join(scanned, below));
}

/** Each notebook at or below one path, with the rule that leaves it out. */
async function notebooksAt(
  target: string,
  { ignoreFile, forceIgnore, include = [] }: DiscoveryFlags
): Promise<[string, IgnoreRule | null][]> {
  if (isFolder(target)) {
    const { found, ignored } = await discover(
      folder => listFolder(path.join(target, folder)),
      rulesFor(target, ignoreFile),
      includesIn(target, include)
    );
    return [...found.map(path => ({ path, rule: null })), ...ignored].map(
      each => [shown(path.join(target, each.path)), each.rule]
    );
  }
  if (!forceIgnore) {
    return [[shown(target), null]];
  }
  const isHere = pathBelow(process.cwd(), target) !== null;
  const scanned = isHere ? process.cwd() : path.dirname(target);
  const rule = rulesFor(scanned, ignoreFile)(pathBelow(scanned, target)!);
  return [[shown(target), rule]];
}

/** The notebooks at and below these paths, each once, as paths to show. */
export async function findNotebooks(
  paths: readonly string[],
  flags: DiscoveryFlags
): Promise<Discovery> {
  const rules = new Map<string, IgnoreRule | null>();
  const targets = paths.map(absolute);
  for (const target of targets) {
    for (const [file, rule] of await notebooksAt(target, flags)) {
      rules.set(file, rules.get(file) === null ? null : rule);
    }
  }
  const { found, ignored } = sortOut(rules.keys(), file => rules.get(file)!);
  if (!found.length && targets.some(isFolder)) {
    const where = targets
      .map(target => (target === process.cwd() ? 'this folder' : shown(target)))
      .join(', ');
    const but = ignored.length ? `, apart from ${ignored.length} ignored` : '';
    throw new NoNotebookError(
      [
        `There is no notebook in ${where}${but}.`,
        ...ignoredLines(ignored)
      ].join('\n')
    );
  }
  return { found: oncePerPair(found), ignored };
}
