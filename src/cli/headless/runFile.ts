// Runs one notebook file on a kernel of its own.
import { plan } from '../../core/run/plan';
import { reasonIn } from '../../core/run/reasons';
import type { NotebookReport } from '../../core/run/report';
import { emptyReport } from '../../core/run/reportBuilder';
import { InputError } from '../../core/util/errors';
import { kernelWish } from '../../core/verify/kernelChoice';
import { kernelFolder, type FreshKernel } from '../kernels/kernels';
import { landlockNote, type Landlock } from '../kernels/ruleset';
import type { Recording } from '../notebook/recording';
import { loadAnalyzer } from './analyzer';
import { FileRun, type FileJob } from './fileRun';
import { landlockFor } from './landlock';
import { preloadingFor } from './preloading';

export type { FileJob };

/** What decides which kernel a job gets. */
export type KernelJob = Pick<
  FileJob,
  'kernels' | 'project' | 'flags' | 'ask' | 'env' | 'signal' | 'onKernel'
> &
  Partial<Pick<FileJob, 'options'>>;

export interface FileReport extends NotebookReport {
  /** Names the interpreter, if one was started. */
  kernel?: string;
}

/** Landlock cannot be widened, so it is only for runs in which nobody is asked. */
export async function landlockOfJob(
  recording: Recording,
  { ask, project, flags }: KernelJob
): Promise<Landlock | undefined> {
  return ask ? undefined : landlockFor(recording.file, project, flags);
}

/** Null if the job was stopped first. Throws `InputError` for a kernel that is not there. */
export async function startKernel(
  recording: Recording,
  job: KernelJob,
  landlock: Landlock | undefined,
  { isKept = false } = {}
): Promise<FreshKernel | null> {
  const { kernels, project, signal, options } = job;
  const wish = kernelWish(recording.metadata());
  const { name, secrets, injection } = recording.file;
  if (secrets && injection && !kernels.local && wish.language !== 'python') {
    throw new InputError(
      `${name} is not in Python, so its kernel on a server cannot be given a secret. Set the variable on the server, and read it in the notebook.`
    );
  }
  const starting = kernels.start({
    landlock,
    notebook: recording.file.path,
    folder: kernelFolder(recording.file.path, job.flags),
    root: project.root,
    wish,
    env: { ...job.env, ...secrets?.variables },
    preloading:
      options &&
      // The run reports a fault.
      (() =>
        preloadingFor(recording.cells(), options, isKept).catch(() => null)),
    signal
  });
  if (wish.language === 'python') {
    // Parsing is remembered, so it is done while the kernel starts. The run reports a fault.
    loadAnalyzer()
      .then(analyzer => analyzer.facts(recording.cells()))
      .catch(() => undefined);
  }
  try {
    return await starting;
  } catch (error) {
    if (error instanceof InputError || !signal.aborted) {
      throw error;
    }
    return null;
  }
}

export function describeKernel(kernel: FreshKernel): string {
  return kernel.description + landlockNote(kernel.landlock?.off);
}

/**
 * Runs a notebook on a fresh kernel, and leaves the results in the recording.
 * Throws `InputError`, before any cell runs, for a choice or a kernel that is not there.
 */
export async function runFile(
  recording: Recording,
  job: FileJob
): Promise<FileReport> {
  if (!plan(recording.cells(), job.options.choice).length) {
    return emptyReport(recording.path, 'passed');
  }
  const landlock = await landlockOfJob(recording, job);
  const kernel = await startKernel(recording, job, landlock);
  if (!kernel) {
    return emptyReport(
      recording.path,
      'incomplete',
      reasonIn(job.signal.reason)
    );
  }
  let stuck = false;
  try {
    job.onKernel?.(describeKernel(kernel));
    const run = new FileRun(recording, kernel, job);
    void kernel.lost.then(loss => run.abandon(loss));
    const result = await run.finish();
    stuck = result.stuck;
    return { ...result.report, kernel: kernel.description };
  } finally {
    kernel.stop(!stuck);
  }
}
