import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import {
  discover,
  IGNORE_FILE,
  parseIgnore,
  type Discovery,
  type FolderEntry,
  type Ignores
} from '../../core/verify/ignore';
import { absolute, pathBelow, readText, reasonOf, shown } from '../files';

export interface DiscoveryFlags {
  readonly ignoreFile?: string;
  /** Applies the rules to notebooks that are named, too. */
  readonly forceIgnore?: boolean;
}

function readRules(file: string | undefined): Ignores {
  const text = readText(absolute(file ?? IGNORE_FILE));
  if (text === null && file !== undefined) {
    throw new InputError(`The ignore file ${file} does not exist.`);
  }
  return parseIgnore(text ?? '');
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

function isFolder(file: string): boolean {
  try {
    return fs.statSync(file).isDirectory();
  } catch (error) {
    throw new InputError(`Cannot verify ${shown(file)}: ${reasonOf(error)}.`);
  }
}

/** The notebooks at and below these paths, each once, as paths to show. */
export async function findNotebooks(
  paths: readonly string[],
  { ignoreFile, forceIgnore }: DiscoveryFlags
): Promise<Discovery> {
  const ignores = readRules(ignoreFile);
  const found = new Set<string>();
  const ignored = new Set<string>();
  const targets = paths.map(absolute);
  for (const target of targets) {
    if (isFolder(target)) {
      const inside = await discover(
        folder => listFolder(path.join(target, folder)),
        ignores
      );
      const place = (file: string): string => shown(path.join(target, file));
      inside.found.forEach(file => found.add(place(file)));
      inside.ignored.forEach(file => ignored.add(place(file)));
    } else {
      const below = pathBelow(process.cwd(), target) ?? path.basename(target);
      (forceIgnore && ignores(below) ? ignored : found).add(shown(target));
    }
  }
  if (!found.size && targets.some(isFolder)) {
    const where = targets
      .map(target => (target === process.cwd() ? 'this folder' : shown(target)))
      .join(', ');
    const but = ignored.size ? `, apart from ${ignored.size} ignored` : '';
    throw new InputError(`There is no notebook in ${where}${but}.`);
  }
  return {
    found: [...found].sort(),
    ignored: [...ignored].filter(file => !found.has(file)).sort()
  };
}
