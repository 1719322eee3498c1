// The files around a notebook, as its kernel would find them: on this disk, or on the server.
import { readdir, readFile, stat } from 'node:fs/promises';
import * as path from 'node:path';
import {
  MOST_MODULE_SOURCE,
  type ProjectFiles
} from '../../core/facts/modules';
import { filesOnServer } from '../../core/facts/projectFiles';
import { serverFolder, serverPaths } from '../kernels/serverPaths';
import { withSlashes } from '../system/files';

/** `folder`, in which the kernel starts, and `root` are absolute paths on this machine. */
export function projectFiles(
  folder: string,
  root: string,
  server?: string
): ProjectFiles {
  return server === undefined
    ? onDisk(folder, root)
    : onServer(folder, root, server);
}

function onDisk(folder: string, root: string): ProjectFiles {
  const read = async (file: string): Promise<string | null> => {
    const found = await stat(file);
    // A pipe would never end.
    return found.isFile() && found.size <= 20 * MOST_MODULE_SOURCE
      ? readFile(file, 'utf8')
      : null;
  };
  return {
    root: withSlashes(path.relative(folder, root)) || '.',
    list: name => readdir(path.resolve(folder, name)).catch(() => []),
    read: name => read(path.resolve(folder, name)).catch(() => null)
  };
}

function onServer(folder: string, root: string, address: string): ProjectFiles {
  const there = serverFolder(folder) ?? '';
  return filesOnServer(
    async (name, type) => {
      const { ServerApi } = await import('../kernels/serverApi');
      const route = name.split('/').map(encodeURIComponent).join('/');
      const format = type === 'file' ? '&format=text' : '';
      return new ServerApi(address).call(
        'GET',
        `contents/${route}?type=${type}${format}`
      );
    },
    there,
    serverPaths(there, root).places.root
  );
}
