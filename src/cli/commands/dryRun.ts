// `--dry-run`: lists the cells that `exec` or `verify` would run, why, and their effects. It starts no kernel.
import { dirname } from 'node:path';
import { opaqueAnalyzer } from '../../core/facts/opaque';
import { savesResults } from '../../core/notebook/cacheLine';
import { numberedCells } from '../../core/notebook/injected';
import { skipMark } from '../../core/notebook/marks';
import { firstLine } from '../../core/notebook/naming';
import { fingerprintOf } from '../../core/run/fingerprint';
import {
  graphOfRun,
  needsAmong,
  plan,
  wantsNeeded,
  withNeeded
} from '../../core/run/plan';
import { withSavedResult } from '../../core/run/savedResults';
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import type { Right } from '../../core/safety/policy';
import { distinctRights, rightOfFinding } from '../../core/safety/rights';
import { messageOf } from '../../core/util/errors';
import { kernelWish } from '../../core/verify/kernelChoice';
import { skippedByVerify } from '../../core/verify/verification';
import type { Options } from '../../core/run/options';
import { openComparison } from '../compare/comparison';
import { compares, type CompareFlags } from '../compare/flags';
import { tagSkipped } from '../compare/marks';
import { choiceOf, type ChoiceFlags } from '../flags/choice';
import type { SafeFlags } from '../flags/flags';
import { analyzerInProject } from '../headless/analyzer';
import { NotebookReview } from '../headless/notebookReview';
import { findRoot, noProjectFile, Project } from '../headless/project';
import type { NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import type { OpenNotebook } from '../parameters/inject';
import type { RowRun } from '../parameters/rows';
import { describeRight } from '../terminal/grants';
import { count, inline, Screen } from '../terminal/screen';

interface DryRunFlags extends ChoiceFlags, CompareFlags, SafeFlags, Options {
  readonly server?: string;
  readonly cwd?: string;
  readonly json?: boolean;
}

type Command = 'exec' | 'verify';

type Reason =
  | { kind: 'chosen' }
  | { kind: 'needed'; by: { index: number; name: string | null }[] }
  | { kind: 'skipped'; mark: string };

interface PlannedEffect extends Right {
  line: number;
  /** By an approval, the policy or `--no-safe`. */
  allowed: boolean;
}

interface PlannedCell {
  /** From 0, among cells of any type. */
  index: number;
  id: string | null;
  firstLine: string;
  reason: Reason;
  timedOutBefore?: true;
  /** It is restored, if its inputs turn out as when that was saved. */
  hasSavedResult?: true;
  /** What review finds in it. */
  effects: PlannedEffect[];
}

interface NotebookPlan {
  path: string;
  codeCells: number;
  /** The source of the cell that sets the parameters. */
  injected?: string;
  cells: PlannedCell[];
  /** Why none of it would run. */
  skipped?: string;
  error?: string;
}

const MOST_NAMED = 3;

/** Each cell's effects, by its key. */
async function effectsIn(
  file: NotebookFile,
  flags: SafeFlags
): Promise<(cell: Cell) => PlannedEffect[]> {
  const project = new Project(
    file.path,
    false,
    flags.safe ? undefined : noProjectFile
  );
  const review = (await NotebookReview.open(file, project, flags)).review();
  return cell => {
    const missing = new Set(flags.safe ? review.cell(cell).missing : []);
    // Of two findings with one target, the one that is not allowed counts.
    const findings = review.facts.cell(cell.key).findings;
    return distinctRights(
      [...findings, ...missing].map(finding => ({
        ...rightOfFinding(finding),
        line: finding.line,
        allowed: !missing.has(finding)
      }))
    );
  };
}

async function planOf(
  file: NotebookFile,
  flags: DryRunFlags,
  command: Command
): Promise<NotebookPlan> {
  const notebook = new Recording(file);
  const { skipTags: given = [] } = flags;
  const skipTags = compares(flags) ? tagSkipped(notebook, given) : given;
  const cells = notebook.cells();
  const choice = choiceOf(flags, file);
  const chosen = new Set(plan(cells, choice).map(cell => cell.key));
  const isRead =
    wantsNeeded(choice) &&
    kernelWish(notebook.metadata()).language === 'python';
  const analyzer = isRead
    ? await analyzerInProject(notebook, {
        file: file.path,
        root: findRoot(dirname(file.path)),
        server: flags.server,
        cwd: flags.cwd
      })
    : opaqueAnalyzer;
  const graph = await graphOfRun(analyzer, cells, skipTags);
  const planned = wantsNeeded(choice)
    ? withNeeded(cells, graph, chosen)
    : cells.filter(cell => chosen.has(cell.key));
  const needs = needsAmong(planned, graph);
  const effectsOf = await effectsIn(file, flags);
  const honoursTimeouts = command === 'exec' && !flags.retry;
  // The store of a server's kernel is on that machine.
  const restorable = planned.filter(
    cell =>
      command === 'exec' &&
      !flags.server &&
      !flags.refresh &&
      !skipMark(cell, skipTags)
  );
  const saved = await withSavedResult(
    restorable,
    flags.saveResults || savesResults(notebook.metadata()),
    async query => (await import('./results')).askStore(query)
  );
  const numbered = numberedCells(cells);
  const indexes = new Map(numbered.map((cell, index) => [cell.key, index]));
  return {
    path: file.name,
    injected: file.injection?.source,
    codeCells: numbered.filter(isRunnable).length,
    cells: numberedCells(planned).map(cell => {
      const mark = skipMark(cell, skipTags);
      const by = needs
        .get(cell.key)!
        .map(({ by, name }) => ({ index: indexes.get(by)!, name }));
      return {
        index: indexes.get(cell.key)!,
        id: cell.id,
        firstLine: firstLine(cell.source),
        reason: mark
          ? { kind: 'skipped', mark }
          : chosen.has(cell.key)
            ? { kind: 'chosen' }
            : { kind: 'needed', by },
        effects: mark ? [] : effectsOf(cell),
        ...(honoursTimeouts && fingerprintOf(cell) && { timedOutBefore: true }),
        ...(saved.has(cell.key) && { hasSavedResult: true })
      };
    })
  };
}

function some(items: readonly (string | number)[]): string {
  const more = items.length - MOST_NAMED;
  return `${items.slice(0, MOST_NAMED).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

function describe(reason: Reason): string {
  if (reason.kind !== 'needed') {
    return reason.kind === 'chosen' ? 'chosen' : `skipped: ${reason.mark}`;
  }
  const names = [...new Set(reason.by.flatMap(({ name }) => name ?? []))];
  const numbers = reason.by.map(({ index }) => index + 1);
  const by = `by ${numbers.length > 1 ? 'cells' : 'cell'} ${some(numbers)}`;
  return names.length
    ? `needed for ${some(names)} ${by}`
    : `may be needed ${by}`;
}

function describeEffect(effect: PlannedEffect): string {
  const what =
    effect.target === null
      ? `${effect.effect}, at a target that is not known ahead`
      : describeRight(effect);
  return `line ${effect.line}: ${what}${effect.allowed ? '' : ' (not allowed)'}`;
}

function print(plans: readonly NotebookPlan[], json?: boolean): void {
  const screen = Screen.beside(json);
  for (const { path, codeCells, injected, cells, skipped, error } of plans) {
    const running = cells.filter(({ reason }) => reason.kind !== 'skipped');
    const summary =
      error ??
      (skipped
        ? `would be skipped: ${skipped}`
        : `would run ${running.length} of ${count(codeCells, 'code cell')}`);
    screen.line(screen.paint('bold', inline(`${path}: ${summary}`)));
    for (const line of injected?.split('\n').slice(1, -1) ?? []) {
      screen.line(`  with ${inline(line)}`);
    }
    const lines = cells.map(cell => `@${cell.index + 1}  ${cell.firstLine}`);
    const width = lines.reduce((most, line) => Math.max(most, line.length), 0);
    cells.forEach(({ reason, timedOutBefore, hasSavedResult, effects }, at) => {
      const note = timedOutBefore
        ? '; it timed out before, so it may be skipped without --retry'
        : hasSavedResult
          ? '; restored, if its inputs are as when it was saved'
          : '';
      screen.line(
        inline(`  ${lines[at].padEnd(width)}  ${describe(reason)}${note}`)
      );
      effects.forEach(each =>
        screen.line(inline(`      ${describeEffect(each)}`))
      );
    });
  }
  if (json) {
    process.stdout.write(
      `${JSON.stringify({ version: 1, dryRun: true, notebooks: plans })}\n`
    );
  }
}

/** The rows of `--each`, with the file that each would be saved as. */
export function printRows(
  rows: readonly RowRun[],
  dests: readonly string[],
  { json }: DryRunFlags
): void {
  const screen = Screen.beside(json);
  rows.forEach(({ label }, at) =>
    screen.line(inline(dests[at] ? `${label}, to ${dests[at]}` : label))
  );
}

export async function dryRunExec(
  file: NotebookFile,
  flags: DryRunFlags
): Promise<number> {
  print([await planOf(file, flags, 'exec')], flags.json);
  return 0;
}

export async function dryRunVerify(
  paths: readonly string[],
  open: OpenNotebook,
  flags: DryRunFlags
): Promise<number> {
  // It refuses a sanitise file that is wrong.
  await openComparison(flags);
  return dryRunFiles(paths, open, flags, 'verify');
}

/** As in a real run, a notebook that cannot be run fails alone. */
export async function dryRunFiles(
  paths: readonly string[],
  open: OpenNotebook,
  flags: DryRunFlags,
  command: Command
): Promise<number> {
  const plans: NotebookPlan[] = [];
  for (const path of paths) {
    const empty = { path, codeCells: 0, cells: [] };
    try {
      const file = await open(path);
      const skipped = skippedByVerify(new Recording(file))?.message;
      plans.push(
        skipped ? { ...empty, skipped } : await planOf(file, flags, command)
      );
    } catch (error) {
      plans.push({ ...empty, error: messageOf(error) });
    }
  }
  print(plans, flags.json);
  return plans.some(({ error }) => error) ? 1 : 0;
}
