// The folder that `nbwarden mcp` serves, which is its working directory.
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import { absolute, reasonOf } from '../system/files';

/** For `--root`. Defaults, grants and every other path then count from there. */
export function enterRoot(folder: string): void {
  try {
    process.chdir(absolute(folder));
  } catch (error) {
    throw new InputError(`Cannot serve ${folder}: ${reasonOf(error)}.`);
  }
}

/** Some clients start their servers at the top of the disk, which nobody chose to share. */
export function refuseWholeDisk(): void {
  const folder = process.cwd();
  if (folder === path.parse(folder).root) {
    throw new InputError(
      `The server was started in ${folder}, so an agent could reach the whole disk. Name your project's folder with --root DIR.`
    );
  }
}
