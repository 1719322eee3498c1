import { clearFingerprint } from '../../core/fingerprint';
import { asObject } from '../../core/json';
import { RunMemory } from '../../core/memory';
import { isSettled, type CellReport } from '../../core/report';
import type { LabNotebook } from '../labNotebook';
import type { StockExecution } from './kernelWatch';
import { restoreResult, type SavedResult } from './savedResult';
import type { NotebookStore } from './store';

/** What Resume takes over from the run that it goes on with. */
export interface Terms {
  readonly timeout?: number;
  readonly keepGoing?: boolean;
}

/** What became of one notebook's cells, in runs and outside them. */
export class History {
  readonly outcomes = new Map<string, CellReport>();
  terms: Terms = {};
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
      const { memory, timeout, keepGoing } = asObject(this._store.unfinished);
      this._memory = memory
        ? RunMemory.restore(memory, this._notebook.cells())
        : new RunMemory();
      this.terms = {
        timeout: typeof timeout === 'number' ? timeout : undefined,
        keepGoing: typeof keepGoing === 'boolean' ? keepGoing : undefined
      };
    }
    return this._memory;
  }

  /** A cell that is `running` will end unseen if this is what a reload finds. */
  save(running: string | null = null): void {
    const { memory } = this;
    if (!memory.canResume && !memory.setbacks.size && !running) {
      this._store.unfinished = undefined;
      return;
    }
    const cells = this._notebook.cells();
    const copy = running && RunMemory.restore(memory.save(cells), cells);
    if (copy) {
      copy.setBack(running, 'cancelled');
    }
    this._store.unfinished = {
      ...this.terms,
      memory: (copy || memory).save(cells)
    };
  }

  beginRun(terms: Terms): void {
    this.terms = terms;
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
      this.memory.finished(key);
      this._store.noteDuration(source, seconds);
    } else {
      this.memory.setBack(key, ending);
    }
    if (ending !== 'cancelled') {
      this._earlier.delete(key);
      clearFingerprint(this._notebook, key);
    }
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
}
