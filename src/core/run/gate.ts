import { standingFingerprint } from './fingerprint';
import { describeHold, type Hold } from './holds';
import type { Host, Question, RunOptions, SlowCell } from './host';
import { formatSeconds, limitOf, type Limit } from './limits';
import { skipMark } from '../notebook/marks';
import type { Setback } from './memory';
import type { Cell } from '../notebook/notebook';
import {
  grantsAnything,
  MOST_BLOCKS_NAMED,
  withoutGrants,
  type GuardOrder
} from '../safety/policy';
import type { CellReport } from './report';
import {
  awaitsApproval,
  blockOf,
  type CellReview,
  type Refusal
} from '../safety/review';
import type { AnalysisCache } from './analysisCache';

/** The part of a cell's report that says what became of it. */
export interface Ruling {
  readonly report: Pick<CellReport, 'status' | 'message'> & Partial<CellReport>;
  readonly setback?: Setback;
  /** Whether the run ends here, or goes on, whatever it was told about failures. */
  readonly next?: 'end' | 'go-on';
}

export type Decision =
  | {
      readonly kind: 'run';
      readonly limit: Limit;
      readonly guard: GuardOrder | null;
      /** Why the guard grants this cell nothing of what it otherwise would. */
      readonly restraint: string | null;
    }
  | { readonly kind: 'withhold'; readonly ruling: Ruling };

const REFUSALS: Record<Refusal, string> = {
  magics: 'safe mode blocks IPython magics',
  shell: 'safe mode blocks IPython shell escapes',
  unenforceable:
    'the guard could not stop this effect, so the cell was not run',
  unapproved: 'refusing to execute unapproved cell'
};

