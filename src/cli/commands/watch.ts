// `nbwarden exec --watch`: keeps its kernel, and runs what changed at each save of the notebook or of a file that it reads.
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeUnwatched } from '../../core/stale/wording';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import { restAfter } from '../../core/util/polling';
import { ENGLISH } from '../../core/util/translator';
import { findOpenNotebook } from '../beside/openNotebook';
import { FileChanges } from '../kept/fileChanges';
import { describeRenewal, KeptNotebook } from '../kept/keptNotebook';
import { publishDuring, type Outlet } from '../kept/publishing';
import { openKernels, type Kernels } from '../kernels/kernels';
import { Recording } from '../notebook/recording';
import { wasRefused } from '../notebook/save';
import { absolute } from '../system/files';
import { catchInterrupts } from '../system/interrupts';
import { canAsk } from '../terminal/ask';
import { CellLog } from '../terminal/cellLog';
import { inline, Screen } from '../terminal/screen';
import { printWarnings } from '../terminal/summary';
import { answerEval } from '../watches/answer';
import { listenForEval } from '../watches/listener';
import {
  destinationOf,
  execJob,
  openSource,
  printOutcome,
  warnIfUnsaved,
  type ExecFlags
} from './exec';

/** Polling sees a save that replaces the file, and works on mounted and network disks. */
const POLL_MS = 150;
const LEAST_FILES_MS = 400;

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = fs.statSync(file);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return '';
  }
}

/** What a person edits. Outputs are left out, so that a save of them starts no run. */
function contentsOf(recording: Recording): string {
  const { kernelspec, nbwarden } = recording.metadata();
  const cells = recording
    .cells()
    .map(({ type, source, metadata }) => [
      type,
      source,
      metadata.tags,
      asObject(metadata.nbwarden).timeout
    ]);
  return JSON.stringify([kernelspec, nbwarden, cells]);
}

class Watch {
  private readonly _kept = new KeptNotebook();
  private readonly _screen: Screen;
  private readonly _files: FileChanges;
  private _recording: Recording | undefined;
  private _filesDue = 0;
  /** Stops listening for the Enter that reruns the cells which read a server. */
  private _withdrawOffer: (() => void) | undefined;
  private _withRemote = false;
  /** The notebook as the last run read it. */
  private _ran: string | undefined;
  /** The project file as the last run left it, if that run was short of an approval. */
  private _awaited:
    { readonly path: string; readonly stamp: string } | undefined;

  constructor(
    private readonly _path: string,
    private readonly _flags: ExecFlags,
    private readonly _kernels: Kernels,
    private readonly _signal: AbortSignal
  ) {
    this._screen = Screen.beside(_flags.json);
    this._files = new FileChanges(this._kept, _flags);
  }

  /** Only the first run throws `InputError`: after it, the next save may mend the fault. */
  async untilStopped(): Promise<void> {
    let seen = this._stamp();
    let polled = seen;
    const stopListening = await this._listen();
    try {
      await this._runIfChanged();
      while (!this._signal.aborted) {
        await sleep(POLL_MS);
        const stamp = this._stamp();
        // An editor that writes in place is given time to finish.
        const isAtRest = stamp === polled;
        polled = stamp;
        if (
          this._withRemote ||
          (this._awaited &&
            this._awaited.stamp !== stampOf(this._awaited.path)) ||
          (await this._hasChangedFile())
        ) {
          this._ran = this._awaited = undefined;
          seen = 'unread';
        }
        if (isAtRest && stamp !== seen && !this._signal.aborted) {
          seen = stamp;
          await this._runIfChanged().catch(error => this._onFault(error));
        }
      }
    } finally {
      stopListening?.();
      this._withdrawOffer?.();
      this._kept.end('restarted');
    }
  }

  /** The watch is of use without `eval`, as in a home that cannot be written. */
  private _listen(): Promise<(() => void) | void> {
    const { _kept: kept, _flags: flags } = this;
    return listenForEval(absolute(this._path), (request, signal) =>
      answerEval(
        { kept, flags, file: this._recording?.file },
        request,
        AbortSignal.any([signal, this._signal])
      )
    ).catch(error =>
      printWarnings(this._screen, [
        `\`nbwarden eval\` will not find this kernel: ${messageOf(error)}`
      ])
    );
  }

