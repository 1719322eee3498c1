// A notebook's page without a DOM: the real engine and the real recovery, on a real connection.
import { KernelConnection } from '@jupyterlab/services';
import { outlineOf } from '../../src/core/notebook/notebook';
import { OutputArea } from '../../src/core/notebook/outputArea';
import { OutputRouter } from '../../src/core/notebook/outputMessages';
import { Snapshot } from '../../src/core/run/analysisCache';
import { RunState } from '../../src/core/run/runState';
import { Run } from '../../src/core/run/run';
import { systemClock, type Clock } from '../../src/core/util/clock';
import { KernelRunner } from '../../src/kernel/runner';
import { OutputLogClient } from '../../src/lab/recovery/outputLog';
import type { News } from '../../src/lab/recovery/host';
import { Recovery } from '../../src/lab/recovery/recovery';
import { analyzer } from '../core/analysed';

export interface SavedCell {
  source: string;
  outputs: any[];
  count: number | null;
  /** Default: code, with its index for an id. */
  type?: any;
  id?: string;
  metadata?: any;
}

/** Recovery's pauses are for a person's patience and a server's load. */
const HASTE = 5;
const hastyClock: Clock = {
  now: () => systemClock.now() * HASTE,
  after: (seconds, callback) => systemClock.after(seconds / HASTE, callback)
};

/** The library does these by itself, and leaves the rejection unhandled if it is closed meanwhile. */
export function quietly(kernel: KernelConnection) {
  const reconnect = kernel.reconnect.bind(kernel);
  kernel.reconnect = () => reconnect().catch(() => undefined);
  const requestInfo = kernel.requestKernelInfo.bind(kernel);
  kernel.requestKernelInfo = () => requestInfo().catch(() => undefined);
  return kernel;
}

export class Page {
  readonly cells: SavedCell[];
  readonly kernel: KernelConnection;
  readonly recovery: Recovery;
  readonly runState: RunState;
  run: Run | null = null;
  /** How each of its runs ended. */
  readonly endings: string[] = [];
  /** What recovery has had to tell. */
  readonly news: News[] = [];
  private readonly _notebook;
  private _runner?: KernelRunner;
  /** The request that writes to each cell. */
  private readonly _live = new Map<number, unknown>();
  private readonly _finished = new Set<string>();
  private _isClosed = false;
  private _starting = 0;

  /** `remembered` is what `close` returned in the same browser. */
  constructor(
    private readonly _file: {
      path: string;
      root: string;
      cells: SavedCell[];
      metadata?: any;
    },
    model: { id: string; name: string },
    serverSettings,
    remembered?: unknown
  ) {
    const cells = (this.cells = structuredClone(_file.cells));
    const cell = (key: string) =>
      cells[key] && {
        key,
        id: cells[key].id ?? key,
        type: cells[key].type ?? 'code',
        source: cells[key].source,
        metadata: cells[key].metadata ?? {}
      };
    const notebook = (this._notebook = {
      path: _file.path,
      revision: 0,
      metadata: () => _file.metadata ?? {},
      cells: () => Object.keys(cells).map(cell),
      cell,
      setCellMetadata: (key, name, value) =>
        void (cells[key].metadata = { ...cells[key].metadata, [name]: value }),
      outputs: key => cells[key].outputs,
      savedOutline: key => outlineOf(cells[key].outputs),
      appendOutput: (key, output) => void cells[key].outputs.push(output)
    });
    this.runState = RunState.restore(remembered, notebook.cells());
    this.kernel = quietly(new KernelConnection({ model, serverSettings }));
    const nothing = () => undefined;
    this.recovery = new Recovery(
      {
        notebook,
        clock: hastyClock,
        isShared: false,
        savedAt: 0,
        mayHavePlan: true,
        savedSteps: undefined,
        runState: () => this.runState,
        recordsStock: () => true,
        snapshot: async () =>
          new Snapshot(notebook.cells(), analyzer, { skipTags: [] }),
        advice: () => '',
        indexOf: Number,
        countOf: key => cells[key].count,
        show: (key, { outputs, count }) => {
          this._live.delete(Number(key));
          Object.assign(cells[key], { outputs, count });
        },
        isInOwnRun: key =>
          !!this.run?.progress.turns.includes(key) && !this._finished.has(key),
        resume: () => void this.start('resume'),
        showBusy: nothing,
        onKernel: nothing,
        onRun: nothing,
        onRunEnded: nothing,
        onCell: nothing,
        onExecuted: nothing,
        onChange: nothing,
        onNews: news => void this.news.push(news)
      },
      new OutputLogClient(serverSettings, () => _file.path)
    );
    this.recovery.setKernel(this.kernel);
  }

