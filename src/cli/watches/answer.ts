// What a watch does with the code that `eval` sends.
import { notEvaluated, type Evaluation } from '../../kernel/evaluate';
import type { RunFlags } from '../flags/flags';
import { Project } from '../headless/project';
import { evaluateOnRunning } from '../kept/evaluateKept';
import type { KeptNotebook } from '../kept/keptNotebook';
import { kernelFolder } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import { hiddenIn } from '../notebook/reported';
import { terminalAdvice } from '../terminal/advice';
import type { WatchRequest } from './registry';

/** Our own words, which programs read. */
const SPARED = ['status', 'output_type', 'effect', 'kind'];
const STAYS_GUARDED =
  "--no-safe does not count, since a watch's kernel stays guarded. Allow an effect with an --ok-… flag";

export interface Watched {
  readonly kept: KeptNotebook;
  /** As the last run read it. */
  readonly file: NotebookFile | undefined;
  readonly flags: RunFlags;
}

/** The code gets the rights of `eval`'s own flags, as in any other kernel. */
export async function answerEval(
  { kept, file, flags }: Watched,
  { code, timeout, flags: own }: WatchRequest,
  signal: AbortSignal
): Promise<Evaluation> {
  if (!file) {
    return notEvaluated('no active kernel: the watch has not run yet.');
  }
  const evaluation = await evaluateOnRunning(kept, {
    code,
    timeout,
    signal,
    flags: {
      ...own,
      safe: own.safe || flags.safe,
      memoryLimit: flags.memoryLimit
    },
    isUnguarded: !flags.safe,
    project: new Project(file.path, false),
    folder: flags.server ? null : kernelFolder(file.path, flags),
    advice: folder => (remedy, cell) =>
      terminalAdvice(folder)(hiddenIn(file, remedy), cell)
  });
  const more = flags.safe && !own.safe ? [STAYS_GUARDED] : [];
  const whole = { ...evaluation, warnings: [...evaluation.warnings, ...more] };
  return file.secrets?.hideIn(whole, SPARED) ?? whole;
}
