import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import {
  KernelAPI,
  KernelConnection,
  ServerConnection
} from '@jupyterlab/services';
import { vi } from 'vitest';
import WebSocket from 'ws';
import { TRANSPORT } from './transport';

const venv = fileURLToPath(new URL('../../.venv', import.meta.url));
export const PYTHON = join(venv, 'bin', 'python');

const KERNELS = {
  python3: ['python', PYTHON, 'ipykernel_launcher'],
  /** ipykernel 6, in an environment without nbwarden. */
  legacy: ['python', join(venv, 'legacy/bin/python'), 'ipykernel_launcher'],
  bash: ['bash', PYTHON, 'bash_kernel']
};

export type KernelName = keyof typeof KERNELS;
export type TestServer = Awaited<ReturnType<typeof startServer>>;

export function settingsFor(url: string, token: string) {
  return ServerConnection.makeSettings({
    baseUrl: url,
    wsUrl: url.replace(/^http/, 'ws'),
    token,
    appendToken: true,
    WebSocket: WebSocket as any
  });
}

/** A real Jupyter Server on loopback, with folders of its own for everything. */
export async function startServer(flags: string[] = []) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'nbwarden-server-')));
  const root = join(home, 'root');
  const runtimeDir = join(home, 'runtime');
  mkdirSync(root);
  for (const [name, [language, python, module]] of Object.entries(KERNELS)) {
    const folder = join(home, 'data', 'kernels', name);
    const argv = [python, '-m', module, '-f', '{connection_file}'];
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, 'kernel.json'),
      JSON.stringify({ argv, language, display_name: name })
    );
  }
  const token = randomUUID();
  const child = spawn(
    PYTHON,
    [
      ...['-m', 'jupyter_server', '--ip=127.0.0.1', '--port=0', '--allow-root'],
      `--ServerApp.root_dir=${root}`,
      '--KernelRestarter.time_to_dead=0.5',
      `--KernelManager.transport=${TRANSPORT}`,
      ...flags
    ],
    {
      cwd: root,
      stdio: ['ignore', 'ignore', 'pipe'],
      env: {
        ...process.env,
        JUPYTER_TOKEN: token,
        JUPYTER_NO_CONFIG: '1',
        JUPYTER_PATH: join(home, 'data'),
        JUPYTER_RUNTIME_DIR: runtimeDir,
        IPYTHONDIR: join(home, 'ipython')
      }
    }
  );
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', data => (log = (log + data).slice(-20_000)));
  const connections: KernelConnection[] = [];

  async function stop() {
    connections.forEach(connection => connection.dispose());
    child.kill();
    await exited;
    rmSync(home, { recursive: true, force: true });
  }

  const url: string = await vi
    .waitFor(
      async () => {
        const file = join(runtimeDir, `jpserver-${child.pid}.json`);
        const { url } = JSON.parse(readFileSync(file, 'utf8'));
        await fetch(`${url}api`);
        return url;
      },
      { timeout: 100_000, interval: 200 }
    )
    .catch(async () => {
      await stop();
      throw new Error(`The server did not start:\n${log}`);
    });
  const settings = settingsFor(url, token);

  /** One more client of a kernel. */
  function connect(model: { id: string; name: string }, via = settings) {
    const connection = new KernelConnection({ model, serverSettings: via });
    connections.push(connection);
    return connection;
  }

  async function startKernel(name: KernelName = 'python3') {
    return connect(await KernelAPI.startNew({ name }, settings));
  }

  return {
    url,
    token,
    root,
    runtimeDir,
    settings,
    connect,
    startKernel,
    stop,
    log: () => log
  };
}
