// `verify --compare`: fails the cells whose outputs differ from the saved ones.
import type { RunOptions } from '../../core/run/host';
import { faultOf, type Reason } from '../../core/run/reasons';
import {
  decisiveCell,
  type CellReport,
  type NotebookReport
} from '../../core/run/report';
import { withWarnings } from '../../core/run/reportBuilder';
import { describeReason } from '../../core/run/wording';
import { asObjects, type JsonObject } from '../../core/util/json';
import { ENGLISH } from '../../core/util/translator';
import type { Recording } from '../notebook/recording';
import { diffOf } from './diff';
import { compares, type CompareFlags } from './flags';
import { marksOf, tagRaisers, tagSkipped } from './marks';
import { Sanitizer } from './sanitizer';
import { sectionsOf, type Section } from './sections';

const DIFFERS: Reason = { kind: 'output-differs' };

interface Difference {
  readonly cell: CellReport;
  readonly saved: readonly Section[];
  readonly now: readonly Section[];
  readonly diff: string;
}

/** Those that differ, with their diffs. */
function differing(pairs: readonly Omit<Difference, 'diff'>[]): Difference[] {
  return pairs.flatMap(pair => {
    const diff = diffOf(pair.saved, pair.now);
    return diff === null ? [] : { ...pair, diff };
  });
}

export class Comparison {
  constructor(
    private readonly _isLax: boolean,
    private readonly _sanitizer?: Sanitizer
  ) {}

  /** All that a verdict depends on, beside the notebook. */
  get key(): string {
    return JSON.stringify([this._isLax, this._sanitizer?.rules]);
  }

  /** Calls `run` once, and judges its report. It changes tags, so the recording must not be saved. */
  async check<T extends NotebookReport>(
    recording: Recording,
    options: RunOptions,
    run: (options: RunOptions) => Promise<T>
  ): Promise<T> {
    const expected = this._expectedOutputs(recording);
    tagRaisers(recording);
    const skipTags = tagSkipped(recording, options.skipTags);
    const report = await run({ ...options, skipTags, outputs: true });
    // Only now, since a later cell may update an earlier one's display.
    const finished = report.cells.filter(cell => cell.status === 'ok');
    // The new outputs have their secrets hidden, and a diff must not show the saved ones.
    const hidden = (sections: Section[]): Section[] =>
      recording.file.secrets?.hideIn(sections, ['kind']) ?? sections;
    const pairs = finished.flatMap(cell => {
      const saved = expected[cell.index];
      return saved
        ? {
            cell,
            saved: hidden(sectionsOf(saved)),
            now: sectionsOf(cell.outputs!)
          }
        : [];
    });
    const { differences, notes } = await this._sanitized(differing(pairs));
    for (const { cell, diff } of differences) {
      const message = describeReason(ENGLISH, DIFFERS);
      Object.assign(cell, { status: 'error', reason: DIFFERS, message, diff });
    }
    if (!options.outputs) {
      report.cells.forEach(cell => delete cell.outputs);
    }
    if (differences.length) {
      const { index, reason, message } = decisiveCell(report)!;
      const where = `cell ${index + 1}: ${message}`;
      return withWarnings(
        { ...report, status: 'failed', reason, message: where },
        notes.map(faultOf)
      );
    }
    const isStripped = finished.length && !hasResults(recording);
    return isStripped && !this._isLax
      ? withWarnings(report, [{ kind: 'nothing-to-compare' }])
      : report;
  }

  /** For each cell of the file, its saved outputs, or null if they are not compared. */
  private _expectedOutputs(recording: Recording): (JsonObject[] | null)[] {
    const stored = asObjects(recording.file.content.cells);
    // Some tools strip the counts and keep the outputs.
    const hasLostCounts = hasResults(recording) && !stored.some(hasCount);
    return stored.map((saved, index) => {
      const { check = !this._isLax } = marksOf(recording.cell(String(index))!);
      const hasRun = hasResult(saved) || hasLostCounts;
      return hasRun && check ? asObjects(saved.outputs) : null;
    });
  }

  /** Those that still differ once the user's rules are applied. */
  private async _sanitized(
    differences: Difference[]
  ): Promise<{ differences: Difference[]; notes: string[] }> {
    if (!this._sanitizer || !differences.length) {
      return { differences, notes: [] };
    }
    const all = differences.flatMap(({ saved, now }) => [...saved, ...now]);
    const { texts, notes } = await this._sanitizer.apply(
      all.map(({ text }) => text)
    );
    const cleaned = new Map(all.map((section, at) => [section, texts[at]]));
    const clean = (sections: readonly Section[]): Section[] =>
      sections
        .map(section => ({ ...section, text: cleaned.get(section)! }))
        .filter(({ text }) => text);
    const pairs = differences.map(({ cell, saved, now }) => ({
      cell,
      saved: clean(saved),
      now: clean(now)
    }));
    return { differences: differing(pairs), notes };
  }
}

function hasCount(stored: JsonObject): boolean {
  return typeof stored.execution_count === 'number';
}

function hasResult(stored: JsonObject): boolean {
  return hasCount(stored) || asObjects(stored.outputs).length > 0;
}

function hasResults(recording: Recording): boolean {
  return asObjects(recording.file.content.cells).some(hasResult);
}

/** Undefined unless the flags ask for one. Throws `InputError` for a sanitise file that is wrong. */
export async function openComparison(
  flags: CompareFlags
): Promise<Comparison | undefined> {
  if (!compares(flags)) {
    return undefined;
  }
  const { compareLax = false, sanitizeWith: file } = flags;
  return new Comparison(
    compareLax,
    file === undefined ? undefined : await Sanitizer.open(file)
  );
}
