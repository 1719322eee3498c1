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

/** What each cell of each run prints or raises in plain Python. Drops a case that takes too long. */
export async function outputsOf(runs: string[][]): Promise<string[][]> {
  python.stdin.write(`${JSON.stringify(runs)}\n`);
  const outputs = JSON.parse((await replies.next()).value);
  fc.pre(outputs !== null);
  return outputs;
}
