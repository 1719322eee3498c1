// This machine's paths as a kernel on a server must be given them. The working directory stands for the server's root.
import * as path from 'node:path';
import { pathBelow, withSlashes } from '../system/files';
import type { FreshKernel } from './kernels';

/** A folder's path on the server; null if it lies outside the working directory. */
export function serverFolder(folder: string): string | null {
  return pathBelow(process.cwd(), folder);
}

/** For a kernel in `folder` on the server, in the project that has `root` here. */
export function serverPaths(
  folder: string,
  root: string
): Pick<FreshKernel, 'places' | 'policyPath'> {
  const way = (start: string, end: string): string =>
    withSlashes(path.relative(start || '.', end || '.')) || '.';
  const rootThere = (folder && serverFolder(root)) ?? '';
  return {
    places: { root: way(folder, rootThere), folder: '.' },
    policyPath: given => (/^[/~]/.test(given) ? given : way(rootThere, given))
  };
}
