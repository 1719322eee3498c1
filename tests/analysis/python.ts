import fc from 'fast-check';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll } from 'vitest';

const python = spawn(
  join(import.meta.dirname, '../../.venv/bin/python'),
  ['-W', 'ignore', join(import.meta.dirname, 'run_cells.py')],
  { stdio: ['pipe', 'pipe', 'inherit'] }
);
const replies = createInterface(python.stdout)[Symbol.asyncIterator]();
afterAll(() => void python.stdin.end());

/** For each cell of each run in plain Python, its output and what it bound. A cell comes with the variables to remove first. Drops a case that takes too long. */
export async function resultsOf(runs: [string, readonly string[]][][]) {
  python.stdin.write(`${JSON.stringify(runs)}\n`);
  const results = JSON.parse((await replies.next()).value);
  fc.pre(results !== null);
  return results;
}

/** What each cell of each run prints or raises. */
export async function outputsOf(runs: string[][]): Promise<string[][]> {
  const results = await resultsOf(
    runs.map(sources => sources.map(source => [source, []]))
  );
  return results.map(cells => cells.map(({ output }) => output));
}
