import type { Ruling } from './gate';
import type { Host } from './host';
import { isRunnable, type Cell } from '../notebook/notebook';
import {
  decisiveCell,
  statusOfCells,
  type CellReport,
  type CellStatus,
  type NotebookReport
} from './report';
import type { AnalysisCache } from './analysisCache';

/** Keeps account of a run's cells, and makes its report. */
export class ReportBuilder {
  readonly warnings = new Set<string>();
  /** Why work that the cells left behind did not end, if it did not. */
  unfinished: string | null = null;
  private readonly _entries = new Map<string, CellReport>();
  private readonly _startedAt: number;

  constructor(
    private readonly _host: Host,
    private readonly _analysis: AnalysisCache,
    private readonly _withOutputs: boolean
  ) {
    this._startedAt = _host.clock.now();
  }

  /** `index` is for a cell that is deleted while it runs. */
  enter(cell: Cell, result: Ruling['report'], index?: number): void {
    const report = this._report(cell, result, index);
    this._entries.set(cell.key, report);
    this._host.onCell?.(cell.key, report);
  }

  /** Changes the report of a cell that has had its turn. False if it has not. */
  amend(key: string, changes: Partial<CellReport>): boolean {
    const report = this._entries.get(key);
    if (report) {
      this._entries.set(key, { ...report, ...changes });
      this._host.onCell?.(key, this._entries.get(key)!);
    }
    return Boolean(report);
  }

  statusOf(key: string): CellStatus | undefined {
    return this._entries.get(key)?.status;
  }

  /** The report so far. */
  interim(turns: readonly string[], running: string | null): NotebookReport {
    const cells = turns.flatMap(key => {
      const cell = this._host.notebook.cell(key);
      const message = key === running ? 'running' : 'waiting';
      return (
        this._entries.get(key) ??
        (cell ? this._report(cell, { status: 'not-run', message }) : [])
      );
    });
    return { ...this._frame(cells), status: 'running', message: '' };
  }

  /** Enters the cells that never had their turn. `ending` says why, if no cell's report does. */
  close(turns: readonly string[], ending: string | null): NotebookReport {
    const last = [...this._entries.values()].at(-1);
    const message = ending ?? `the run ended at cell ${(last?.index ?? 0) + 1}`;
    let interrupted = false;
    for (const key of turns) {
      const cell = this._host.notebook.cell(key);
      if (cell && isRunnable(cell) && !this._entries.has(key)) {
        this.enter(cell, { status: 'not-run', message });
        interrupted = true;
      }
    }
    const cells = turns.flatMap(key => this._entries.get(key) ?? []);
    const report = { ...this._frame(cells), status: statusOfCells(cells) };
    const decisive = decisiveCell({ ...report, message: '' });
    if (!decisive && this.unfinished) {
      return { ...report, status: 'incomplete', message: this.unfinished };
    }
    const ownWords =
      interrupted && decisive?.status === 'not-run' ? ending : null;
    return {
      ...report,
      message:
        ownWords ??
        (decisive ? `cell ${decisive.index + 1}: ${decisive.message}` : '')
    };
  }

  private _frame(
    cells: CellReport[]
  ): Omit<NotebookReport, 'status' | 'message'> {
    return {
      path: this._host.notebook.path,
      seconds: roundSeconds(this._host.clock.now() - this._startedAt),
      warnings: [...this.warnings],
      cells
    };
  }

  private _report(
    cell: Cell,
    result: Ruling['report'],
    earlierIndex = -1
  ): CellReport {
    const index = this._analysis.index(cell.key);
    return {
      index: index < 0 ? earlierIndex : index,
      id: cell.id,
      stdout: '',
      stderr: '',
      chapter: this._analysis.now().chapter(cell.key),
      ...(this._withOutputs && { outputs: [] }),
      ...result,
      seconds: roundSeconds(result.seconds ?? 0)
    };
  }
}

function roundSeconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
