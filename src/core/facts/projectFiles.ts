/** Reads the files around a notebook through a Jupyter Server's Contents API. */
import { asObject } from '../util/json';
import type { ProjectFiles } from './modules';

/** Gives the model of a path from the server's root, or rejects. */
export type GetContents = (
  path: string,
  type: 'directory' | 'file'
) => Promise<unknown>;

/** From the server's root; null for a path that leads out of it. */
function pathFrom(folder: string, path: string): string | null {
  const parts: string[] = [];
  for (const part of `${folder}/${path}`.split('/')) {
    if (part === '..' && parts.pop() === undefined) {
      return null;
    }
    if (part !== '..' && part !== '.' && part !== '') {
      parts.push(part);
    }
  }
  return /^(?:[/~]|[a-z]:)/i.test(path) ? null : parts.join('/');
}

/** `folder` is the notebook's, from the server's root, and `root` the project's, from that folder. */
export function filesOnServer(
  get: GetContents,
  folder: string,
  root: string
): ProjectFiles {
  const content = async (path: string, type: 'directory' | 'file') => {
    const there = pathFrom(folder, path);
    return there === null
      ? null
      : asObject(await get(there, type).catch(() => null)).content;
  };
  return {
    root,
    async list(path) {
      const entries = await content(path, 'directory');
      return Array.isArray(entries)
        ? entries.map(one => String(asObject(one).name))
        : [];
    },
    async read(path) {
      const text = await content(path, 'file');
      return typeof text === 'string' ? text : null;
    }
  };
}
