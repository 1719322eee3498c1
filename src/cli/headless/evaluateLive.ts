// Runs a snippet on the kernel of a notebook that is open in Jupyter.
import type { Advice } from '../../core/run/remedy';
import * as path from 'node:path';
import { systemClock } from '../../core/util/clock';
import { mergePolicies } from '../../core/safety/policy';
import { EMPTY_PROJECT, type ProjectFile } from '../../core/safety/projectFile';
import { evaluate, type Evaluation, notEvaluated } from '../../kernel/evaluate';
import { KernelMonitor } from '../../kernel/monitor';
import { loadAnalyzer } from './analyzer';
import { absolute } from '../system/files';
import type { RunFlags, SafeFlags } from '../flags/flags';
import type { FreshKernel } from '../kernels/kernels';
import { connectTo } from '../kernels/server';
import {
  findLiveKernels,
  type LiveKernel,
  nameOf,
  onlyKernel
} from '../kernels/liveKernels';
import { Project } from './project';
import { safetyOf } from './safety';

export interface Snippet {
  readonly code: string;
  readonly timeout?: number;
  readonly ceiling?: number;
  readonly flags: SafeFlags & Pick<RunFlags, 'memoryLimit'>;
  /** It runs under the guard and may have no effect, whatever the flags allow. */
  readonly readOnly?: boolean;
  readonly signal: AbortSignal;
  /** Gets the notebook's folder, or null if that is on another machine. */
  advice(folder: string | null): Advice;
}

export interface LiveJob extends Snippet {
  /** Default: the only one that has a kernel. */
  readonly notebook?: string;
  readonly server?: string;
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
  job: LiveJob
): Promise<Evaluation> {
  // On another machine, the notebook's folder stands for its project.
  const folder = file && path.dirname(file);
  const project = file
    ? new Project(file, false, job.projectFile)
    : { root: '.', notebook: '', file: EMPTY_PROJECT };
  const connection = connectTo(api, id);
  if (busy) {
    KernelMonitor.of(connection, systemClock).presumeBusy();
  }
  try {
    return await evaluateSnippet(job, {
      connection,
      project,
      folder,
      places: { root: project.root, folder: folder ?? '.' },
      policyPath: file ? absolute : String
    });
  } finally {
    connection.dispose();
  }
}

/** A kernel, and the notebook that it belongs to. */
interface Target extends Pick<
  FreshKernel,
  'connection' | 'places' | 'policyPath'
> {
  readonly project: Pick<Project, 'file' | 'notebook' | 'granted'>;
  readonly folder: string | null;
  /** For a kernel that nbwarden started. */
  readonly kept?: { readonly confined: boolean };
  /** That kernel runs without safe mode, whatever the snippet's flags say. */
  readonly isUnguarded?: boolean;
}

export function evaluateSnippet(
  { code, timeout, ceiling, flags, signal, ...job }: Snippet,
  { connection, project, folder, places, policyPath, kept, isUnguarded }: Target
): Promise<Evaluation> {
  const safety = job.readOnly
    ? { policy: mergePolicies(), blockMagics: false, replay: null }
    : safetyOf(flags, project, 'guarded', policyPath);
  return evaluate({
    code,
    kernel: connection,
    clock: systemClock,
    timeout,
    ceiling,
    memoryLimit: flags.memoryLimit,
    safety: safety && { ...safety, ...kept },
    // Under --no-safe, a guarded snippet must not leave the guard on for life.
    ownsKernel: kept && flags.safe && !isUnguarded,
    keepsKernel: Boolean(kept),
    places,
    localImports: true,
    advice: job.advice(folder),
    analyzer: loadAnalyzer,
    signal
  });
}