  /** Of the notebook, and of the files that a text notebook includes. */
  private _stamp(): string {
    const included = Object.keys(this._recording?.file.text?.readFiles ?? {});
    return [absolute(this._path), ...included].map(stampOf).join(' ');
  }

  private async _hasChangedFile(): Promise<boolean> {
    const start = performance.now();
    if (!this._recording || start < this._filesDue) {
      return false;
    }
    const hasChanged = await this._files.hasChanged(
      this._recording,
      this._signal
    );
    this._filesDue =
      start + restAfter(performance.now() - start, LEAST_FILES_MS);
    return hasChanged;
  }

  private _offerRemote(indexes: readonly number[]): void {
    const { stdin } = process;
    const offer = canAsk() ? ' Press Enter to run that again.' : '';
    this._screen.line(describeUnwatched(ENGLISH, indexes) + offer);
    if (offer) {
      const accept = (): void => void (this._withRemote = true);
      stdin.once('data', accept).resume();
      this._withdrawOffer = () => stdin.off('data', accept).pause();
    }
  }

  private _onFault(error: unknown): void {
    if (!(error instanceof InputError)) {
      throw error;
    }
    this._ran = undefined;
    printWarnings(this._screen, [error.message]);
    this._screen.line('Waiting for the next save.');
  }

  private async _runIfChanged(): Promise<void> {
    const { _flags: flags, _screen: screen, _kept: kept } = this;
    const withRemote = this._withRemote;
    this._withRemote = false;
    const read: Outlet['read'] = () => openSource(this._path, flags);
    const { file, dest } = await read();
    const recording = new Recording(file);
    const contents = contentsOf(recording);
    if (contents === this._ran) {
      return;
    }
    const saves = destinationOf(file, dest, flags) !== undefined;
    if (!kept.hasKernel) {
      warnIfUnsaved(file, flags);
    }
    this._ran = contents;
    this._recording = recording;
    this._withdrawOffer?.();
    await this._files.beforeRun(recording);
    const log = new CellLog(screen, recording, flags);
    const run = { recording, flags, kernels: this._kernels, screen, log };
    const job = execJob(run, this._signal);
    const running = kept.exclusively(this._signal, () =>
      kept.run(recording, {
        ...job,
        options: {
          ...job.options,
          choice: { kind: 'changed', cell: flags.needed, withRemote }
        },
        onRenewal: renewal =>
          renewal !== 'first' && screen.line(describeRenewal(renewal))
      })
    );
    const findOpen = async (): ReturnType<Outlet['findOpen']> =>
      dest || file.text ? null : findOpenNotebook(file.path, flags.server);
    const saved = saves
      ? await publishDuring(running, kept.results, recording, {
          read,
          findOpen,
          refills: true
        })
      : undefined;
    const ran = await running;
    if (
      ran.status === 'passed' &&
      !ran.cells.length &&
      !flags.json &&
      !(saved && 'why' in saved)
    ) {
      screen.line('Nothing is out of date.');
    } else {
      await printOutcome(
        run,
        ran,
        wasRefused(recording, ran) ? undefined : saved
      );
    }
    if (ran.unwatched) {
      this._offerRemote(ran.unwatched);
    }
    const { path } = job.project;
    const isShort = ran.cells.some(
      ({ status }) => status === 'refused' || status === 'blocked'
    );
    this._awaited = isShort ? { path, stamp: stampOf(path) } : undefined;
    if (!this._signal.aborted) {
      screen.line(
        screen.paint('dim', inline(`Watching ${file.name}. Ctrl+C ends this.`))
      );
    }
  }
}

export async function watch(path: string, flags: ExecFlags): Promise<number> {
  const kernels = await openKernels(flags);
  const interrupts = catchInterrupts();
  try {
    await new Watch(path, flags, kernels, interrupts.signal).untilStopped();
    return interrupts.exitCode()!;
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
