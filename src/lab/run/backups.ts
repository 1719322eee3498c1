// Where copies of a notebook are kept: on the server's disk, or else in this browser.
import { PathExt } from '@jupyterlab/coreutils';
import type { WardenServer } from '../safety/server';

/** One copy of a notebook. */
export interface Backup {
  /** `NAME.DATE.ipynb` */
  readonly name: string;
  /** Removes the notebook's oldest copies, so that five stay. */
  keep(): Promise<unknown>;
  remove(): Promise<unknown>;
}

const BACKUPS_KEPT = 5;
const DATABASE = 'nbwarden-backups';
const TABLE = 'notebooks';

/** Local storage is too small for outputs, so the browser's copies are in IndexedDB. */
function inBrowser<T>(
  work: (table: IDBObjectStore) => IDBRequest<T>
): Promise<T> {
  return new Promise<IDBDatabase>((resolve, reject) => {
    const opening = indexedDB.open(DATABASE);
    opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  }).then(
    database =>
      new Promise((resolve, reject) => {
        const transaction = database.transaction(TABLE, 'readwrite');
        const request = work(transaction.objectStore(TABLE));
        transaction.oncomplete = () => resolve(request.result);
        transaction.onabort = () => reject(transaction.error);
        // It closes once the transaction is over.
        database.close();
      })
  );
}

const beside = (notebook: string, name: string): string =>
  notebook.slice(0, -PathExt.basename(notebook).length) + name;

async function writeOnServer(
  server: WardenServer,
  notebook: string,
  body: string
): Promise<Backup> {
  const { name } = await server.request<{ name: string }>('backup', notebook, {
    method: 'POST',
    body
  });
  const send = (method: string) => () =>
    server.request('backup', beside(notebook, name), { method });
  return { name, keep: send('PUT'), remove: send('DELETE') };
}

async function writeInBrowser(
  server: WardenServer,
  notebook: string,
  text: string
): Promise<Backup> {
  const stem = PathExt.basename(notebook, '.ipynb');
  const date = new Date().toISOString().replaceAll(':', '-');
  const name = `${stem}.${date}.ipynb`;
  const key = [server.fullPath(beside(notebook, stem)), date];
  await inBrowser(table => table.put(text, key));
  const remove = (key: IDBValidKey): Promise<unknown> =>
    inBrowser(table => table.delete(key));
  return {
    name,
    remove: () => remove(key),
    async keep() {
      const upToThis = IDBKeyRange.bound([key[0], ''], key);
      const keys = await inBrowser(table => table.getAllKeys(upToThis));
      await Promise.all(keys.slice(0, -BACKUPS_KEPT).map(remove));
    }
  };
}

/** By name alone, since the notebook may have moved to another folder. */
async function readInBrowser(name: string): Promise<string | undefined> {
  const keys = (await inBrowser(table => table.getAllKeys())) as string[][];
  const key = keys.find(
    ([path, date]) => `${PathExt.basename(path)}.${date}.ipynb` === name
  );
  return key && inBrowser<string | undefined>(table => table.get(key));
}

/** The browser takes the copy if the server has no extension, or cannot write there. */
export function writeBackup(
  server: WardenServer,
  notebook: string,
  text: string
): Promise<Backup> {
  return writeOnServer(server, notebook, text).catch(() =>
    writeInBrowser(server, notebook, text)
  );
}

/** Undefined if neither the server nor this browser has that copy. */
export function readBackup(
  server: WardenServer,
  notebook: string,
  name: string
): Promise<string | undefined> {
  return server
    .request<{ text: string }>('backup', beside(notebook, name))
    .then(
      ({ text }) => text,
      () => readInBrowser(name)
    );
}
