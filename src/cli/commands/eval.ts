// `nbwarden eval`: runs a snippet in a live kernel.
import { buffer } from 'node:stream/consumers';
import { notEvaluated } from '../../kernel/evaluate';
import { terminalAdvice } from '../terminal/advice';
import {
  evaluateLive,
  type LiveEvaluation,
  type LiveJob
} from '../headless/evaluateLive';
import { decodeText } from '../system/files';
import type { SafeFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';
import { evaluateInWatch } from '../watches/client';

export interface EvalFlags extends SafeFlags {
  readonly notebook?: string;
  readonly server?: string;
  readonly timeout?: number;
  readonly inWatch?: boolean;
}

/** A kernel in Jupyter goes before that of a watch. */
async function evaluateWhereItRuns(
  job: LiveJob,
  inWatch = false
): Promise<LiveEvaluation> {
  const live = inWatch ? undefined : await evaluateLive(job);
  if (live && (live.notebook || job.server)) {
    return live;
  }
  const { notebook = 'NOTEBOOK' } = job;
  const start = `start \`nbwarden exec ${notebook} --watch\``;
  return (
    (await evaluateInWatch(job)) ??
    notEvaluated(
      live ? `${live.error} Or ${start}.` : `no active kernel: ${start} first.`
    )
  );
}

export async function evalCode(
  given: string,
  flags: EvalFlags
): Promise<number> {
  const code =
    given === '-'
      ? decodeText(await buffer(process.stdin), 'The code on standard input')
      : given;
  const { notebook, server, timeout } = flags;
  const interrupts = catchInterrupts();
  const evaluation = await evaluateWhereItRuns(
    {
      code,
      notebook,
      server,
      timeout,
      flags,
      signal: interrupts.signal,
      advice: terminalAdvice
    },
    flags.inWatch
  );
  const indent = process.stdout.isTTY ? 2 : undefined;
  process.stdout.write(`${JSON.stringify(evaluation, null, indent)}\n`);
  return interrupts.exitCode() ?? (evaluation.status === 'ok' ? 0 : 1);
}
