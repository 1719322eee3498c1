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
import { SlowCells } from './slowCells';

/** The part of a cell's report that says what became of it. */
export interface Ruling {
  readonly report: Pick<CellReport, 'status' | 'message'> & Partial<CellReport>;
  readonly setback?: Setback;
  /** Whether the run ends here, or goes on, whatever it was told about failures. */
  readonly next?: 'end' | 'go-on' | 'skip-rest';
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

/** What takes a while to learn about a cell, and so is learnt before the decision. */
export interface Assessment {
  readonly skip: Ruling | null;
  readonly hold?: Hold;
  readonly slow?: SlowCell | null;
}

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

  private readonly _slow: SlowCells;

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache
  ) {
    this._slow = new SlowCells(_host, _options, _analysis);
  }

  limit(cell: Cell): Limit {
    return limitOf(cell, this._host.notebook.metadata(), this._options);
  }

  /** What to ask before these cells run; null if there is nothing. */
  async question(cells: readonly Cell[]): Promise<Question | null> {
    const due = await this._due(cells);
    const slow: SlowCell[] = [];
    for (const [at, cell] of due.entries()) {
      const before = (): Cell[] => due.slice(0, at);
      const found = await this._slow.find(cell, this.limit(cell), before);
      slow.push(...(found ? [found] : []));
    }
    const review = this.guardable ? this._analysis.review() : null;
    const unapproved =
      review && review.safety.admission !== 'guarded'
        ? due.map(cell => review.cell(cell)).filter(awaitsApproval)
        : [];
    const unguarded = due.length > 0 && this._lacksConsent();
    unapproved.forEach(({ cell }) => this._shown.set(cell.key, cell.source));
    return unapproved.length || slow.length || unguarded
      ? { unapproved, slow, unguarded }
      : null;
  }

  /** Where every cell needs an approval and nobody can give one, half a run is of no use. */
  async refusalsAtStart(cells: readonly Cell[]): Promise<Map<string, Ruling>> {
    const due =
      this._host.safety()?.admission === 'approved' && this.guardable
        ? await this._due(cells)
        : [];
    return new Map(
      due.flatMap(cell => {
        const ruling = this._refuse(this._review(cell));
        return ruling ? [[cell.key, ruling]] : [];
      })
    );
  }

  async assess(cell: Cell): Promise<Assessment> {
    const skip = await this._skip(cell);
    return skip
      ? { skip }
      : {
          skip,
          hold: await this._hold(cell),
          slow: await this._slow.find(cell, this.limit(cell))
        };
  }

  /** The guard's terms for code that belongs to no cell. */
  closingOrder(): GuardOrder | null {
    return this._order(this._analysis.review() && { grant: [] });
  }

  decide(cell: Cell, { skip, hold, slow }: Assessment): Decision {
    const review = this._review(cell);
    const ruling =
      skip ??
      this._refuse(review) ??
      this._held(cell, hold) ??
      this._spare(slow);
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

  private _order(review?: Pick<CellReview, 'grant'> | null): GuardOrder | null {
    const lasting = this._host.ownsKernel ?? false;
    return review
      ? { ...this._analysis.review()!.order(review.grant), lasting }
      : null;
  }

  private async _due(cells: readonly Cell[]): Promise<Cell[]> {
    const skips = await Promise.all(cells.map(cell => this._skip(cell)));
    return cells.filter((_, at) => !skips[at]);
  }

  /** What the cell depends on that did not finish. */
  private async _hold(cell: Cell): Promise<Hold | undefined> {
    const setbacks = [...this._host.memory.setbacks.values()];
    const mayHold =
      this._options.hold &&
      setbacks.length > 0 &&
      (setbacks.some(setback => setback !== 'saved-error') ||
        this._hasKnownEffects(cell) ||
        grantsAnything(this._order(this._review(cell))));
    return mayHold ? this._analysis.hold(cell.key) : undefined;
  }

  private _hasKnownEffects(cell: Cell): boolean {
    return (
      this._analysis.now().facts().cell(cell.key).findings.length > 0 ||
      Boolean(this._review(cell)?.grant.length)
    );
  }

  private _held(cell: Cell, hold: Hold | undefined): Ruling | null {
    if (
      !hold ||
      (hold.setback === 'saved-error' && !this._hasKnownEffects(cell))
    ) {
      return null;
    }
    const heldBy = this._analysis.index(hold.key);
    const message = `${describeHold(hold, heldBy)}. ${this._host.advice.runAnyway}`;
    return { report: { status: 'held', message, heldBy }, setback: 'held' };
  }

  private async _skip(cell: Cell): Promise<Ruling | null> {
    const mark = skipMark(cell, this._options.skipTags);
    if (mark) {
      const message = `skipped by its author (${mark})`;
      return { report: { status: 'skipped', skipped: 'author', message } };
    }
    const fingerprint =
      this._options.fingerprints === 'honour' &&
      (await standingFingerprint(
        cell,
        this.limit(cell).seconds,
        this._analysis.now()
      ));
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
    const report = { status: 'refused', message, blocks } as const;
    return this._shown.get(cell.key) === cell.source
      ? {
          report: { ...report, declined: true },
          setback: 'refused',
          next: 'go-on'
        }
      : { report, setback: 'refused' };
  }

  /** Running a slow cell into its limit would replace a good result with half of one. */
  private _spare(slow?: SlowCell | null): Ruling | null {
    if (!slow) {
      return null;
    }
    const why = `it last took ${formatSeconds(slow.seconds)}, more than its limit of ${formatSeconds(slow.limit.seconds ?? 0)}`;
    if (this._host.ask && slow.canKeep) {
      const message = `kept its result: ${why}`;
      return { report: { status: 'skipped', skipped: 'kept', message } };
    }
    const message = `${why}. ${this._host.advice.raiseLimit(slow.limit)}`;
    return { report: { status: 'not-run', message }, next: 'end' };
  }
}
