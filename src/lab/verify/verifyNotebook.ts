// Runs one saved notebook from the page, on a fresh kernel.
import { emptyReport, withWarnings } from '../../core/run/reportBuilder';
import { reasonIn } from '../../core/run/reasons';
import { verifyAdvice } from '../run/advice';
import type { ServiceManager } from '@jupyterlab/services';
import { systemClock } from '../../core/util/clock';
import { RunState } from '../../core/run/runState';
import {
  checkNotebookSize,
  parseNotebook
} from '../../core/notebook/notebookText';
import { plan } from '../../core/run/plan';
import { type NotebookReport } from '../../core/run/report';
import { Run, type Progress } from '../../core/run/run';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import {
  skippedByVerify,
  VERIFY_OPTIONS
} from '../../core/verify/verification';
import { KernelRunner } from '../../kernel/runner';
import type { SafeMode } from '../safety/safeMode';
import { kernelFor, withFreshKernel } from './freshKernel';

export interface VerifyJob {
  readonly services: ServiceManager.IManager;
  readonly safeMode: SafeMode;
  readonly path: string;
  readonly signal: AbortSignal;
  onProgress(progress: Progress): void;
}

/** No output is kept, so a cell need not send the page more than this. */
const OUTPUT_BUDGET = 1_000_000;

async function read({ services, path }: VerifyJob): Promise<StoredNotebook> {
  const name = 'The file';
  const { size } = await services.contents.get(path, { content: false });
  checkNotebookSize(size ?? 0, name);
  const { content } = await services.contents.get(path, {
    type: 'file',
    format: 'text',
    content: true
  });
  return new StoredNotebook(path, parseNotebook(content, name));
}

/** Runs the saved file on a kernel of its own, and writes nothing. */
export async function verifyNotebook(job: VerifyJob): Promise<NotebookReport> {
  const { services, safeMode, path, signal } = job;
  const { trans } = safeMode;
  const notebook = await read(job);
  const skipped = skippedByVerify(notebook);
  if (skipped || !plan(notebook.cells(), VERIFY_OPTIONS.choice).length) {
    return skipped ?? emptyReport(path, 'passed');
  }
  const permissions = safeMode.permissions(notebook, 'guarded');
  await permissions.refresh();
  if (signal.aborted) {
    return emptyReport(path, 'incomplete', reasonIn(signal.reason), trans);
  }
  const { server } = safeMode;
  const { name, warnings } = await kernelFor(services, notebook.metadata());
  return withFreshKernel(services, server, path, name, async kernel => {
    const runner = new KernelRunner({
      clock: systemClock,
      kernel: () => kernel,
      send: (cell, metadata) => ({
        future: kernel.requestExecute(
          { code: cell.source, allow_stdin: false, stop_on_error: false },
          true,
          metadata
        ),
        undo: () => undefined
      }),
      closes: true,
      outputBudget: OUTPUT_BUDGET,
      canAnswer: () => false
    });
    const running: Run = new Run(
      {
        notebook,
        runner,
        ownsKernel: true,
        queue: { ahead: 64, alone: false },
        clock: systemClock,
        places: permissions.places,
        advice: verifyAdvice(trans),
        trans,
        runState: new RunState(),
        analyzer: () => permissions.analyzerFor(notebook.cells()),
        safety: () => permissions.inForce(),
        onProgress: () => job.onProgress(running.progress)
      },
      {
        ...VERIFY_OPTIONS,
        skipTags: safeMode.settings.live.current.skipTags,
        defaultMemoryLimit: safeMode.settings.live.current.memoryLimit
      }
    );
    const stop = (): void => running.stop(reasonIn(signal.reason));
    signal.addEventListener('abort', stop);
    if (signal.aborted) {
      stop();
    }
    const report = await running.done.finally(() =>
      signal.removeEventListener('abort', stop)
    );
    return withWarnings(report, warnings, trans);
  });
}