/** Decides whether a cell may start, and on what terms. */
export class Gate {
  /** False on a kernel that is not IPython. */
  guardable = true;
  /** The sources that a person saw in the run's question, by cell. */
  private readonly _shown = new Map<string, string>();

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache
  ) {}

  limit(cell: Cell): Limit {
    return limitOf(cell, this._host.notebook.metadata(), this._options);
  }

  /** What to ask before these cells run; null if there is nothing. */
  question(cells: readonly Cell[]): Question | null {
    const due = cells.filter(cell => !this._skip(cell));
    const review = this.guardable ? this._analysis.review() : null;
    const unapproved =
      review && review.safety.admission !== 'guarded'
        ? due.map(cell => review.cell(cell)).filter(awaitsApproval)
        : [];
    const slow = due.flatMap(cell => this._slow(cell) ?? []);
    const unguarded = due.length > 0 && this._lacksConsent();
    unapproved.forEach(({ cell }) => this._shown.set(cell.key, cell.source));
    return unapproved.length || slow.length || unguarded
      ? { unapproved, slow, unguarded }
      : null;
  }

  /** What the cell depends on that did not finish. This comes apart from `decide` because it may take a while. */
  async hold(cell: Cell): Promise<Hold | undefined> {
    const setbacks = [...this._host.memory.setbacks.values()];
    const mayHold =
      this._options.hold &&
      setbacks.length > 0 &&
      (setbacks.some(setback => setback !== 'error') ||
        this._hasKnownEffects(cell) ||
        grantsAnything(this._order(this._review(cell))));
    return mayHold ? this._analysis.hold(cell.key) : undefined;
  }

  decide(cell: Cell, hold: Hold | undefined): Decision {
    const review = this._review(cell);
    const ruling =
      this._skip(cell) ??
      this._refuse(review) ??
      this._held(cell, hold) ??
      this._spare(this._slow(cell));
    if (ruling) {
      return { kind: 'withhold', ruling };
    }
    const limit = this.limit(cell);
    const guard = this._order(review);
    if (!hold || !guard || !grantsAnything(guard)) {
      return { kind: 'run', limit, guard, restraint: null };
    }
    // Review cannot see into a library, which could save the stale value over good data.
    const restraint = describeHold(hold, this._analysis.index(hold.key));
    return { kind: 'run', limit, guard: withoutGrants(guard), restraint };
  }

  private _review(cell: Cell): CellReview | undefined {
    return this.guardable ? this._analysis.review()?.cell(cell) : undefined;
  }

  private _order(review: CellReview | undefined): GuardOrder | null {
    return review ? this._analysis.review()!.order(review.grant) : null;
  }

  private _hasKnownEffects(cell: Cell): boolean {
    return (
      this._analysis.facts().cell(cell.key).findings.length > 0 ||
      Boolean(this._review(cell)?.grant.length)
    );
  }

  private _held(cell: Cell, hold: Hold | undefined): Ruling | null {
    if (!hold || (hold.setback === 'error' && !this._hasKnownEffects(cell))) {
      return null;
    }
    const heldBy = this._analysis.index(hold.key);
    const message = `${describeHold(hold, heldBy)}. ${this._host.advice.runAnyway}`;
    return { report: { status: 'held', message, heldBy } };
  }

  private _skip(cell: Cell): Ruling | null {
    const mark = skipMark(cell, this._options.skipTags);
    if (mark) {
      const message = `skipped by its author (${mark})`;
      return { report: { status: 'skipped', skipped: 'author', message } };
    }
    const fingerprint =
      this._options.fingerprints === 'honour' &&
      standingFingerprint(
        cell,
        this.limit(cell).seconds,
        this._analysis.facts()
      );
    if (!fingerprint) {
      return null;
    }
    const { seconds } = fingerprint;
    const past = seconds === null ? 'its limit' : formatSeconds(seconds);
    const message = `skipped cell: it ran longer than ${past} last time, and has not changed. ${this._host.advice.retry}`;
    return {
      report: { status: 'skipped', skipped: 'fingerprint', message },
      setback: 'timed-out'
    };
  }

  private _lacksConsent(): boolean {
    return !this.guardable && this._host.safety()?.unguardedOk === false;
  }

  private _refuse(review: CellReview | undefined): Ruling | null {
    const { advice } = this._host;
    if (this._lacksConsent()) {
      const message = `safe mode cannot guard this kernel, which is not IPython. ${advice.runUnguarded}`;
      return { report: { status: 'refused', message }, next: 'end' };
    }
    if (!review?.refusal) {
      return null;
    }
    const { cell, refusal } = review;
    const missing = refusal === 'magics' ? [] : review.missing;
    const blocks = missing.map(blockOf);
    const where = {
      notebook: this._host.notebook.path,
      index: this._analysis.index(cell.key)
    };
    const named = blocks
      .slice(0, MOST_BLOCKS_NAMED)
      .map(block => block.message)
      .join(', ');
    const remedy = {
      magics: () => advice.runMagics,
      shell: () => advice.allow(blocks, where),
      unenforceable: () => advice.allow(blocks, where),
      unapproved: () => advice.approve
    }[refusal]();
    const message = `${REFUSALS[refusal]}${named && `: ${named}`}. ${remedy}`;
    return {
      report: { status: 'refused', message, blocks },
      setback: 'refused',
      next: this._shown.get(cell.key) === cell.source ? 'go-on' : undefined
    };
  }

  private _slow(cell: Cell): SlowCell | null {
    const seconds = this._host.lastDuration?.(cell);
    if (seconds === undefined) {
      return null;
    }
    const limit = this.limit(cell);
    return seconds > (limit.seconds ?? Infinity)
      ? {
          cell,
          index: this._analysis.index(cell.key),
          seconds,
          limit,
          canKeep: false
        }
      : null;
  }

  /** Running a slow cell into its limit would replace a good result with half of one. */
  private _spare(slow: SlowCell | null): Ruling | null {
    if (!slow) {
      return null;
    }
    const why = `it last took ${formatSeconds(slow.seconds)}, more than its limit of ${formatSeconds(slow.limit.seconds ?? 0)}`;
    if (this._host.ask) {
      const message = `kept its result: ${why}`;
      return { report: { status: 'skipped', skipped: 'kept', message } };
    }
    const message = `${why}. ${this._host.advice.raiseLimit(slow.limit)}`;
    return { report: { status: 'not-run', message }, next: 'end' };
  }
}
