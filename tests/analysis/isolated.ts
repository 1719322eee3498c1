import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll } from 'vitest';

const python = spawn(
  join(import.meta.dirname, '../../.venv/bin/python'),
  ['-W', 'ignore', join(import.meta.dirname, 'run_isolated.py')],
  {
    stdio: ['pipe', 'pipe', 'inherit'],
    env: { ...process.env, OMP_NUM_THREADS: '1', OPENBLAS_NUM_THREADS: '1' }
  }
);
const replies = createInterface(python.stdout)[Symbol.asyncIterator]();
afterAll(() => void python.stdin.end());

/** What each cell prints, draws or raises, in a process and a folder of their own. */
export async function outputsOf(sources: string[]): Promise<string[]> {
  python.stdin.write(`${JSON.stringify(sources)}\n`);
  return JSON.parse((await replies.next()).value);
}
