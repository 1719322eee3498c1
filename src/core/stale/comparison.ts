// Sets a notebook beside the record of its kernel.
import type { Analyzer } from '../facts/facts';
import type { Lineage, LineageTracer, Step } from '../facts/lineage';
import { mayRaise, skipMark } from '../notebook/marks';
import { type Cell, isRunnable } from '../notebook/notebook';
import type { JsonObject } from '../util/json';
import { Audit } from './audit';
import { FullRun } from './fullRun';
import { isSameSource, type KernelRecord, type Turn } from './record';

export interface Subject {
  /** All the notebook's cells. */
  readonly cells: readonly Cell[];
  readonly metadata: JsonObject;
  readonly skipTags: readonly string[];
  readonly analyzer: Analyzer;
  readonly record: KernelRecord;
}

/** What is kept from one comparison to the next, so that an edit costs little. */
interface Kept {
  readonly analyzer: Analyzer;
  readonly notebook: LineageTracer;
  readonly kernel: LineageTracer;
  past?: {
    readonly version: string;
    readonly turns: readonly Turn[];
    readonly steps: readonly Step[];
    readonly lineage: Promise<Lineage>;
  };
}

const kept = new WeakMap<KernelRecord, Kept>();

function keptFor({ record, analyzer }: Subject): Kept {
  if (kept.get(record)?.analyzer !== analyzer) {
    const [notebook, kernel] = [analyzer.tracer(), analyzer.tracer()];
    kept.set(record, { analyzer, notebook, kernel });
  }
  return kept.get(record)!;
}

/** The kernel after a sequence of executions. */
export interface Judged {
  readonly audit: Audit;
  readonly lineage: Lineage;
}

function endingOf({ ending }: Turn): Step['ending'] {
  return ending === 'ok' ? 'ok' : 'failed';
}

/** It stays as it is when the notebook or the record changes. */
export class Comparison {
  private constructor(
    readonly run: FullRun,
    /** By cell of the full run, its last execution. */
    readonly latest: readonly (Turn | undefined)[],
    readonly turns: readonly Turn[],
    private readonly _past: { steps: readonly Step[]; lineage: Lineage },
    private readonly _trace: LineageTracer
  ) {}

  static async of(subject: Subject): Promise<Comparison> {
    const { record, skipTags, metadata } = subject;
    const own = keptFor(subject);
    const cells = subject.cells.filter(
      cell => isRunnable(cell) && !skipMark(cell, skipTags)
    );
    const latest = cells.map(({ key }) => record.latest(key));
    const raisers = new Set<string | null>();
    const steps = cells.map((cell, at): Step => {
      const { key, source } = cell;
      if (mayRaise(cell, metadata)) {
        raisers.add(key);
      }
      // A cell is expected to end as its source last did.
      const last = latest[at];
      const isKnown =
        last && last.ending !== 'stopped' && isSameSource(last.source, source);
      const ending = isKnown ? endingOf(last) : 'unknown';
      return { key, source, ending, mayRaise: raisers.has(key) };
    });
    const version = [record.version, ...raisers].join('\n');
    if (own.past?.version !== version) {
      const turns = [...record.turns];
      const ran = turns.map(turn => ({
        key: String(turn.turn),
        source: turn.source,
        ending: endingOf(turn),
        mayRaise: raisers.has(turn.key)
      }));
      own.past = { version, turns, steps: ran, lineage: own.kernel(ran) };
    }
    const { past } = own;
    const lineage = await past.lineage;
    const run = new FullRun(cells, steps, await own.notebook(steps));
    return new Comparison(
      run,
      latest,
      past.turns,
      { ...past, lineage },
      own.kernel
    );
  }

  now(): Judged {
    return this._judge(this._past.lineage, []);
  }

  /** The kernel as it would be once these cells had run, in this order. */
  async after(cells: readonly number[]): Promise<Judged> {
    const planned = cells.map(cell => this.run.steps[cell]);
    const lineage = await this._trace([
      ...this._past.steps,
      ...planned.map(step => ({ ...step, key: `cell ${step.key}` }))
    ]);
    return this._judge(lineage, cells);
  }

  private _judge(lineage: Lineage, planned: readonly number[]): Judged {
    const { run, turns, latest } = this;
    const audit = new Audit(run);
    const again = new Set(planned);
    turns.forEach(({ key, source, ending, turn, bindings }, at) => {
      const cell = key === null ? undefined : run.positions.get(key);
      const step = cell === undefined ? undefined : run.steps[cell];
      const isSame =
        step !== undefined &&
        isSameSource(step.source, source) &&
        ending !== 'stopped' &&
        (step.mayRaise ||
          (ending === 'error') === (step.ending === 'failed')) &&
        // Of a cell whose result varies, only the last result counts.
        !(
          run.flows[cell!].varies &&
          (again.has(cell!) || latest[cell!]!.turn !== turn)
        );
      audit.add(cell, lineage.steps[at], isSame ? 'same' : 'other', bindings);
    });
    planned.forEach((cell, at) =>
      audit.add(cell, lineage.steps[turns.length + at], 'planned')
    );
    return { audit, lineage };
  }
}
