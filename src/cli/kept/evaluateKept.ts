// Runs a snippet on a notebook's kept kernel.
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { reasonIn } from '../../core/run/reasons';
import { describeReason } from '../../core/run/wording';
import { systemClock } from '../../core/util/clock';
import { ENGLISH } from '../../core/util/translator';
import { notEvaluated, type Evaluation } from '../../kernel/evaluate';
import { KernelMonitor } from '../../kernel/monitor';
import { evaluateSnippet, type Snippet } from '../headless/evaluateLive';
import type { NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import type { KeptJob, KeptNotebook } from './keptNotebook';
import { CELL_STATUSES } from '../../core/run/statuses';

export interface KeptSnippet extends Snippet, Omit<KeptJob, 'flags'> {
  /** The notebook's; null if the kernel is on another machine. */
  readonly folder: string | null;
}

/** As on a live kernel, the snippet's limit is also how long it waits for its turn. */
export async function evaluateKept(
  kept: KeptNotebook,
  file: NotebookFile,
  job: KeptSnippet
): Promise<Evaluation> {
  const seconds = job.timeout ?? DEFAULT_TIMEOUT;
  const waiting = AbortSignal.any([
    job.signal,
    AbortSignal.timeout(Math.ceil(Math.min(seconds, 86_400) * 1000))
  ]);
  let evaluation: Evaluation | null = null;
  try {
    evaluation = await kept.exclusively(waiting, () =>
      kept.use(new Recording(file), job, async kernel => {
        const { connection, places, policyPath, landlock } = kernel;
        const result = await evaluateSnippet(job, {
          connection,
          places,
          policyPath,
          project: job.project,
          folder: job.folder,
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
        return result;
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
