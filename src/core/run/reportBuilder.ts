// Keeps account of a run's cells and warnings, and makes its report.
import { magicBelowOptions } from '../notebook/marks';
import { isRunnable, type Cell } from '../notebook/notebook';
import { ENGLISH, type Translator } from '../util/translator';
import type { Block } from '../safety/policy';
import { describeCause } from '../stale/wording';
import type { AnalysisCache } from './analysisCache';
import type { Host } from './host';
import type { Reason, Warning } from './reasons';
import { remedyOf } from './remedy';
import {
  decisiveCell,
  statusOfCells,
  type CellReport,
  type CellStatus,
  type NotebookReport
} from './report';
import type { CellResult } from './verdicts';
import { NOT_WIDENED } from './widen';
import { describeReason, describeWarning } from './wording';

/** The report of a notebook in which no cell was looked at. */
export function emptyReport(
  path: string,
  status: NotebookReport['status'],
  reason?: Reason,
  trans = ENGLISH
): NotebookReport {
  const message = reason ? describeReason(trans, reason) : '';
  const none = { warnings: [], warningReasons: [], cells: [] };
  return { path, status, seconds: 0, message, reason, ...none };
}

export function withWarnings<T extends NotebookReport>(
  report: T,
  more: readonly Warning[],
  trans = ENGLISH
): T {
  const texts = more.map(warning => describeWarning(trans, warning));
  return {
    ...report,
    warnings: [...report.warnings, ...texts],
    warningReasons: [...report.warningReasons, ...more]
  };
}

export class ReportBuilder {
  /** Why the run is incomplete even if all its cells pass, such as work that they left behind. */
  unfinished: Reason | null = null;
  /** By cell: what safe mode would stop in it. */
  readonly foreseen = new Map<string, readonly Block[]>();
  widened = NOT_WIDENED;
  /** By their JSON, so that each is given once. */
  private readonly _warnings = new Map<string, Warning>();
  private readonly _entries = new Map<string, CellReport>();
  private readonly _startedAt: number;
  private readonly _trans: Translator;

  constructor(
    private readonly _host: Host,
    private readonly _analysis: AnalysisCache,
    private readonly _withOutputs: boolean
  ) {
    this._startedAt = _host.clock.now();
    this._trans = _host.trans ?? ENGLISH;
    for (const cell of _host.notebook.unknownCells ?? []) {
      this.warn({ kind: 'unknown-cell-type', ...cell });
    }
  }

  /** `key` is the cell that it is about, if any. */
  warn(warning: Warning, key?: string): void {
    const placed =
      key === undefined
        ? warning
        : { ...warning, index: this._analysis.index(key) };
    this._warnings.set(JSON.stringify(placed), placed);
  }

  /** What happened, and what the host's user can do about it. */
  message(reason: Reason | undefined, index: number): string {
    if (!reason) {
      return '';
    }
    const text = describeReason(this._trans, reason);
    const remedy = remedyOf(reason);
    const notebook = this._host.notebook.path;
    const advice =
      remedy &&
      this._host.advice(remedy, notebook ? { notebook, index } : undefined);
    return advice ? `${text}. ${advice}` : text;
  }

  /** A cell that has a report already keeps what is not given. `index` is for one that is deleted while it runs. */
  enter(cell: Cell, result: CellResult['report'], index?: number): void {
    const earlier = this._entries.get(cell.key);
    const report = this._report(cell, { ...earlier, ...result }, index);
    this._entries.set(cell.key, report);
    this._host.onCell?.(cell.key, report);
  }

  causeOf(key: string): string | undefined {
    const cause = this.widened.causes.get(key);
    return cause && describeCause(this._trans, cause);
  }

  statusOf(key: string): CellStatus | undefined {
    return this._entries.get(key)?.status;
  }

  /** The report so far. */
  interim(keys: readonly string[], running: string | null): NotebookReport {
    const cells = keys.flatMap(key => {
      const cell = this._host.notebook.cell(key);
      const kind = key === running ? 'running' : 'waiting';
      return (
        this._entries.get(key) ??
        (cell
          ? this._report(cell, { status: 'not-run', reason: { kind } })
          : [])
      );
    });
    return { ...this._frame(cells), status: 'running' };
  }

  /** Enters the cells that the run never came to. `ending` says why, if no cell's report does. */
  close(keys: readonly string[], ending: Reason | null): NotebookReport {
    const index = [...this._entries.values()].at(-1)?.index ?? 0;
    const reason = ending ?? { kind: 'ended-at', index };
    const left = keys
      .flatMap(key =>
        this._entries.has(key) ? [] : (this._host.notebook.cell(key) ?? [])
      )
      .filter(isRunnable);
    left.forEach(cell => this.enter(cell, { status: 'not-run', reason }));
    const cells = keys.flatMap(key => this._entries.get(key) ?? []);
    const report = { ...this._frame(cells), status: statusOfCells(cells) };
    const decisive = decisiveCell(report);
    const own = decisive
      ? left.length && decisive.status === 'not-run' && ending
      : this.unfinished;
    if (own) {
      const status = decisive ? report.status : 'incomplete';
      return {
        ...report,
        status,
        reason: own,
        message: this.message(own, index)
      };
    }
    if (!decisive) {
      return report;
    }
    const message = this._trans.__(
      'cell %1: %2',
      decisive.index + 1,
      decisive.message
    );
    return { ...report, reason: decisive.reason, message };
  }

  private _frame(cells: CellReport[]): NotebookReport {
    const unwatched = this.widened.unwatched
      .map(key => this._analysis.index(key))
      .filter(index => index >= 0);
    const report = {
      ...emptyReport(this._host.notebook.path, 'running'),
      ...(unwatched.length > 0 && { unwatched }),
      seconds: roundSeconds(this._host.clock.now() - this._startedAt),
      cells
    };
    return withWarnings(report, [...this._warnings.values()], this._trans);
  }

  private _report(
    cell: Cell,
    result: CellResult['report'],
    earlierIndex = -1
  ): CellReport {
    const now = this._analysis.index(cell.key);
    const index = now < 0 ? earlierIndex : now;
    const ranBecause = this.causeOf(cell.key);
    const foreseen =
      ['not-run', 'held', 'blocked'].includes(result.status) &&
      this.foreseen.get(cell.key);
    const reason = withMisplacedMagic(result.reason, cell);
    return {
      index,
      id: cell.id,
      ...(cell.injected && { injected: true }),
      stdout: '',
      stderr: '',
      chapter: this._analysis.now().chapter(cell.key),
      ...(this._withOutputs && { outputs: [] }),
      ...(foreseen && { foreseen }),
      ...(ranBecause && { ranBecause }),
      ...result,
      ...(reason && { reason }),
      message: this.message(reason, index),
      seconds: roundSeconds(result.seconds ?? 0)
    };
  }
}

/** IPython's own error speaks of a line magic, or of the syntax of the magic's body. */
function withMisplacedMagic(
  reason: Reason | undefined,
  { source }: Cell
): Reason | undefined {
  if (
    reason?.kind !== 'raised' ||
    !/^(Usage|Syntax|Indentation)Error$/.test(reason.name)
  ) {
    return reason;
  }
  const misplacedMagic = magicBelowOptions(source);
  return misplacedMagic ? { ...reason, misplacedMagic } : reason;
}

function roundSeconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
