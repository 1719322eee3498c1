// Verifies notebook files on this machine, for the command line and MCP.
import type { Advice } from '../../core/run/remedy';
import { setMaxListeners } from 'node:events';
import { availableParallelism } from 'node:os';
import { readFileSync } from 'node:fs';
import type { RunOptions } from '../../core/run/host';
import type { ProjectFile } from '../../core/safety/projectFile';
import type { Progress } from '../../core/run/run';
import {
  skippedByVerify,
  verifyAll,
  type Times
} from '../../core/verify/verification';
import type { Comparison } from '../compare/comparison';
import { readNotebookFile, type NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import type { Cache } from '../cache/cache';
import type { RunFlags } from '../flags/flags';
import type { Kernels } from '../kernels/kernels';
import { absolute } from '../system/files';
import type { ApprovalListing } from './notebookReview';
import { Project } from './project';
import { withRetries } from './retries';
import { safetyOf } from './safety';
import { runFile, type FileReport, type FileJob } from './runFile';

/** Kernels that each start a thread for every core only get in each other's way. */
export const ONE_THREAD = Object.fromEntries(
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

export interface Verification extends Pick<FileJob, 'kernels' | 'signal'> {
  readonly flags: RunFlags;
  readonly jobs: number;
  readonly times?: Times;
  readonly comparison?: Comparison;
  readonly cache?: Cache;
  /** Default: the file as it is, without parameters. */
  open?(path: string): Promise<NotebookFile>;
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
  const { kernels, flags, signal, jobs, cache, comparison } = verification;
  const file = await (verification.open ?? readNotebookFile)(path);
  const recording = new Recording(file);
  const skipped = skippedByVerify(recording);
  if (skipped) {
    return skipped;
  }
  const options = verification.optionsFor(file);
  const project = new Project(file.path, false, verification.projectFile);
  const env = jobs > 1 ? ONE_THREAD : {};
  const attempt = (
    kernels: Kernels,
    recording: Recording
  ): Promise<FileReport> => {
    verification.onProgress?.(path);
    const run = (options: RunOptions): Promise<FileReport> =>
      runFile(recording, {
        kernels,
        flags,
        signal,
        advice: verification.advice?.(file),
        options,
        admission: 'guarded',
        project,
        env,
        onProgress: progress => verification.onProgress?.(path, progress)
      });
    return comparison
      ? comparison.check(recording, options, run)
      : run(options);
  };
  const check = (kernels: Kernels): Promise<FileReport> =>
    withRetries({ retries: flags.retries, signal }, number =>
      attempt(kernels, number > 1 ? new Recording(file) : recording)
    );
  if (!cache) {
    return check(kernels);
  }
  const safety = safetyOf(flags, project, 'guarded', absolute);
  const review = async (): Promise<ApprovalListing | null> => {
    if (!flags.safe) {
      return null;
    }
    const { NotebookReview } = await import('./notebookReview');
    return (await NotebookReview.open(file, project, flags)).listing();
  };
  const job = { file, root: project.root, flags, options, safety, env };
  return cache.verify(
    recording,
    { ...job, review, comparison: comparison?.key },
    check
  );
}

/** Runs each notebook on a fresh kernel and writes nothing. The reports are in the order of `paths`. */
export async function verifyFiles(
  paths: readonly string[],
  verification: Verification
): Promise<FileReport[]> {
  setMaxListeners(0, verification.signal);
  const reports: FileReport[] = [];
  let open = [...paths.keys()];
  // A notebook that runs may change what another reads, so a cached pass counts once none has run since.
  for (let hasRun = true; hasRun && open.length;) {
    const round = await verifyAll(
      open.map(at => paths[at]),
      {
        ...verification,
        verify: path => verifyFile(path, verification),
        onFinished: report => report.cached || verification.onFinished?.(report)
      }
    );
    await verification.cache?.settle();
    open.forEach((at, place) => (reports[at] = round[place]));
    hasRun = round.some(report => report.ranBecause);
    open = open.filter(at => reports[at].cached);
  }
  open.forEach(at => verification.onFinished?.(reports[at]));
  return reports;
}
