// Keeps a notebook's record of executions equal to the one in its kernel.
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Kernel } from '@jupyterlab/services';
import { Signal } from '@lumino/signaling';
import type { Execution, KernelRecord } from '../../core/stale/record';
import { systemClock } from '../../core/util/clock';
import { asObject } from '../../core/util/json';
import type { KernelHistory } from '../../kernel/history';
import type { LabNotebook } from '../common/labNotebook';
import { Attribution } from './attribution';

export interface RecordOwner {
  readonly notebook: LabNotebook;
  record(): KernelRecord;
  /** A run notes its own cells, and the kernel is asked when it has ended. */
  isRunning(): boolean;
}

/** Of quiet, so that no question comes between cells that are sent in a row. */
const QUIET_MS = 50;
/** A cell in compiled code can keep the kernel from answering. */
const PATIENCE_MS = 3000;

function isSame(a: readonly Execution[], b: readonly Execution[]): boolean {
  return (
    a.length === b.length &&
    a.every(
      ({ key, source, ending, bindings }, at) =>
        key === b[at].key &&
        source === b[at].source &&
        ending === b[at].ending &&
        bindings === b[at].bindings
    )
  );
}

/** A kernel that is not IPython keeps no record, and the page goes by what it has seen. */
export class RecordSync {
  readonly changed = new Signal<this, void>(this);
  private readonly _attribution: Attribution;
  private _history: KernelHistory | undefined;
  /** The kernel may have run something since it was last asked. */
  private _isBehind = true;
  /** A kernel in which it does not work is not asked over and over. */
  private _wasStarted = false;
  private _announced = 0;
  private _timer: number | undefined;
  private _work: Promise<void> = Promise.resolve();

  constructor(
    private readonly _context: NotebookPanel['context'],
    private readonly _owner: RecordOwner
  ) {
    this._attribution = new Attribution(_owner.notebook);
    const { sessionContext: session } = _context;
    void _context.ready.then(() => this.syncSoon());
    session.iopubMessage.connect((_, { content, parent_header: parent }) => {
      if (
        asObject(content).execution_state === 'idle' &&
        asObject(parent).msg_type === 'execute_request'
      ) {
        this._fallBehind();
      }
    });
    session.statusChanged.connect(() => this._isBehind && this.syncSoon());
    session.connectionStatusChanged.connect(() => this._fallBehind());
  }

  /** The kernel is gone, or is another one. */
  forget(): void {
    this._history = undefined;
    this._wasStarted = false;
    this._fallBehind();
    this.changed.emit();
  }

  /** The page has noted an execution by itself. */
  noted(): void {
    this._fallBehind();
    if (!this._history) {
      this.changed.emit();
    }
  }

  /** Also for when cells have come or gone, since an execution may then belong to another. */
  syncSoon(): void {
    clearTimeout(this._timer);
    this._timer = window.setTimeout(() => {
      if (this._kernel?.status === 'idle' && !this._owner.isRunning()) {
        void this.sync();
      }
    }, QUIET_MS);
  }

  /** Never rejects. Call it in a run only before its first cell. */
  sync(): Promise<void> {
    const giveUp = () =>
      new Promise((_, reject) => setTimeout(reject, PATIENCE_MS));
    return (this._work = this._work
      .then(() => Promise.race([this._read(), giveUp()]))
      .then(
        () => undefined,
        () => void (this._isBehind = true)
      ));
  }

  private _fallBehind(): void {
    this._isBehind = true;
    this.syncSoon();
  }

  private get _kernel(): Kernel.IKernelConnection | null {
    const { isReady, isDisposed, sessionContext } = this._context;
    return isReady && !isDisposed
      ? (sessionContext.session?.kernel ?? null)
      : null;
  }

  private async _read(): Promise<void> {
    const { _kernel: kernel } = this;
    if (!kernel || (await kernel.info).implementation !== 'ipython') {
      return;
    }
    const record = this._owner.record();
    const { version } = record;
    if (this._isBehind) {
      const { readHistory, startHistory } =
        await import('../../kernel/history');
      this._isBehind = false;
      let history = await readHistory(kernel, systemClock, this._history);
      if (!history && !this._wasStarted) {
        this._wasStarted = true;
        await startHistory(kernel);
        history = await readHistory(kernel, systemClock);
      }
      // The answer may be older than what the page has noted meanwhile.
      if (kernel !== this._kernel || record.version !== version) {
        return this._fallBehind();
      }
      this._history = history;
      this._wasStarted &&= !history;
    }
    if (this._history) {
      const executions = this._attribution.of(this._history.entries);
      if (!isSame(executions, record.turns)) {
        record.replace(executions);
      }
    }
    if (this._announced !== record.version) {
      this._announced = record.version;
      this.changed.emit();
    }
  }
}
