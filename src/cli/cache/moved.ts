// What else must hold for a pass when its project or environment lies elsewhere now.
import * as path from 'node:path';
import { shown } from '../system/files';
import { wordsIn, type FileDigests } from './digests';
import { escapeRegExp, isInstalled, isWithin, ROOT } from './places';
import { stateOf, type Input } from './states';
import type { Pass } from './store';
import type { Surroundings } from './variables';

/** Around a folder's name where it is part of a path, as in `~/sales/a.csv` or `home / 'sales'`. */
const AS_PART_OF_A_PATH: [string, string] = [`[/'"]`, `(?:[/'"\\r\\n]|$)`];

/**
 * A trace does not show how a path was arrived at. One in the project may be
 * spelled out, and stay behind; one beside it may be relative, and move along.
 * Resolves to the reason to run, if there is one.
 */
export async function doubtAfterMove(
  pass: Pass,
  inputs: readonly Input[],
  { code, places }: Surroundings,
  digests: FileDigests
): Promise<string | null> {
  const hasMoved = pass.root !== places.root;
  const oldNames = [
    hasMoved && path.basename(pass.root),
    pass.environment !== places.environment && pass.environment?.slice(1)
  ].filter((name): name is string => Boolean(name));
  const [before, after] = AS_PART_OF_A_PATH;
  const isNamed = (name: string): boolean =>
    new RegExp(before + escapeRegExp(name) + after).test(code);
  if (oldNames.some(isNamed)) {
    return 'the project or its environment has moved, and the notebook may name the old place';
  }
  const top = `/${pass.root.split('/')[1]}`;
  for (const input of inputs) {
    const file = places.actualPath(input.path);
    if (isInstalled(file)) {
      continue;
    }
    if (
      input.kind === 'contents' &&
      isWithin(input.path, ROOT) &&
      !file.endsWith('/pyvenv.cfg') &&
      (await wordsIn(file, oldNames, AS_PART_OF_A_PATH)).length
    ) {
      return `the project or its environment has moved, and ${shown(file)} may name the old place`;
    }
    if (hasMoved && isWithin(input.path, top)) {
      const along = path.resolve(places.root, path.relative(pass.root, file));
      const state = await stateOf({ ...input, path: along }, places, digests);
      if (state !== input.state) {
        return `the project has moved, and ${along} is not as ${file} was`;
      }
    }
  }
  return null;
}
