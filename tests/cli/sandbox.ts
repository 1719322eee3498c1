import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { notebookOf, type ContractCell } from '../contract/cases';

export const VENV = fileURLToPath(new URL('../../.venv', import.meta.url));
export const PYTHON = path.join(VENV, 'bin', 'python');
export const NBWARDEN = path.join(VENV, 'bin', 'nbwarden');
export const PROJECT_FILE = '.nbskill-exec-approval.json';

export const md = (source: string): ContractCell => ({
  source,
  type: 'markdown'
});

export function until<T>(condition: () => T, timeout = 60_000) {
  return vi.waitUntil(condition, { timeout, interval: 25 });
}

/** A loopback server for one test. Returns its port. */
export async function listen(onConnection: (socket: Socket) => void) {
  const server = createServer(onConnection).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return (server.address() as AddressInfo).port;
}

/** A zombie has ended, and only waits for a parent that may never ask. */
export function isAlive(pid: number) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  return /^\s*[^Z\s]/.test(stdout.toString());
}

/** A new project folder for one test, in which the built command runs. */
export class Sandbox {
  private readonly home = fs.realpathSync(
    fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-test-'))
  );
  private launcher = NBWARDEN;
  readonly root = path.join(this.home, 'project');
  readonly env: Record<string, string | undefined> = {
    ...process.env,
    FORCE_COLOR: undefined,
    GITHUB_ACTIONS: undefined,
    GITHUB_WORKSPACE: undefined,
    JUPYTER_TOKEN: undefined,
    JUPYTER_DATA_DIR: path.join(this.home, 'jupyter'),
    IPYTHONDIR: path.join(this.home, 'ipython')
  };

  constructor(files: Record<string, string> = {}) {
    for (const [name, text] of Object.entries({
      'pyproject.toml': '',
      ...files
    })) {
      this.write(name, text);
    }
    onTestFinished(() => fs.rmSync(this.home, { recursive: true }));
  }

  path(name: string) {
    return path.join(this.root, name);
  }

  write(name: string, data: string | Buffer) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), data);
  }

  /** Null if there is no such file. */
  read(name: string) {
    return fs.existsSync(this.path(name))
      ? fs.readFileSync(this.path(name), 'utf8')
      : null;
  }

  list(folder = '.') {
    return fs.readdirSync(this.path(folder)).sort();
  }

  json(name = 'a.ipynb') {
    return JSON.parse(this.read(name)!.replace(/^\uFEFF/, ''));
  }

  /** Each cell's saved outputs. */
  outputs(name = 'a.ipynb') {
    return this.json(name).cells.map((cell: any) => cell.outputs);
  }

  /** Writes a notebook as Jupyter would. */
  notebook(
    cells: (string | ContractCell)[],
    name = 'a.ipynb',
    metadata?: Record<string, unknown>
  ) {
    const sorted = (_: string, value: any) =>
      value?.constructor === Object
        ? Object.fromEntries(Object.entries(value).sort())
        : value;
    const text = `${JSON.stringify(notebookOf({ cells, metadata }), sorted, 1)}\n`;
    this.write(name, text);
    return text;
  }

  kernelspec(name: string, language: string, argv: string[], more = {}) {
    this.write(
      `../jupyter/kernels/${name}/kernel.json`,
      JSON.stringify({ argv, language, display_name: name, ...more })
    );
  }

  /** Runs this script in the command's runtime before all else. */
  preload(script: string) {
    this.write('../preload.cjs', script);
    this.write(
      '../nbwarden',
      `#!${PYTHON}
import sys
from nbwarden import launcher, runtime
runtime.DENO_FLAGS += ['--require', ${JSON.stringify(this.path('../preload.cjs'))}]
sys.exit(launcher.main())`
    );
    this.launcher = this.path('../nbwarden');
    fs.chmodSync(this.launcher, 0o755);
  }

  /** Fakes the clock: a limit of an hour or more is up once a cell makes the file `ring`. */
  ringLimits() {
    this.preload(`const { setTimeout: real } = globalThis;
globalThis.setTimeout = (callback, delay, ...rest) => {
  if (!(delay > 3_000_000)) return real(callback, delay, ...rest);
  const timer = setInterval(() => {
    if (require('fs').existsSync(${JSON.stringify(this.path('ring'))})) {
      clearInterval(timer);
      callback(...rest);
    }
  }, 20);
  return timer;
};`);
  }

  start(args: string[], command = NBWARDEN) {
    const [program, ...rest] = [command, ...args].map(word =>
      word === NBWARDEN ? this.launcher : word
    );
    const child = spawn(program, rest, { cwd: this.root, env: this.env });
    const seen = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', text => (seen.stdout += text));
    child.stderr.setEncoding('utf8').on('data', text => (seen.stderr += text));
    const done = new Promise<typeof seen & { code: number | null }>(resolve =>
      child.on('close', code => resolve({ ...seen, code }))
    );
    onTestFinished(async () => {
      child.kill();
      await done;
    });
    return { child, seen, done };
  }

  /** What is written to the child's standard input is typed at the terminal. */
  atTerminal(...args: string[]) {
    const code = `import os, pty, sys
os.environ['TERM'] = 'xterm'
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))`;
    return this.start(['-c', code, NBWARDEN, ...args], PYTHON);
  }

  run(...args: string[]) {
    return this.start(args).done;
  }

  /** The whole JSON report, with the exit code. */
  async report(...args: string[]) {
    const { code, stdout, stderr } = await this.run(...args, '--json');
    expect(stdout, stderr).not.toBe('');
    return { ...JSON.parse(stdout), code, stderr };
  }

  /** The report of `a.ipynb`, with new cells allowed, and a limit that no load can reach. */
  async exec(...flags: string[]) {
    const args = ['exec', 'a.ipynb', '--allow-new', '--timeout=600', ...flags];
    const { notebooks, code, stderr } = await this.report(...args);
    return { ...notebooks[0], code, text: stderr };
  }
}

export const statuses = (report: any) =>
  report.cells.map((cell: any) => cell.status);

export const stream = (text: string[], name = 'stdout') => ({
  name,
  output_type: 'stream',
  text
});
