// Verifies notebook files on this machine, for the command line and MCP.
import type { Advice } from '../../core/run/remedy';
import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { readFileSync } from 'node:fs';
import type { RunOptions } from '../../core/run/host';
import type { ProjectFile } from '../../core/safety/projectFile';
import type { Progress } from '../../core/run/run';
import { skippedByVerify, verifyAll } from '../../core/verify/verification';
import type { Comparison } from '../compare/comparison';
import { readNotebookFile, type NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import { Project } from './project';
import { runFile, type FileReport, type FileJob } from './runFile';

/** Kernels that each start a thread for every core only get in each other's way. */
const ONE_THREAD = Object.fromEntries(
  [
    'OMP_NUM_THREADS',
    'OPENBLAS_NUM_THREADS',
    'MKL_NUM_THREADS',
    'NUMEXPR_NUM_THREADS',
    'BLIS_NUM_THREADS',
    'VECLIB_MAXIMUM_THREADS'
  ].map(name => [name, '1'])
);

/** Node 20 does not count a container's quota. */
function availableCores(): number {
  let quota = NaN;
  try {
    const [time, period] = readFileSync('/sys/fs/cgroup/cpu.max', 'utf8').split(
      ' '
    );
    quota = Math.ceil(Number(time) / Number(period));
  } catch {
    // No such file, no quota.
  }
  return Math.min(availableParallelism(), quota || Infinity);
}

export function jobsFor(notebooks: number, asked = availableCores()): number {
  return Math.min(asked, notebooks);
}

export interface Verification extends Pick<
  FileJob,
  'kernels' | 'flags' | 'signal'
> {
  readonly jobs: number;
  readonly comparison?: Comparison;
  advice?(file: NotebookFile): Advice;
  optionsFor(file: NotebookFile): RunOptions;
  projectFile(root: string): ProjectFile;
  onProgress?(path: string, progress?: Progress): void;
  onFinished?(report: FileReport): void;
}

async function verifyFile(
  path: string,
  verification: Verification
): Promise<FileReport> {
  const { kernels, flags, signal, jobs, comparison } = verification;
  verification.onProgress?.(path);
  const file = readNotebookFile(path);
  const recording = new Recording(file);
  const skipped = skippedByVerify(recording);
  if (skipped) {
    return skipped;
  }
  const run = (options: RunOptions): Promise<FileReport> =>
    runFile(recording, {
      kernels,
      flags,
      signal,
      advice: verification.advice?.(file),
      options,
      admission: 'guarded',
      project: new Project(file.path, false, verification.projectFile),
      env: jobs > 1 ? ONE_THREAD : {},
      onProgress: progress => verification.onProgress?.(path, progress)
    });
  const options = verification.optionsFor(file);
  return comparison ? comparison.check(recording, options, run) : run(options);
}

/** Runs each notebook on a fresh kernel and writes nothing. The reports are in the order of `paths`. */
export function verifyFiles(
  paths: readonly string[],
  verification: Verification
): Promise<FileReport[]> {
  setMaxListeners(0, verification.signal);
  return verifyAll(paths, {
    ...verification,
    verify: path => verifyFile(path, verification)
  });
}
