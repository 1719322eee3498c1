// Decides whether a cell may start, and on what terms.
import { SavedResults } from './savedResults';
import type { RunState } from './runState';
import { standingFingerprint } from './fingerprint';
import type { CellResult } from './verdicts';
import type { HoldCause } from './reasons';
import type { Host, Question, RunOptions, SlowCell } from './host';
import { limitOf, type Limit } from './limits';
import { skipMark } from '../notebook/marks';
import type { Cell } from '../notebook/notebook';
import {
  grantsAnything,
  withoutGrants,
  type GuardOrder
} from '../safety/policy';
import { foresee, type Foreseen } from '../safety/foresight';
import { awaitsApproval, blockOf, type CellReview } from '../safety/review';
import type { AnalysisCache } from './analysisCache';
import { SlowCells } from './slowCells';
import { NOT_WIDENED } from './widen';

export type Decision =
  | {
      readonly kind: 'run';
      readonly limit: Limit;
      readonly guard: GuardOrder | null;
      /** Why the guard grants this cell nothing of what it otherwise would. */
      readonly staleInput?: HoldCause;
    }
  | { readonly kind: 'withhold'; readonly result: CellResult };

/** What takes a while to learn about a cell, and so is learnt before the decision. */
export interface Assessment {
  readonly skip: CellResult | null;
  readonly hold?: HoldCause;
  readonly slow?: SlowCell | null;
}

/** For a new kernel's start-up files and our own set-up, which no cell's limit counts. */
const SET_UP_SECONDS = 120;
/** Past this many unfinished cells, looking through them costs more than the graph does. */
const FEW = 100;

export class Gate {
  /** False on a kernel that is not IPython. */
  guardable = true;
  widened = NOT_WIDENED;
  /** The sources that a person saw in the run's question, by cell. */
  private readonly _shown = new Map<string, string>();

  readonly results: SavedResults;
  private readonly _slow: SlowCells;
  /** Tells this run from others on its kernel. */
  private readonly _run = Math.random().toString(36).slice(2);

  constructor(
    private readonly _host: Host,
    private readonly _options: RunOptions,
    private readonly _analysis: AnalysisCache
  ) {
    this.results = new SavedResults(
      _host,
      _options,
      _analysis,
      () => this.widened
    );
    this._slow = new SlowCells(_host, _options, _analysis, this.results);
  }

  limit(cell: Cell): Limit {
    return limitOf(cell, this._host.notebook.metadata(), this._options);
  }

  /** How long the kernel may work for someone else before this cell; null for as long as it takes. */
  busyLimit(cell: Cell | undefined): number | null {
    const seconds = cell && this.limit(cell).seconds;
    if (this._host.ask || !seconds) {
      return null;
    }
    return this._host.ownsKernel ? Math.max(seconds, SET_UP_SECONDS) : seconds;
  }

