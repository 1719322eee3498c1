import { clearFingerprint } from '../../core/run/fingerprint';
import { asObject } from '../../core/util/json';
import { RunMemory } from '../../core/run/memory';
import { isSettled, type CellReport } from '../../core/run/report';
import type { LabNotebook } from '../labNotebook';
import type { StockExecution } from './kernelWatch';
import { restoreResult, type SavedResult } from './savedResult';
import type { NotebookStore } from './store';

/** What Resume takes over from the run that it goes on with. */
export interface Terms {
  readonly timeout?: number;
  readonly keepGoing?: boolean;
}

/** Saving takes time in proportion to the notebook, so it is not done for each cell. */
const SAVE_AFTER_MS = 2000;

/** What became of one notebook's cells, in runs and outside them. */
export class History {
  readonly outcomes = new Map<string, CellReport>();
  private _terms: Terms | null = null;
  /** Of the last run, but for one of a single cell. */
  private _turns: readonly string[] = [];
  private _kernelId: string | null = null;
  private _running: string | null = null;
  private _saving: number | undefined;
  private _isClosed = false;
  private _memory: RunMemory | null = null;
  /** For each held cell, the cell that holds it. */
  private readonly _holders = new Map<string, string>();
  private readonly _earlier = new Map<string, SavedResult>();

  constructor(
    private readonly _notebook: LabNotebook,
    private readonly _store: NotebookStore
  ) {}

  /** Ask only once the notebook has loaded: saved cells are matched with its own. */
  get memory(): RunMemory {
    if (!this._memory) {
      const { memory } = asObject(this._store.unfinished);
      this._memory = memory
        ? RunMemory.restore(memory, this._notebook.cells())
        : new RunMemory();
    }
    return this._memory;
  }

  get terms(): Terms {
    const { timeout, keepGoing } =
      this._terms ?? asObject(this._store.unfinished);
    return {
      timeout: typeof timeout === 'number' ? timeout : undefined,
      keepGoing: typeof keepGoing === 'boolean' ? keepGoing : undefined
    };
  }

  /** Writes what Resume and holds need after a reload, if that has changed. */
  flush(): void {
    if (this._saving === undefined) {
      return;
    }
    clearTimeout(this._saving);
    this._saving = undefined;
    const { memory, _running: running } = this;
    if (running === null && !memory.canResume && !memory.setbacks.size) {
      this._store.unfinished = undefined;
      return;
    }
    const cells = this._notebook.cells();
    let saved = memory;
    if (running !== null) {
      // If a reload finds this, nobody saw the cell end.
      saved = RunMemory.restore(memory.save(cells), cells);
      saved.setBack(running, 'cancelled');
    }
    this._store.unfinished = {
      ...this.terms,
      kernel: this._kernelId,
      memory: saved.save(cells)
    };
  }

  close(): void {
    this.flush();
    this._isClosed = true;
  }

  /** A cell may have come back under a new key, as when a file without ids is reloaded. */
  rematch(): void {
    // While a save is due, the store is behind and the old cells are gone.
    if (this._memory && this._saving === undefined && this._store.unfinished) {
      this._memory = null;
    }
  }

  /** Notes the notebook's kernel. False if what is remembered happened on another. */
  enterKernel(id: string | null): boolean {
    const earlier = this._kernelId ?? asObject(this._store.unfinished).kernel;
    const isSame = !earlier || earlier === id;
    this._kernelId = id;
    return isSame;
  }

  restarted(): void {
    this._turns = [];
    this.memory.restarted();
    this._saveSoon();
  }

  noteRunning(key: string | null): void {
    this._running = key;
    this._saveSoon();
  }

  /** Makes Resume begin at this cell. False if the last run did not choose it. */
  rewindTo(key: string): boolean {
    const position = this._turns.indexOf(key);
    if (position >= 0) {
      this.memory.advance(this._turns, position);
    }
    return position >= 0;
  }

  beginRun(turns: readonly string[], terms: Terms): void {
    this._turns = turns;
    this._terms = terms;
    for (const [key, { status }] of this.outcomes) {
      if (status === 'not-run') {
        this.outcomes.delete(key);
      }
    }
  }

  /** `source` is what was sent, if the cell was. */
  ranInRun(key: string, report: CellReport, source: string | undefined): void {
    if (isSettled(report)) {
      this.outcomes.delete(key);
    } else {
      this.outcomes.set(key, report);
    }
    if (report.heldBy !== undefined) {
      this._holders.set(key, this._notebook.cells()[report.heldBy].key);
    }
    if (report.status === 'ok' && source !== undefined) {
      this._store.noteDuration(source, report.seconds);
    }
    if (report.status === 'ok' || report.status === 'error') {
      this._earlier.delete(key);
    }
  }

  ranOutside(key: string, { source, ending, seconds }: StockExecution): void {
    this.outcomes.delete(key);
    if (ending === 'ok') {
      this.memory.finished({ key, source });
      this._store.noteDuration(source, seconds);
    } else {
      this.memory.setBack(key, ending);
    }
    if (ending !== 'cancelled') {
      this._earlier.delete(key);
      clearFingerprint(this._notebook, key);
    }
    this._saveSoon();
  }

  /** The cell that holds this one, as long as it does. */
  holder(key: string): string | undefined {
    const holder = this._holders.get(key) ?? '';
    return this.memory.setbacks.has(holder) && this._notebook.model(holder)
      ? holder
      : undefined;
  }

  /** Of several attempts that do not finish, only the first replaces a whole result. */
  keepEarlier(key: string, result: SavedResult): void {
    if (!this._earlier.has(key)) {
      this._earlier.set(key, result);
    }
  }

  canRestore(key: string): boolean {
    return Boolean(this._earlier.get(key)?.outputs.length);
  }

  restoreEarlier(key: string): void {
    const model = this._notebook.codeModel(key);
    const earlier = this._earlier.get(key);
    this._earlier.delete(key);
    if (model && earlier) {
      restoreResult(model, earlier);
    }
  }

  private _saveSoon(): void {
    if (!this._isClosed) {
      this._saving ??= window.setTimeout(() => this.flush(), SAVE_AFTER_MS);
    }
  }
}
