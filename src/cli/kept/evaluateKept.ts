// Runs a snippet on a notebook's kept kernel.
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { reasonIn } from '../../core/run/reasons';
import { describeReason } from '../../core/run/wording';
import { systemClock } from '../../core/util/clock';
import { ENGLISH } from '../../core/util/translator';
import { notEvaluated, type Evaluation } from '../../kernel/evaluate';
import { KernelMonitor } from '../../kernel/monitor';
import { evaluateSnippet, type Snippet } from '../headless/evaluateLive';
import type { FreshKernel } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import type { KeptJob, KeptNotebook } from './keptNotebook';
import { CELL_STATUSES } from '../../core/run/statuses';

export interface KeptSnippet extends Snippet, Pick<KeptJob, 'project'> {
  /** The kernel runs without safe mode, whatever the snippet's flags say. */
  readonly isUnguarded?: boolean;
  /** The notebook's; null if the kernel is on another machine. */
  readonly folder: string | null;
}

type Lend = (
  work: (kernel: FreshKernel) => Promise<Evaluation>
) => Promise<Evaluation | null>;

/** Starts a kernel, or replaces it, as the job needs. */
export function evaluateKept(
  kept: KeptNotebook,
  file: NotebookFile,
  job: KeptSnippet & Omit<KeptJob, 'flags'>
): Promise<Evaluation> {
  return evaluateInTurn(kept, job, work =>
    kept.use(new Recording(file), job, work)
  );
}

/** Only on the kernel that is there. */
export function evaluateOnRunning(
  kept: KeptNotebook,
  job: KeptSnippet
): Promise<Evaluation> {
  return evaluateInTurn(
    kept,
    job,
    async work =>
      (await kept.useRunning(work)) ??
      notEvaluated('no active kernel: the next run will start one.')
  );
}

/** As on a live kernel, the snippet's limit is also how long it waits for its turn. */
async function evaluateInTurn(
  kept: KeptNotebook,
  job: KeptSnippet,
  lend: Lend
): Promise<Evaluation> {
  const seconds = job.timeout ?? DEFAULT_TIMEOUT;
  const waiting = AbortSignal.any([
    job.signal,
    AbortSignal.timeout(
      Math.ceil(Math.min(seconds > 0 ? seconds : Infinity, 86_400) * 1000)
    )
  ]);
  let evaluation: Evaluation | null = null;
  try {
    evaluation = await kept.exclusively(waiting, () =>
      lend(async kernel => {
        const { connection, places, policyPath, landlock } = kernel;
        const result = await evaluateSnippet(job, {
          connection,
          places,
          policyPath,
          project: job.project,
          folder: job.folder,
          isUnguarded: job.isUnguarded,
          kept: { confined: Boolean(landlock?.ruleset) }
        });
        // Run Changed then puts right what it did to the variables.
        if (job.readOnly) {
          kept.leaveOutOfLog(job.code);
        } else if (CELL_STATUSES[result.status].started) {
          const ending =
            result.status === 'ok' || result.status === 'error'
              ? result.status
              : 'stopped';
          kept.runState.executionLog.add({
            key: null,
            source: job.code,
            ending
          });
        }
        if (
          CELL_STATUSES[result.status].interrupted &&
          KernelMonitor.of(connection, systemClock).isBusyBeside()
        ) {
          kept.end('stuck');
        }
        // A local kernel's connection only learns that it was closed.
        const loss =
          result.status === 'cancelled' &&
          (await Promise.race([kernel.lost, undefined]));
        return loss && loss.kind === 'kernel-died'
          ? {
              ...result,
              status: loss.kind,
              error: describeReason(ENGLISH, loss.reason)
            }
          : result;
      })
    );
  } catch (error) {
    if (!waiting.aborted || error !== waiting.reason) {
      throw error;
    }
  }
  const reason = job.signal.aborted
    ? reasonIn(job.signal.reason)
    : ({ kind: 'kernel-busy', seconds } as const);
  return evaluation ?? notEvaluated(describeReason(ENGLISH, reason));
}