  /** What to ask before these cells run; null if there is nothing. */
  async question(cells: readonly Cell[]): Promise<Question | null> {
    const due = await this._due(cells);
    const slow: SlowCell[] = [];
    for (const [at, cell] of due.entries()) {
      const before = (): Cell[] => due.slice(0, at);
      const found = await this._slow.find(
        cell,
        this.limit(cell),
        this._host.runState,
        before
      );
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
  async refusalsAtStart(
    cells: readonly Cell[]
  ): Promise<Map<string, CellResult>> {
    const due =
      this._host.safety()?.admission === 'approved' && this.guardable
        ? await this._due(cells)
        : [];
    return new Map(
      due.flatMap(cell => {
        const result = this._refuse(this._review(cell));
        return result ? [[cell.key, result]] : [];
      })
    );
  }

  /** What safe mode will stop, in a run on a new kernel in which nobody can be asked. */
  async foresee(cells: readonly Cell[]): Promise<Foreseen[]> {
    const { ownsKernel, keepsKernel, askEffect, runner } = this._host;
    const review = this.guardable && this._analysis.review();
    return review && ownsKernel && !keepsKernel && !askEffect && runner.probe
      ? foresee(review, await this._due(cells), runner.probe.bind(runner))
      : [];
  }

  /** The result of a cell that keeps the run from starting. */
  stoppedAhead({ review, blocks }: Foreseen): CellResult['report'] {
    return (
      this._refuse(review)?.report ?? {
        status: 'blocked',
        reason: { kind: 'blocked', blocks, isForeseen: true },
        blocks
      }
    );
  }

  /** `memory` is as it will be when the cell's time comes. */
  async assess(cell: Cell, runState: RunState): Promise<Assessment> {
    const skip = await this._skip(cell);
    return skip
      ? { skip }
      : {
          skip,
          hold: await this._hold(cell, runState),
          slow: await this._slow.find(cell, this.limit(cell), runState)
        };
  }

  /** The guard's terms for code that belongs to no cell. */
  closingOrder(): GuardOrder | null {
    return this._order(this._analysis.review() && { grant: [] });
  }

  decide(cell: Cell, { skip, hold, slow }: Assessment): Decision {
    const review = this._review(cell);
    const result =
      skip ??
      this._refuse(review) ??
      this._held(cell, hold) ??
      this._spare(slow);
    if (result) {
      return { kind: 'withhold', result };
    }
    const limit = this.limit(cell);
    const guard = this._order(review);
    if (!hold || !guard || !grantsAnything(guard)) {
      return { kind: 'run', limit, guard };
    }
    // Review cannot see into a library, which could save the stale value over good data.
    return {
      kind: 'run',
      limit,
      guard: withoutGrants(guard),
      staleInput: hold
    };
  }

  private _review(cell: Cell): CellReview | undefined {
    return this.guardable ? this._analysis.review()?.cell(cell) : undefined;
  }

  private _order(review?: Pick<CellReview, 'grant'> | null): GuardOrder | null {
    const lasting = this._host.ownsKernel ?? false;
    return review
      ? {
          ...this._analysis.review()!.order(review.grant),
          lasting,
          run: this._run
        }
      : null;
  }

  private async _due(cells: readonly Cell[]): Promise<Cell[]> {
    const skips = await Promise.all(cells.map(cell => this._skip(cell)));
    return cells.filter((_, at) => !skips[at]);
  }

  /** What the cell depends on that did not finish. */
  private async _hold(
    cell: Cell,
    runState: RunState
  ): Promise<HoldCause | undefined> {
    const { unfinished } = runState;
    const mayHold =
      this._options.hold &&
      unfinished.size > 0 &&
      (unfinished.size > FEW ||
        [...unfinished.values()].some(status => status !== 'saved-error') ||
        this._hasKnownEffects(cell) ||
        grantsAnything(this._order(this._review(cell))));
    const hold = mayHold
      ? await this._analysis.hold(cell.key, runState)
      : undefined;
    // Deleting the half-filled variable is the cure, and computes nothing from it.
    const isCure =
      hold?.unfinishedAs === 'out-of-memory' &&
      this._analysis.now().facts().cell(cell.key).onlyFrees;
    return isCure ? undefined : hold;
  }

  private _hasKnownEffects(cell: Cell): boolean {
    return (
      this._analysis.now().facts().cell(cell.key).findings.length > 0 ||
      Boolean(this._review(cell)?.grant.length)
    );
  }

  private _held(cell: Cell, hold: HoldCause | undefined): CellResult | null {
    const own = this._options.hold && this.widened.held.get(cell.key);
    if (own) {
      return { report: { status: 'held', reason: own }, unfinishedAs: 'held' };
    }
    if (
      !hold ||
      (hold.unfinishedAs === 'saved-error' && !this._hasKnownEffects(cell))
    ) {
      return null;
    }
    const reason = { kind: 'held', ...hold } as const;
    return {
      report: { status: 'held', reason, heldBy: hold.index },
      unfinishedAs: 'held'
    };
  }

  private async _skip(cell: Cell): Promise<CellResult | null> {
    const mark = skipMark(cell, this._options.skipTags);
    if (mark) {
      const reason = { kind: 'marked', mark } as const;
      return { report: { status: 'skipped', skipped: 'author', reason } };
    }
    const fingerprint =
      this._options.fingerprints === 'honour' &&
      !this._options.retry &&
      (await standingFingerprint(
        cell,
        this.limit(cell).seconds,
        this._analysis.now()
      ));
    if (!fingerprint) {
      return null;
    }
    const { seconds } = fingerprint;
    const reason = { kind: 'timed-out-before', seconds } as const;
    return {
      report: { status: 'skipped', skipped: 'fingerprint', reason },
      unfinishedAs: 'timed-out'
    };
  }

  private _lacksConsent(): boolean {
    return !this.guardable && this._host.safety()?.unguardedOk === false;
  }

  private _refuse(review: CellReview | undefined): CellResult | null {
    if (this._lacksConsent()) {
      return {
        report: { status: 'refused', reason: { kind: 'unguardable' } },
        next: 'end'
      };
    }
    if (!review?.refusal) {
      return null;
    }
    const { cell, refusal } = review;
    const blocks = refusal === 'magics' ? [] : review.missing.map(blockOf);
    const reason = { kind: 'refused', refusal, blocks } as const;
    const report = { status: 'refused', reason, blocks } as const;
    return this._shown.get(cell.key) === cell.source
      ? {
          report: { ...report, declined: true },
          unfinishedAs: 'refused',
          next: 'go-on'
        }
      : { report, unfinishedAs: 'refused' };
  }

  /** Running a slow cell into its limit would replace a good result with half of one. */
  private _spare(slow?: SlowCell | null): CellResult | null {
    if (!slow) {
      return null;
    }
    const {
      seconds,
      limit: { origin }
    } = slow;
    const facts = { seconds, limit: slow.limit.seconds ?? 0, origin };
    return this._host.ask && slow.canKeep
      ? {
          report: {
            status: 'skipped',
            skipped: 'kept',
            reason: { kind: 'kept', ...facts }
          }
        }
      : {
          report: { status: 'not-run', reason: { kind: 'too-slow', ...facts } },
          next: 'end'
        };
  }
}