  get isBusy() {
    return this._starting > 0 || this.run !== null || this.recovery.isBusy;
  }

  /** Does nothing where JupyterLab would refuse. */
  async start(kind: 'all' | 'resume', options = {}, host = {}) {
    this._starting++;
    const isKnown = await this.recovery.catchUp(300, async () => undefined);
    this._starting--;
    const isRefused = this.run || this.recovery.run || this._isClosed;
    if (
      !isKnown ||
      isRefused ||
      (kind === 'resume' && !this.runState.canResume)
    ) {
      return;
    }
    const { root } = this._file;
    this._finished.clear();
    this._runner = new KernelRunner({
      clock: systemClock,
      kernel: () => this.kernel,
      send: ({ key, source }, metadata) =>
        this._send(Number(key), source, metadata)
    });
    this.run = new Run(
      {
        notebook: this._notebook,
        runner: this._runner,
        queue: { ahead: Infinity, alone: true },
        clock: systemClock,
        places: { root, folder: root },
        advice: () => '',
        runState: this.runState,
        analyzer: async () => analyzer,
        safety: () => null,
        onCell: key => this._finished.add(key),
        ...host
      },
      {
        choice: { kind },
        defaultTimeout: 600,
        keepGoing: false,
        skipTags: [],
        fingerprints: 'honour',
        hold: true,
        localImports: false,
        outputs: false,
        ...options
      }
    );
    this.recovery.onRunStarted();
    const report = await this.run.done;
    this.run = null;
    this.endings.push(report.message || report.status);
    this.recovery.onRunEnded(report);
    return report;
  }

  /** As JupyterLab's own Run All. */
  runAllStock() {
    this.cells.forEach(({ source }, index) =>
      this._send(index, source, {}).begin()
    );
  }

  stop() {
    (this.run ?? this.recovery.run)?.stop();
  }

  edit(index: number, source: string) {
    this.cells[index].source = source;
    this._notebook.revision++;
    this.run?.reconsider();
    this.recovery.onEdit(String(index));
  }

  save() {
    const end = this.recovery.beginSave();
    this._file.cells = structuredClone(this.cells);
    return end();
  }

  /** Returns what the browser remembers. A page that crashes tells the kernel nothing. */
  close(isCrash: boolean): unknown {
    const cells = this._notebook.cells();
    const runState = RunState.restore(this.runState.save(cells), cells);
    if (this.recovery.isResumeInKernel(this.run !== null)) {
      runState.advance([], 0);
    }
    const reason = { kind: 'notebook-closed' } as const;
    this._isClosed = true;
    this.recovery.close(false);
    if (!isCrash) {
      this.run?.leave(reason);
    }
    this.kernel.dispose();
    this._runner?.abandon('lost', reason);
    return runState.save(cells);
  }

  private _send(index: number, code: string, metadata: object) {
    const future = this.kernel.requestExecute(
      { code, stop_on_error: false, allow_stdin: false },
      false,
      {
        ...metadata,
        cellId: this.cells[index].id ?? String(index)
      }
    );
    const cell = this.cells[index];
    const [router, area] = [new OutputRouter(), new OutputArea()];
    const isLive = () => this._live.get(index) === future;
    future.done.catch(() => undefined);
    future.onIOPub = ({ header, content }: any) => {
      if (isLive()) {
        router.apply(header.msg_type, content, area);
        cell.outputs = area.outputs();
        cell.count = content.execution_count ?? cell.count;
      }
    };
    let before: Partial<SavedCell> = {};
    return {
      future,
      begin: () => {
        before = { outputs: cell.outputs, count: cell.count };
        this._live.set(index, future);
        Object.assign(cell, { outputs: [], count: null });
      },
      undo: () => isLive() && Object.assign(cell, before)
    };
  }
}
