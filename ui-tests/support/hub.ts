// A real JupyterHub on loopback, which starts JupyterLab for one user, `ada`.
import { expect } from '@playwright/test';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { startProxy } from '../../tests/recovery/proxy';
import { TRANSPORT } from '../../tests/support/transport';
import { freePort, PYTHON, type Server } from './server';

/** The routes are fixed, so the Hub has none to manage. */
const HUB = `import json, sys
from jupyterhub.app import JupyterHub
from jupyterhub.proxy import Proxy
from jupyterlab import galata
from traitlets.config import Config

class FixedProxy(Proxy):
    should_start = False
    async def add_route(self, *route): pass
    async def delete_route(self, route): pass
    async def get_all_routes(self): return {}

c = Config(json.loads(sys.argv[1]))
c.Spawner.args.append(f'--LabServerApp.extra_labextensions_path={galata.__path__[0]}')
c.JupyterHub.proxy_class = FixedProxy
JupyterHub.instance(config=c).launch_instance([])`;

export async function startHub(): Promise<Server & { hubUrl: string }> {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'nbwarden-hub-')));
  const root = join(home, 'root');
  mkdirSync(root);
  const [hubPort, port] = [await freePort(), await freePort()];
  const proxy = await startProxy(path =>
    path.startsWith('/user/ada') ? port : hubPort
  );
  const config = {
    JupyterHub: {
      bind_url: proxy.url,
      hub_bind_url: `http://127.0.0.1:${hubPort}`,
      authenticator_class: 'dummy',
      spawner_class: 'simple'
    },
    Authenticator: { allow_all: true },
    SimpleLocalProcessSpawner: { home_dir_template: home },
    Spawner: {
      ip: '127.0.0.1',
      port,
      http_timeout: 120,
      notebook_dir: root,
      cmd: [join(dirname(PYTHON), 'jupyterhub-singleuser')],
      args: [
        '--allow-root',
        '--LabApp.expose_app_in_browser=True',
        '--LabApp.news_url=',
        '--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate',
        '--LabApp.extension_manager=readonly',
        `--KernelManager.transport=${TRANSPORT}`
      ]
    }
  };
  const child = spawn(PYTHON, ['-c', HUB, JSON.stringify(config)], {
    cwd: home,
    stdio: ['ignore', 'ignore', 'pipe']
  });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', text => (log += text));
  const stop = async () => {
    child.kill();
    await exited;
    proxy.stop();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  };
  await expect
    .poll(() => log, { timeout: 120_000 })
    .toContain('is now running')
    .catch(async error => {
      await stop();
      throw error;
    });
  return {
    url: `${proxy.url}/user/ada`,
    hubUrl: `${proxy.url}/hub`,
    root,
    log: () => log,
    stop
  };
}
