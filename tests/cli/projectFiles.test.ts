// A notebook's modules and data files, over MCP and under `exec --watch`.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  type Change,
  COMMON_CASES,
  KERNEL_CASES,
  type ProjectCase
} from '../contract/projectCases';
import { changeFiles, printedBy } from '../contract/projectChanges';
import { NBWARDEN, PYTHON, Sandbox, until } from './sandbox';

async function projectOf({ files, setUp, cells }: Partial<ProjectCase>) {
  const box = new Sandbox();
  await changeFiles(box.root, PYTHON, { files, outside: setUp });
  box.notebook(cells!);
  return box;
}

async function apply(box: Sandbox, change: Change) {
  await changeFiles(box.root, PYTHON, change);
  if (change.edit || change.clear) {
    const notebook = box.json();
    if (change.edit) {
      notebook.cells[change.edit[0] - 1].source = change.edit[1];
    }
    for (const cell of change.clear ? notebook.cells : []) {
      Object.assign(cell, { outputs: [], execution_count: null });
    }
    box.write('a.ipynb', JSON.stringify(notebook));
  }
}

async function agentIn(box: Sandbox, ...flags: string[]) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({
      command: NBWARDEN,
      args: ['mcp', ...flags],
      cwd: box.root,
      env: box.env as Record<string, string>
    })
  );
  onTestFinished(() => client.close());
  return async (name: string, input = {}) => {
    const { content } = await client.callTool({
      name,
      arguments: { path: 'a.ipynb', ...input }
    });
    return JSON.parse(content[0].text);
  };
}

const CHANGED = { changed: true, write_outputs: true, timeout: 100 };
const GRANTS = ['--ok-writes=**', '--ok-effects=process'];

function numbersIn({ why = [] }: any): number[] {
  return why
    .flatMap(({ cells }) => cells.match(/\d+/g).map(Number))
    .sort((a, b) => a - b);
}

describe('over MCP', () => {
  test.for([...COMMON_CASES, ...KERNEL_CASES])('$name', async given => {
    const box = await projectOf(given);
    const agent = await agentIn(box, ...GRANTS);
    const first = await agent('run_cells', CHANGED);
    expect(first.status, JSON.stringify(first)).toBe(
      given.failsAtFirst ? 'failed' : 'passed'
    );
    for (const change of given.changes) {
      await apply(box, change);
      const answer = await agent('run_cells', CHANGED);
      const story = JSON.stringify({ change, answer });
      expect(answer.status, story).toBe(change.fails ? 'failed' : 'passed');
      expect(printedBy(box.json(), change.shows), story).toEqual(change.shows);
      expect(Boolean(answer.newKernel), story).toBe(change.ran === 'restart');
      if (Array.isArray(change.ran)) {
        expect(numbersIn(answer), story).toEqual(change.ran);
      }
      expect(story.split('"answer"')[1]).toContain(change.cause ?? '');
      if (!change.fails) {
        const again = await agent('run_cells', CHANGED);
        expect(again, JSON.stringify(again)).toMatchObject({ passed: 0 });
      }
    }
  });

  test('a named cell gets objects from the module that is on disk', async () => {
    const source = (n: number) => `class K:\n    n = ${n}\n`;
    const box = await projectOf({
      files: { 'helper.py': source(1) },
      cells: ['from helper import K', 'k = K()', 'other = 1', 'print(k.n)']
    });
    const agent = await agentIn(box);
    await agent('run_cells', CHANGED);
    box.write('helper.py', source(2));
    expect(JSON.stringify(await agent('read_notebook'))).toContain(
      'helper.py has changed'
    );
    const answer = await agent('run_cells', {
      cells: ['@4'],
      show_outputs: true
    });
    expect(answer).toMatchObject({ status: 'passed', ranFirst: '@1 @2' });
    expect(answer.results.at(-1).stdout).toBe('2\n');
  });

  test('a cell that read a server is named, and runs again on request', async () => {
    let count = 0;
    const server = createServer((_, reply) => reply.end(String(++count)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const host = `127.0.0.1:${(server.address() as any).port}`;
    const box = await projectOf({
      cells: [
        `from urllib.request import urlopen\nn = urlopen('http://${host}').read()`,
        'other = 1',
        'print(int(n))'
      ]
    });
    const agent = await agentIn(box, '--ok-effects=network');
    expect((await agent('run_cells', CHANGED)).unwatched).toBeUndefined();
    expect((await agent('run_cells', CHANGED)).unwatched).toMatch(
      /^Cell 1 reads a server/
    );
    const answer = await agent('run_cells', {
      ...CHANGED,
      reread_servers: true
    });
    expect(numbersIn(answer)).toEqual([1, 3]);
    expect(printedBy(box.json(), { 3: '' })).toEqual({ 3: '2' });
  });
});

test.for(COMMON_CASES)('under --watch: $name', async given => {
  const box = await projectOf(given);
  const { seen } = box.start([
    ...'exec a.ipynb --watch --verbose --allow-new --timeout=600'.split(' '),
    ...GRANTS
  ]);
  const text = () => seen.stdout + seen.stderr;
  const isAtRest = () => /Watching a.ipynb.*\n$/.test(text());
  await until(isAtRest);
  for (const change of given.changes) {
    const start = text().length;
    await apply(box, change);
    await until(() => text().length > start && isAtRest());
    await expect
      .poll(() => printedBy(box.json(), change.shows), { timeout: 60_000 })
      .toEqual(change.shows);
    await until(isAtRest);
    const said = text().slice(start);
    if (change.ran) {
      const ran = [...said.matchAll(/── cell (\d+)/g)].map(([, n]) => +n);
      expect(ran, said).toEqual(change.ran);
    }
    expect(said).toContain(change.cause ? `why: ${change.cause}` : 'why: ');
  }
});
