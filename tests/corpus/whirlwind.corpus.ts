import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, test } from 'vitest';
import { PYTHON, Sandbox } from '../cli/sandbox';

const CORPUS = process.env.NBWARDEN_CORPUS!;
const errors: Record<string, Record<string, string>> = JSON.parse(
  fs.readFileSync(path.join(CORPUS, 'whirlwind-errors.json'), 'utf8')
);
const names = Object.keys(errors).sort();

function copy() {
  const box = new Sandbox();
  fs.cpSync(path.join(CORPUS, 'whirlwind'), box.root, { recursive: true });
  names.forEach(name => fs.chmodSync(box.path(name), 0o644));
  // The order of a set is then the same in both runners.
  box.env.PYTHONHASHSEED = '0';
  return box;
}

test('verify passes all but the notebooks that raise, at their first error', async () => {
  const { code, notebooks } = await copy().report('verify', '--no-safe');
  const firstError = ({ cells }: any) => {
    const cell = cells.find(({ status }: any) => status !== 'ok');
    return cell && [String(cell.index), cell.message.split(':')[0]];
  };
  expect(
    notebooks.map((one: any) => [one.path, one.status, firstError(one)])
  ).toEqual(
    names.map(name => {
      const [first] = Object.entries(errors[name]);
      return [name, first ? 'failed' : 'passed', first];
    })
  );
  expect(code).toBe(1);
});

/** Runs nbclient on the originals, and validates and reads what nbwarden wrote. */
const PEER = `
import json, sys, nbclient, nbformat
from concurrent.futures import ThreadPoolExecutor
from traitlets.config import Config

def outputs(notebook):
    return [cell.get('outputs', []) for cell in notebook.cells]

def both(name):
    ours = nbformat.read('../' + name, nbformat.NO_CONVERT)
    nbformat.validate(ours)
    theirs = nbformat.read(name, 4)
    # Kernels that start side by side can take each other's TCP ports.
    config = Config({'KernelManager': {'transport': 'ipc', 'ip': f'../socket{sys.argv.index(name)}'}})
    nbclient.NotebookClient(theirs, allow_errors=True, kernel_name='python3', config=config).execute()
    return [outputs(ours), outputs(theirs)]

with ThreadPoolExecutor(2) as pool:
    json.dump(list(pool.map(both, sys.argv[1:])), sys.stdout)
`;

/** nbclient keeps each message of a stream apart, and the terminal's line ends. */
function comparable(outputs: any[]) {
  const merged: any[] = [];
  for (const output of outputs) {
    if (output.name && output.name === merged.at(-1)?.name) {
      merged.at(-1).text += output.text;
    } else {
      merged.push({ ...output });
    }
  }
  const sorted = (_: string, value: any) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort())
      : value;
  return JSON.stringify(merged, sorted)
    .replaceAll('\\r\\n', '\\n')
    .replace(/0x[0-9a-f]{6,}/g, '0x')
    .replace(/<div id='[0-9a-f-]{32,36}'>/g, '<div>')
    .replace(/ipykernel_\d+/g, 'ipykernel');
}

test('exec writes valid files with the outputs that nbclient gives', async () => {
  const box = copy();
  const peer = path.join(box.root, '.peer');
  fs.cpSync(path.join(CORPUS, 'whirlwind'), peer, { recursive: true });
  const waiting = names.values();
  const work = async () => {
    for (const name of waiting) {
      await box.report(
        'exec',
        name,
        '--no-safe',
        '--no-hold',
        '--timeout',
        '0'
      );
    }
  };
  await Promise.all([work(), work()]);
  const { stdout, stderr, status } = spawnSync(PYTHON, ['-c', PEER, ...names], {
    cwd: peer,
    env: box.env,
    encoding: 'utf8',
    maxBuffer: Infinity
  });
  expect(status, stderr).toBe(0);
  JSON.parse(stdout).forEach(([ours, theirs]: any[][][], at: number) => {
    expect
      .soft(ours.map(comparable), names[at])
      .toEqual(theirs.map(comparable));
  });
});
