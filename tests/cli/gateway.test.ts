// What a Kernel Gateway and a JupyterHub do that a Jupyter Server does not.
import * as fs from 'node:fs';
import * as path from 'node:path';
import {
  afterAll,
  beforeAll,
  describe,
  expect,
  onTestFinished,
  test
} from 'vitest';
import { startGateway, startHub } from './gateways';
import { Sandbox } from './sandbox';

describe('a gateway for one kernel, with listing off', () => {
  let gateway: Awaited<ReturnType<typeof startGateway>>;
  beforeAll(async () => {
    gateway = await startGateway('--KernelGatewayApp.max_kernels=1');
  });
  afterAll(() => gateway.stop());

  function sandbox() {
    const box = new Sandbox();
    box.env.JUPYTER_TOKEN = gateway.token;
    return box;
  }

  test.for(['1', '3'])('three notebooks pass with -j %s', async jobs => {
    const box = sandbox();
    ['a', 'b', 'c'].forEach(name => box.notebook(['1'], `${name}.ipynb`));
    const run = await box.run('verify', '-j', jobs, '--server', gateway.url);
    expect(run.stdout).toMatch(/^3 passed in/m);
  });

  test('a notebook runs in its folder, or warns that there is none', async () => {
    const box = sandbox();
    const there = path.join(gateway.root, 'wé "ek"/1');
    fs.mkdirSync(there, { recursive: true });
    fs.writeFileSync(path.join(there, 'beside.py'), '');
    const write = (name: string) => `open('${name}', 'w').close()`;
    box.notebook(
      ['import beside', write('out.txt'), write('no.txt')],
      'wé "ek"/1/a.ipynb'
    );
    // The gateway's own folder has this name too.
    box.notebook(['import os; print(os.getcwd())'], 'nbs/a.ipynb');
    const { notebooks } = await box.report(
      'verify',
      '--keep-going',
      ...['--ok-dests', 'wé "ek"/1/out.txt', '--server', gateway.url]
    );
    expect(notebooks, JSON.stringify(notebooks)).toMatchObject([
      {
        cells: [{ stdout: `${gateway.root}\n` }],
        warnings: [expect.stringContaining("ran in the server's root")]
      },
      {
        cells: [{ status: 'ok' }, { status: 'ok' }, { status: 'blocked' }],
        warnings: []
      }
    ]);
    expect(fs.readdirSync(there)).toContain('out.txt');
    expect(fs.readdirSync(gateway.root)).not.toContain('out.txt');
  });

  test('eval says that listing is off, and does not blame the token', async () => {
    const { code, stderr } = await sandbox().run(
      'eval',
      '1',
      '--server',
      gateway.url
    );
    expect(stderr).toContain('does not list its kernels');
    expect(stderr).not.toMatch(/token/i);
    expect(code).toBe(2);
  });

  // Last, since its kernel stays.
  test("someone else's kernel fills it, which is named and not waited for", async () => {
    await fetch(`${gateway.url}api/kernels`, {
      method: 'POST',
      headers: { Authorization: `token ${gateway.token}` }
    });
    const box = sandbox();
    ['a', 'b', 'c'].forEach(name => box.notebook(['1'], `${name}.ipynb`));
    const run = await box.run('verify', '-j', '3', '--server', gateway.url);
    expect(run.stdout).toMatch(
      /^failed 3 notebooks: .* as many kernels as it allows/m
    );
  });
});

test("a Hub says that a user's server is stopped, or that the address names none", async () => {
  const hub = await startHub();
  onTestFinished(hub.stop);
  const box = new Sandbox();
  box.env.JUPYTER_TOKEN = 'any';
  box.notebook(['1']);
  const said = async (command: string[], address: string) => {
    const { code, stderr } = await box.run(...command, '--server', address);
    expect(code).toBe(2);
    expect(stderr).not.toMatch(/token/i);
    return stderr;
  };
  for (const command of [['verify'], ['eval', '1']]) {
    expect(await said(command, `${hub.url}user/ada/lab`)).toContain(
      `is not running. Start it at ${hub.url}hub/home`
    );
    expect(await said(command, hub.url)).toContain('ends in /user/NAME/');
  }
});
