// Runs what the guides tell a reader to type, on the example that they name.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { cpSync, readFileSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import { marked } from 'marked';
import { expect, onTestFinished, test } from 'vitest';
import { NBWARDEN, Sandbox } from '../cli/sandbox';

const blocksOf = (guide: string, language: string): string[] =>
  marked
    .lexer(readFileSync(`docs/guides/${guide}.md`, 'utf8'))
    .flatMap(token =>
      token.type === 'code' && token.lang === language ? token.text : []
    );

function courseCopy() {
  const box = new Sandbox();
  cpSync('examples/course', box.root, { recursive: true });
  box.env.PATH = dirname(NBWARDEN) + delimiter + process.env.PATH;
  box.env.XDG_CACHE_HOME = box.path('../cache');
  return box;
}

/** Without times, and the order in which notebooks ended. */
const steadyLines = (text: string) =>
  text
    .replaceAll(/\d+\.\ds\b/g, 'SECONDS')
    .replaceAll(/^\[\d+\//gm, '[N/')
    .split('\n')
    .filter(line => line && line !== '...');

test('the commands of "A folder in CI" print what the guide shows', async () => {
  const box = courseCopy();
  const steps = blocksOf('ci', 'console').flatMap(block =>
    block.split(/^\$ /m).slice(1)
  );
  expect(steps.length).toBeGreaterThan(5);
  for (const step of steps) {
    const [command, ...shown] = steadyLines(step);
    const { code, stdout, stderr } = await box.start(['-c', command], 'sh')
      .done;
    expect(steadyLines(stdout + stderr), command).toEqual(
      expect.arrayContaining(shown)
    );
    expect(code, command).toBe(/\d failed/.test(step) ? 1 : 0);
  }

  const [workflow] = blocksOf('ci', 'yaml');
  const [command] = /nbwarden verify.*/.exec(workflow)!;
  expect((await box.start(['-c', command], 'sh').done).code).toBe(0);
  expect(box.read('report.xml')).toContain('intro.ipynb');
}, 600_000);

test('the calls of "An agent" get the answers that the guide shows', async () => {
  const box = courseCopy();
  const [entry] = blocksOf('agent', 'json');
  const { command, args } = JSON.parse(entry).mcpServers.nbwarden;
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({
      command,
      args: args.map((arg: string) => (arg === '~/course' ? box.root : arg)),
      env: box.env as Record<string, string>
    })
  );

  const ask = async (name: string, input: Record<string, unknown>) => {
    const { content }: any = await client.callTool({ name, arguments: input });
    return JSON.parse(content[0].text);
  };

  const calls = blocksOf('agent', 'text');
  expect(calls.length).toBeGreaterThan(3);
  for (const call of calls) {
    const [, name, input, shown] = /^(\w+) (.*)\n\n([^]*)$/.exec(call)!;
    let answer = await ask(name, JSON.parse(input));
    while (answer.status === 'running') {
      answer = await ask('await_run', {});
    }
    expect(answer, name).toMatchObject(JSON.parse(shown));
  }
  expect(box.outputs('stations.ipynb')[3][0].text[0]).toMatch(/busiest/);
  expect(box.read('count.txt')).toBeNull();
}, 600_000);
