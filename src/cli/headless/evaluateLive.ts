// Runs a snippet on the kernel of a notebook that is open in Jupyter.
import type { Advice } from '../../core/run/remedy';
import * as path from 'node:path';
import { systemClock } from '../../core/util/clock';
import { EMPTY_PROJECT, type ProjectFile } from '../../core/safety/projectFile';
import { evaluate, type Evaluation, notEvaluated } from '../../kernel/evaluate';
import { KernelMonitor } from '../../kernel/monitor';
import { loadAnalyzer } from './analyzer';
import { absolute } from '../system/files';
import type { RunFlags, SafeFlags } from '../flags/flags';
import { connectTo } from '../kernels/server';
import {
  findLiveKernels,
  type LiveKernel,
  nameOf,
  onlyKernel
} from '../kernels/liveKernels';
import { Project } from './project';
import { safetyOf } from './safety';

export interface LiveJob {
  readonly code: string;
  /** Default: the only one that has a kernel. */
  readonly notebook?: string;
  readonly server?: string;
  readonly timeout?: number;
  readonly ceiling?: number;
  readonly flags: SafeFlags & Pick<RunFlags, 'memoryLimit'>;
  readonly signal: AbortSignal;
  /** Gets the notebook's folder, or null if that is on another machine. */
  advice(folder: string | null): Advice;
  /** Default: the file as it is on disk. */
  readonly projectFile?: (root: string) => ProjectFile;
  /** Which notebooks on this machine may be used. Default: all. */
  admits?(file: string): boolean;
}

export interface LiveEvaluation extends Evaluation {
  /** Whose kernel it was, if one was found. */
  readonly notebook?: string;
}

/**
 * Runs a snippet in the kernel of a notebook that is open in Jupyter. Throws
 * `InputError` if there are several candidates, or the named server is not there.
 */
export async function evaluateLive(job: LiveJob): Promise<LiveEvaluation> {
  const { notebook, server, admits } = job;
  const { kernels, refusals } = await findLiveKernels(notebook, server);
  const live = onlyKernel(
    kernels.filter(({ file }) => file === null || (admits?.(file) ?? true))
  );
  if (!live) {
    const why = `no active kernel: open ${notebook ?? 'a notebook'} in Jupyter first.`;
    return notEvaluated([why, ...refusals].join(' '));
  }
  return { ...(await evaluateOn(live, job)), notebook: nameOf(live) };
}

async function evaluateOn(
  { api, id, busy, file }: LiveKernel,
  { code, timeout, ceiling, flags, signal, ...job }: LiveJob
): Promise<Evaluation> {
  // On another machine, the notebook's folder stands for its project.
  const folder = file && path.dirname(file);
  const project = file
    ? new Project(file, false, job.projectFile)
    : { root: '.', notebook: '', file: EMPTY_PROJECT };
  const safety = safetyOf(flags, project, 'guarded', file ? absolute : String);
  const kernel = connectTo(api, id);
  if (busy) {
    KernelMonitor.of(kernel, systemClock).presumeBusy();
  }
  try {
    return await evaluate({
      code,
      kernel,
      clock: systemClock,
      timeout,
      ceiling,
      memoryLimit: flags.memoryLimit,
      safety,
      places: { root: project.root, folder: folder ?? '.' },
      localImports: true,
      advice: job.advice(folder),
      analyzer: loadAnalyzer,
      signal
    });
  } finally {
    kernel.dispose();
  }
}
