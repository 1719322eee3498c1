// Keeps account of a run's cells and warnings, and makes its report.
import { magicBelowOptions } from '../notebook/marks';
import { isRunnable, type Cell } from '../notebook/notebook';
import { ENGLISH, type Translator } from '../util/translator';
import type { Block } from '../safety/policy';
import {
  afterStep,
  NO_STEPS,
  PLAIN_START,
  remember,
  type RunStart,
  type StepEnd
} from './account';
import type { AnalysisCache } from './analysisCache';
import type { Host } from './host';
import type { Reason, Warning } from './reasons';
import { remedyOf } from './remedy';
import {
  decisiveCell,
  statusOfCells,
  type CellReport,
  type NotebookReport
} from './report';
import { resultReport } from './resultWording';
import type { LateBlock } from './runner';
import { CELL_STATUSES } from './statuses';
import { resultOf, warningsOf, type CellResult } from './verdicts';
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

/** What happened, and what the host's user can do about it. */
export function messageFor(
  {
    trans = ENGLISH,
    advice,
    notebook: { path }
  }: Pick<Host, 'trans' | 'advice' | 'notebook'>,
  reason: Reason | undefined,
  index: number
): string {
  if (!reason) {
    return '';
  }
  const text = describeReason(trans, reason);
  const remedy = remedyOf(reason);
  const more =
    remedy && advice(remedy, path ? { notebook: path, index } : undefined);
  return more ? `${text}. ${more}` : text;
}

/** Both a run and a page that follows it from afar feed their steps to one of these. */
export class ReportBuilder {
  account = NO_STEPS;
  /** By cell: what safe mode would stop in it. */
  readonly foreseen = new Map<string, readonly Block[]>();
  private _start = PLAIN_START;
  private _causes = new Map<string, string>();
  private _mustBind = new Map<string, readonly string[]>();
  /** By position. */
  private readonly _steps: (Pick<CellResult, 'unfinishedAs'> & {
    key: string;
  })[] = [];
  /** By their JSON, so that each is given once. */
  private readonly _warnings = new Map<string, Warning>();
  private readonly _entries = new Map<string, CellReport>();
  private readonly _startedAt: number;
  private readonly _trans: Translator;

  constructor(
    private readonly _host: Pick<
      Host,
      'notebook' | 'runState' | 'clock' | 'trans' | 'advice' | 'onCell'
    >,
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

  begin(start: RunStart): void {
    this._start = start;
    this._causes = new Map(start.causes);
    this._mustBind = new Map(start.mustBind);
    start.warnings.forEach(warning => this.warn(warning));
    this.doubt(start.doubt);
  }

  /** Leaves the run incomplete even if all its cells pass. The first reason counts. */
  doubt(reason: Reason | null): void {
    this.account = { ...this.account, doubt: this.account.doubt ?? reason };
  }

  /** Null for a cell that was deleted or emptied. */
  resultOf({ basis, outcome, stopCause }: StepEnd): CellResult | null {
    return resultOf(basis, outcome, stopCause, position => {
      const { key = '', unfinishedAs } = this._steps[position] ?? {};
      return { index: this._analysis.index(key), unfinishedAs };
    });
  }

  /** Takes a step into the account, the host's memory and the report. */
  enterStep(step: StepEnd, result: CellResult | null): void {
    const { position, cell, index, basis, outcome } = step;
    const { key } = cell;
    this.enterLateBlocks(outcome.late);
    this._steps[position] = { key, unfinishedAs: result?.unfinishedAs };
    this.account = afterStep(
      this.account,
      step,
      result,
      this._mustBind.get(key)
    );
    if (basis.circumstances) {
      warningsOf(
        basis.circumstances,
        outcome,
        this._analysis.index(key)
      ).forEach(each => this.warn(each));
    }
    if (result) {
      remember(this._host.runState, cell, result, outcome.bindings);
      const saved =
        outcome.result &&
        result.report.status === 'ok' &&
        resultReport(this._trans, outcome.result, cell.source, outcome.seconds);
      this.enter(cell, { ...result.report, ...saved }, index);
    }
  }

  /** A block that comes after its cell fails that cell. If that was in another run, it is a warning. */
  enterLateBlocks(late: readonly LateBlock[]): void {
    for (const key of new Set(late.map(each => each.key))) {
      const blocks = late.flatMap(each => (each.key === key ? each.block : []));
      const cell = key === null ? undefined : this._host.notebook.cell(key);
      if (cell && this._entries.get(cell.key)?.status === 'ok') {
        const reason = { kind: 'blocked', blocks, afterCell: true } as const;
        this.enter(cell, { status: 'blocked', reason, blocks });
        this._host.runState.noteUnfinished(cell.key, 'blocked');
      } else {
        blocks.forEach(block => this.warn({ kind: 'late-block', block }));
      }
    }
  }

  /** A cell that has a report already keeps what is not given. `index` is for one that is deleted while it runs. */
  enter(cell: Cell, result: CellResult['report'], index?: number): void {
    const earlier = this._entries.get(cell.key);
    const report = this._report(cell, { ...earlier, ...result }, index);
    this._entries.set(cell.key, report);
    this._host.onCell?.(cell.key, report);
  }

  causeOf(key: string): string | undefined {
    return this._causes.get(key);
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
    const left = keys
      .flatMap(key =>
        this._entries.has(key) ? [] : (this._host.notebook.cell(key) ?? [])
      )
      .filter(isRunnable);
    const { end, doubt } = this.account;
    if (end?.isExit && left.length) {
      const { key } = this._steps[end.position];
      const reason = {
        kind: 'exited',
        index: this._analysis.index(key)
      } as const;
      left.forEach(cell =>
        this.enter(cell, { status: 'skipped', skipped: 'author', reason })
      );
      this.warn({ kind: 'called-exit' }, key);
    } else {
      const reason = ending ?? { kind: 'ended-at', index };
      left.forEach(cell => this.enter(cell, { status: 'not-run', reason }));
    }
    const cells = keys.flatMap(key => this._entries.get(key) ?? []);
    const report = { ...this._frame(cells), status: statusOfCells(cells) };
    const decisive = decisiveCell(report);
    const own = decisive
      ? left.length && decisive.status === 'not-run' && ending
      : doubt;
    if (own) {
      const status = decisive ? report.status : 'incomplete';
      return {
        ...report,
        status,
        reason: own,
        message: messageFor(this._host, own, index)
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
    const unwatched = this._start.unwatched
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
      CELL_STATUSES[result.status].foresees && this.foreseen.get(cell.key);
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
      message: messageFor(this._host, reason, index),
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
