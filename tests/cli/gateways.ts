// A real Kernel Gateway and a real JupyterHub, on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { TRANSPORT } from '../support/transport';
import { PYTHON, until } from './sandbox';

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await new Promise(resolve => probe.close(resolve));
  return port;
}

/** Runs Python in a new folder, until its log gives an address. */
async function serve(args: string[], address: RegExp, env = {}) {
  const home = fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-gateway-'));
  const root = path.join(fs.realpathSync(home), 'nbs');
  fs.mkdirSync(root);
  const child = spawn(PYTHON, args, {
    cwd: root,
    stdio: ['ignore', 'ignore', 'pipe'],
    env: { ...process.env, JUPYTER_NO_CONFIG: '1', ...env }
  });
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', text => (log += text));
  const stop = async () => {
    child.kill();
    await exited;
    fs.rmSync(home, { recursive: true });
  };
  await until(() => address.test(log) || child.exitCode !== null, 100_000);
  const url = address.exec(log)?.[0];
  if (!url) {
    throw new Error(`The server did not start:\n${log}`);
  }
  return { url: url.replace(/\/?$/, '/'), root, stop };
}

/** A gateway answers 500 if it counts its kernels just after one has started. This makes that moment last, and lets requests come in it. */
const GATEWAY = `import asyncio, itertools
from jupyter_client.multikernelmanager import MultiKernelManager as Manager
from kernel_gateway import launch_instance
from kernel_gateway.services.kernels.handlers import MainKernelHandler as Handler

start, post = Manager._async_start_kernel, Handler.post
delays = itertools.cycle([0, 0.15])

async def start_slowly(self, **options):
    kernel_id = await start(self, **options)
    await asyncio.sleep(0.3)
    return kernel_id

async def post_late(self):
    await asyncio.sleep(next(delays))
    await post(self)

Manager._async_start_kernel, Handler.post = start_slowly, post_late
launch_instance()`;

/** It runs in a folder named `nbs`. */
export async function startGateway(...flags: string[]) {
  const token = 'gateway-secret';
  // It takes the next port if ours has gone meanwhile, and says which.
  const server = await serve(
    [
      ...['-c', GATEWAY, '--ip=127.0.0.1', `--port=${await freePort()}`],
      `--KernelManager.transport=${TRANSPORT}`,
      ...flags
    ],
    /(?<=available at )http:\S+/,
    { KG_AUTH_TOKEN: token }
  );
  return { ...server, token };
}

/** With no server running, a proxy would pass every request to the Hub, so there is none. */
export async function startHub() {
  const code = `import sys
from jupyterhub.app import JupyterHub
from jupyterhub.proxy import Proxy
from traitlets.config import Config

class NoProxy(Proxy):
    should_start = False
    async def add_route(self, *route): pass
    async def get_all_routes(self): return {}

c = Config()
c.JupyterHub.proxy_class = NoProxy
c.JupyterHub.authenticator_class = 'null'
c.JupyterHub.hub_bind_url = c.JupyterHub.bind_url = sys.argv[1]
JupyterHub.instance(config=c).launch_instance([])`;
  const url = `http://127.0.0.1:${await freePort()}`;
  return serve(['-c', code, url], /(?<=is now running\b.* )http:[/\d.:]+/);
}
