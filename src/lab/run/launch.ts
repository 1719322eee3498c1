// The engine's host for an open notebook.
import { faultOf, type Reason, type Warning } from '../../core/run/reasons';
import { findChapter } from '../../core/notebook/chapters';
import { systemClock } from '../../core/util/clock';
import { messageOf } from '../../core/util/errors';
import type { Choice, Host, RunOptions } from '../../core/run/host';
import type { StepQueue } from '../../core/run/steps';
import type { Cell, Output } from '../../core/notebook/notebook';
import { DEFAULT_OPTIONS, readOptions } from '../../core/run/options';
import { Run } from '../../core/run/run';
import type {
  Execution,
  Preparation,
  PrepareRequest
} from '../../core/run/runner';
import { mayWiden } from '../../core/run/widen';
import { KernelRunner } from '../../kernel/runner';
import type { LabNotebook, NotebookChange } from '../common/labNotebook';
import { cellAdvice } from './advice';
import { defaultOrigin } from './cellOptions';
import type { NotebookRuns, RunRequest } from './notebookRuns';
import { overlay } from './overlay';
import { sendCell } from './sender';
import { connectSession } from './session';
import { isBlank } from './notebookWithLog';

export interface Launched {
  readonly run: Run;
  /** Ends the run at once, whatever it waits for. */
  abandon(reason: Reason): void;
}

interface Listener extends Pick<Host, 'onProgress' | 'onCell'> {
  onWarning(warning: Warning): void;
}

/** The engine knows only the ids in the file, so it is told positions. */
function byPosition(notebook: LabNotebook, choice: Choice): Choice {
  if ('cell' in choice && choice.cell !== undefined) {
    const index = notebook.indexOf(notebook.find(choice.cell));
    return { ...choice, cell: `@${index + 1}` };
  }
  return 'chapter' in choice
    ? {
        ...choice,
        chapter: findChapter(notebook.withLiveIds(), choice.chapter).ref
      }
    : choice;
}

/** Joins the engine to a live notebook and starts it. Throws `InputError`. */
export function launch(
  runs: NotebookRuns,
  order: RunRequest,
  { onWarning, ...own }: Listener
): Launched {
  const { env, notebook, renderQueue } = runs;
  const { interactive = true } = order;
  const options: RunOptions = {
    ...DEFAULT_OPTIONS,
    ...readOptions('settings', env.settings.current),
    ...order,
    choice: byPosition(notebook, order.choice),
    // A change of these in the Settings Editor counts from the next cell on.
    get defaultTimeout() {
      return env.settings.current.timeout;
    },
    get defaultOrigin() {
      return defaultOrigin(runs);
    },
    get defaultMemoryLimit() {
      return env.settings.current.memoryLimit;
    },
    get skipTags() {
      return env.settings.current.skipTags;
    },
    fingerprints: 'honour',
    usesResults: true,
    outputs: true
  };
  const safety = runs.safety();
  const { sessionContext } = runs.panel;
  const runner = new KernelRunner({
    clock: systemClock,
    kernel: () => sessionContext.session?.kernel ?? null,
    send: (cell, metadata) => sendCell(runs, cell, metadata, interactive),
    canAnswer: () => interactive
  });

  function backUp(): Promise<unknown> {
    const { turns } = run.progress;
    // Which cells these need is not known yet.
    const keys = mayWiden(options.choice)
      ? notebook.cells().map(cell => cell.key)
      : turns;
    return runs.earlier
      .backUp(keys)
      .catch(error =>
        onWarning({ kind: 'no-backup', error: messageOf(error) })
      );
  }

  async function getReady(request: PrepareRequest): Promise<Preparation> {
    const { choice } = options;
    if (order.preview && interactive && choice.kind === 'needed') {
      const { previewNeeded } = await import('./preview');
      if (!(await previewNeeded(runs, run.progress.turns, request.signal))) {
        return { kind: 'unavailable', reason: { kind: 'declined' } };
      }
    }
    if (!sessionContext.session?.kernel) {
      request.onPhase({ kind: 'waiting', on: 'kernel-start' });
    }
    const backedUp = backUp();
    await Promise.all([
      safety.refresh(),
      connectSession(env, runs.panel, interactive)
    ]);
    const kernel = await runner.prepare(request);
    await backedUp;
    if (
      kernel.kind === 'ready' &&
      choice.kind !== 'resume' &&
      !request.signal.aborted
    ) {
      runs.lastRuns.setAsideUnfinished(kernel.incarnation);
      await runs.logSync.sync(request.signal);
    }
    return kernel;
  }

  /** The engine may add to the outputs of a cell that did not succeed, so that one is drawn first. */
  function drawnOnFailure(execution: Execution): Execution {
    void execution.outcome.then(
      ({ verdict }) => verdict.kind === 'ok' || renderQueue.flush()
    );
    return execution;
  }

  function queue(cells: readonly Cell[], alone: boolean): StepQueue | null {
    const steps = runner.queue(cells, alone);
    return (
      steps &&
      overlay(steps, {
        follow: (...args) => drawnOnFailure(steps.follow(...args))
      })
    );
  }

  /** For a cell that waits to be drawn, the list fills before its report is passed on. */
  function outputs(key: string): Output[] {
    if (renderQueue.isEmpty) {
      return notebook.outputs(key);
    }
    const list: Output[] = [];
    renderQueue.add(() => notebook.outputs(key).forEach(one => list.push(one)));
    return list;
  }

  const lastDuration = runs.store.durations();
  const run = new Run(
    {
      ...own,
      notebook: overlay(notebook, { outputs }),
      runState: runs.lastRuns.runState,
      clock: systemClock,
      advice: cellAdvice(env.trans),
      trans: env.trans,
      runner: {
        prepare: request =>
          new Promise(resolve => {
            const cancel = (): void => resolve({ kind: 'cancelled' });
            request.signal.addEventListener('abort', cancel);
            if (request.signal.aborted) {
              return cancel();
            }
            getReady(request).then(resolve, error =>
              resolve({ kind: 'unavailable', reason: faultOf(error) })
            );
          }),
        run: request => drawnOnFailure(runner.run(request)),
        results: query => runner.results(query),
        queue
      },
      queue: { ahead: Infinity, alone: true },
      get places() {
        return safety.places;
      },
      analyzer: () => safety.analyzer(),
      safety: () => safety.inForce(),
      onAnalysed: facts => safety.onAnalysed(facts),
      ask: interactive
        ? (question, signal) => safety.ask(question, signal)
        : undefined,
      askEffect: interactive
        ? (cell, block, signal) => safety.askEffect(cell, block, signal)
        : undefined,
      isBlank: key => isBlank(runs, key),
      lastDuration: cell => lastDuration(cell.source)
    },
    options
  );
  const abandon = (reason: Reason): void => {
    run.leave(reason);
    runner.abandon('lost', reason);
  };
  const reconsider = (): void => run.reconsider();
  const leave = (): void => run.leave({ kind: 'notebook-closed' });
  // JupyterLab writes timings into the metadata of each cell that it draws.
  const onEdit = (_: unknown, change: NotebookChange): void =>
    run.reconsider(change.kind === 'cell-metadata' ? change.key : undefined);
  notebook.changed.connect(onEdit);
  const sources = [env.settings.changed, safety.changed];
  sources.forEach(signal => signal.connect(reconsider));
  window.addEventListener('pagehide', leave);
  void run.done.then(() => {
    sources.forEach(signal => signal.disconnect(reconsider));
    notebook.changed.disconnect(onEdit);
    window.removeEventListener('pagehide', leave);
  });
  return { run, abandon };
}
