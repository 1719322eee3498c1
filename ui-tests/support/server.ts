import { expect } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { TRANSPORT } from '../../tests/support/transport';

export interface Server {
  /** Without a final slash. */
  url: string;
  /** The folder that it serves. */
  root: string;
  /** The end of what it has logged. */
  log(): string;
  stop(): Promise<void>;
}

export const PYTHON =
  process.env.NBWARDEN_PYTHON ?? resolve(__dirname, '../../.venv/bin/python');

export const NO_EXTENSION =
  '--ServerApp.jpserver_extensions=nbwarden.server=False';

const STOCK_SETTINGS = {
  'apputils-extension/notification': { fetchNews: 'false' },
  'docmanager-extension/plugin': { autosave: false },
  'codemirror-extension/plugin': { defaultConfig: { cursorBlinkRate: 0 } }
};

export async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise(done => probe.close(done));
  return port;
}

/** Starts JupyterLab on a free port, with all that it writes in a temporary folder. */
export async function startServer(
  args: string[] = [],
  transport = TRANSPORT
): Promise<Server> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'nbwarden-ui-')));
  const folder = (name: string) => {
    mkdirSync(join(home, name), { recursive: true });
    return join(home, name);
  };
  for (const [id, values] of Object.entries(STOCK_SETTINGS)) {
    const file = `settings/@jupyterlab/${id}.jupyterlab-settings`;
    folder(dirname(file));
    await writeFile(join(home, file), JSON.stringify(values));
  }
  const port = await freePort();
  const config = join(__dirname, 'jupyter_server_config.py');
  const child = spawn(
    PYTHON,
    [
      '-m',
      'jupyterlab',
      `--config=${config}`,
      `--KernelManager.transport=${transport}`,
      ...args
    ],
    {
      cwd: home,
      stdio: ['ignore', 'ignore', 'pipe'],
      env: {
        ...process.env,
        NBWARDEN_TEST_PORT: String(port),
        JUPYTERLAB_GALATA_ROOT_DIR: folder('root'),
        JUPYTERLAB_SETTINGS_DIR: folder('settings'),
        JUPYTERLAB_WORKSPACES_DIR: folder('workspaces'),
        JUPYTER_CONFIG_DIR: folder('config'),
        JUPYTER_DATA_DIR: folder('data'),
        JUPYTER_RUNTIME_DIR: folder('runtime'),
        XDG_CACHE_HOME: folder('cache'),
        IPYTHONDIR: folder('ipython'),
        TMPDIR: folder('tmp')
      }
    }
  );
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', text => (log = (log + text).slice(-4000)));
  const stop = async () => {
    child.kill();
    await exited;
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  };
  const url = `http://127.0.0.1:${port}`;
  try {
    await Promise.race([
      exited.then(() => Promise.reject(new Error(`No server:\n${log}`))),
      expect(() => fetch(`${url}/api/status`)).toPass({ timeout: 120_000 })
    ]);
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, root: folder('root'), log: () => log, stop };
}
