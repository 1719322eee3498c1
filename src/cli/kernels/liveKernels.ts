// Finds the kernels of notebooks that are open in a Jupyter server on this machine.
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject, type JsonObject } from '../../core/util/json';
import { absolute, shown } from '../system/files';
import { Refusal, ServerApi, Silence } from './serverApi';

/** The kernel of a notebook that is open on a server. */
export interface LiveKernel {
  readonly api: ServerApi;
  readonly id: string;
  readonly busy: boolean;
  /** The notebook's path on its server. */
  readonly path: string;
  /** The notebook on this machine; null if the server is elsewhere. */
  readonly file: string | null;
}

interface Server {
  readonly api: ServerApi;
  readonly root: string | null;
}

export interface Search {
  readonly kernels: readonly LiveKernel[];
  /** Running servers that did not say what they have. */
  readonly refusals: readonly string[];
}

/** A file may outlive its server, and the port be something else's by now. */
const LOCAL_SECONDS = 5;

export function runtimeFolder(): string {
  const { JUPYTER_RUNTIME_DIR, JUPYTER_DATA_DIR, XDG_DATA_HOME, APPDATA } =
    process.env;
  const usual =
    process.platform === 'darwin'
      ? path.join(homedir(), 'Library', 'Jupyter')
      : path.join(
          APPDATA || XDG_DATA_HOME || path.join(homedir(), '.local', 'share'),
          'jupyter'
        );
  return JUPYTER_RUNTIME_DIR || path.join(JUPYTER_DATA_DIR || usual, 'runtime');
}

/** Of several files that name one address, only the newest can be true. */
export function localServers(): Server[] {
  const folder = runtimeFolder();
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  const found = names
    .filter(name => /^(jp|nb)server-.*\.json$/.test(name))
    .flatMap(name => readServerFile(path.join(folder, name)) ?? [])
    .sort((a, b) => a.written - b.written);
  return [...new Map(found.map(each => [each.api.url, each])).values()];
}

/** Null for a file that is half written or gone, or names a Unix socket. */
function readServerFile(file: string): (Server & { written: number }) | null {
  try {
    const info = JSON.parse(fs.readFileSync(file, 'utf8'));
    return {
      // Never JUPYTER_TOKEN, which is meant for another server.
      api: new ServerApi(info.url, info.token ?? ''),
      root: path.resolve(info.root_dir ?? info.notebook_dir),
      written: fs.statSync(file).mtimeMs
    };
  } catch {
    return null;
  }
}

function namedServer(address: string): Server {
  const api = new ServerApi(address);
  const sameHost = (url: string): string =>
    url.replace('//localhost:', '//127.0.0.1:');
  const local = localServers().find(
    server => sameHost(server.api.url) === sameHost(api.url)
  );
  return local ?? { api, root: null };
}

async function kernelsOn(
  { api, root }: Server,
  seconds?: number
): Promise<LiveKernel[]> {
  const sessions = await api.call('GET', 'sessions', { seconds });
  return (Array.isArray(sessions) ? sessions : [])
    .map(asObject)
    .filter(session => session.type === 'notebook' && session.kernel)
    .map((session: JsonObject) => {
      const kernel = asObject(session.kernel);
      const place = String(session.path);
      return {
        api,
        id: String(kernel.id),
        busy: kernel.execution_state === 'busy',
        path: place,
        file: root === null ? null : path.join(root, place)
      };
    });
}

export function sameFile(one: string, other: string): boolean {
  const real = (file: string): string =>
    fs.existsSync(file) ? fs.realpathSync.native(file) : file;
  return real(one) === real(other);
}

/**
 * Looks on the named server, or else on all that run on this machine.
 * Throws `InputError` if a named server cannot be asked.
 */
export async function findLiveKernels(
  notebook: string | undefined,
  server: string | undefined
): Promise<Search> {
  const refusals: string[] = [];
  const ask = (local: Server): Promise<LiveKernel[]> =>
    kernelsOn(local, LOCAL_SECONDS).catch(error => {
      // Its notebooks may well be open, so "no kernel" alone would mislead.
      if (error instanceof Refusal || error instanceof Silence) {
        refusals.push(messageOf(error));
      }
      return [];
    });
  const all = server
    ? await kernelsOn(namedServer(server))
    : (await Promise.all(localServers().map(ask))).flat();
  const kernels = all.filter(
    ({ file, path: place }) =>
      notebook === undefined ||
      (file === null
        ? path.posix.join('/', place) === path.posix.join('/', notebook)
        : sameFile(file, absolute(notebook)))
  );
  return { kernels, refusals };
}

export function nameOf({ file, path: place }: LiveKernel): string {
  return file === null ? place : shown(file);
}

/** Throws `InputError`, with the candidates, if there are several. */
export function onlyKernel(
  kernels: readonly LiveKernel[]
): LiveKernel | undefined {
  if (new Set(kernels.map(kernel => kernel.id)).size < 2) {
    return kernels[0];
  }
  const lines = kernels.map(each => `  ${nameOf(each)} at ${each.api.url}`);
  const several = new Set(kernels.map(nameOf)).size > 1;
  throw new InputError(
    [
      `Several kernels are running. Name ${several ? 'a notebook' : 'a server'}:`,
      ...lines.sort()
    ].join('\n')
  );
}
