// `nbwarden verify`: finds notebooks, runs them, and writes the reports.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import type { ProjectFile } from '../../core/safety/projectFile';
import { combineReports } from '../../core/run/report';
import {
  ignoredFields,
  type Discovery,
  type Ignored
} from '../../core/verify/discovery';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import { readOptions } from '../../core/run/options';
import { openComparison } from '../compare/comparison';
import type { CompareFlags } from '../compare/flags';
import { LastFailed } from '../cache/lastFailed';
import { choiceOf, type ChoiceFlags } from '../flags/choice';
import type { ParameterFlags } from '../flags/parameters';
import { notebookOpener } from '../parameters/inject';
import { findNotebooks, type DiscoveryFlags } from '../headless/discovery';
import {
  absolute,
  checkWritable,
  reasonOf,
  shown,
  writeWhole
} from '../system/files';
import type { RunFlags } from '../flags/flags';
import { catchInterrupts } from '../system/interrupts';
import { whyLandlockIsOff } from '../headless/landlock';
import { landlockNote } from '../kernels/ruleset';
import { openKernels, type Kernels } from '../kernels/kernels';
import { locate, type NotebookFile } from '../notebook/file';
import { findRoot, noProjectFile, readProjectFile } from '../headless/project';
import { annotations } from '../reports/annotations';
import { printReport } from '../reports/json';
import { junitXml } from '../reports/junit';
import type { FileReport } from '../headless/runFile';
import { printCacheReasons } from '../terminal/cacheReasons';
import { projectGrantLines } from '../terminal/grants';
import { ignoredLines } from '../terminal/ignored';
import { VerifyProgress } from '../terminal/progress';
import { count, duration, inline, Screen } from '../terminal/screen';
import {
  printProblems,
  printRemedy,
  printWarnings,
  tally
} from '../terminal/summary';
import {
  jobsFor,
  verifyFiles,
  type Verification
} from '../headless/verifyFiles';
import { dryRunVerify, printRows } from './dryRun';

export interface VerifyFlags
  extends RunFlags, DiscoveryFlags, ChoiceFlags, CompareFlags, ParameterFlags {
  readonly each?: string;
  readonly jobs?: number;
  readonly listOnly?: boolean;
  readonly dryRun?: boolean;
  readonly shard?: { readonly index: number; readonly total: number };
  readonly cache?: boolean;
  readonly lastFailed?: boolean;
  readonly verbose?: boolean;
  readonly junit?: string;
  readonly json?: boolean;
}

function prepareJunit(file: string, { dryRun }: VerifyFlags): void {
  if (/\.ipynb$/i.test(file)) {
    throw new InputError(`--junit takes the XML file to write, not ${file}.`);
  }
  checkWritable(file, true);
  try {
    if (!dryRun) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
    }
  } catch (error) {
    throw new InputError(`Cannot write ${shown(file)}: ${reasonOf(error)}.`);
  }
}

function writeJunit(
  file: string,
  reports: FileReport[],
  seconds: number
): boolean {
  try {
    writeWhole(file, junitXml(reports, seconds));
    return true;
  } catch (error) {
    new Screen(process.stderr).line(
      `nbwarden: Cannot write ${shown(file)}: ${reasonOf(error)}.`
    );
    return false;
  }
}

function printList({ found, ignored }: Discovery, json?: boolean): void {
  process.stdout.write(
    json
      ? `${JSON.stringify({ version: 1, notebooks: found, ...ignoredFields(ignored) })}\n`
      : found.map(notebook => `${inline(notebook)}\n`).join('')
  );
  const aside = new Screen(process.stderr);
  ignoredLines(ignored, Infinity).forEach(line => aside.line(line));
}

/** Each project's file, read before any notebook runs and could change it. */
function readProjects(
  notebooks: readonly string[],
  read: (root: string) => ProjectFile
): Map<string, ProjectFile> {
  const folders = new Set(notebooks.map(file => path.dirname(locate(file))));
  const roots = new Set([...folders].map(findRoot));
  return new Map([...roots].map(root => [root, read(root)]));
}

function onlyLastFailed(notebooks: string[]): string[] {
  const lastFailed = new LastFailed();
  const failed = notebooks.filter(notebook => lastFailed.has(notebook));
  if (!failed.length) {
    new Screen(process.stderr).line(
      'No notebook failed last time, so --last-failed takes them all.'
    );
  }
  return failed.length ? failed : notebooks;
}

export interface VerifySetup extends Omit<
  Verification,
  'jobs' | 'signal' | 'onProgress' | 'onFinished'
> {
  /** By root. */
  readonly projects: ReadonlyMap<string, ProjectFile>;
  /** Why there is no cache, although it was asked for. */
  readonly cacheOff?: string;
}

/** All that the flags say about how to verify these notebooks. A parameter must belong to one of `all`. */
export async function verificationOf(
  flags: VerifyFlags,
  notebooks: readonly string[],
  kernels: Kernels,
  all = notebooks
): Promise<VerifySetup> {
  const projects = readProjects(
    notebooks,
    flags.safe ? readProjectFile : noProjectFile
  );
  const comparison = await openComparison(flags);
  const cache = flags.cache
    ? await (
        await import('../cache/cache')
      ).Cache.open(kernels, projects.keys())
    : undefined;
  return {
    kernels,
    flags,
    projects,
    comparison,
    open: await notebookOpener(all, flags),
    ...(typeof cache === 'string' ? { cacheOff: cache } : { cache }),
    projectFile: root => projects.get(root) ?? noProjectFile(),
    optionsFor: file => ({
      ...VERIFY_OPTIONS,
      ...readOptions('verify', flags),
      choice: choiceOf(flags, file)
    })
  };
}

export async function verify(
  paths: string[],
  flags: VerifyFlags
): Promise<number> {
  const { shard = { index: 1, total: 1 }, json } = flags;
  const { found, ignored } = await findNotebooks(
    paths.length ? paths : ['.'],
    flags
  );
  const share = found.filter((_, at) => at % shard.total === shard.index - 1);
  const notebooks = flags.lastFailed ? onlyLastFailed(share) : share;
  if (flags.listOnly) {
    printList({ found: notebooks, ignored }, json);
    return 0;
  }
  if (
    flags.each &&
    (found.length > 1 || found[0] !== shown(absolute(paths[0] ?? '.')))
  ) {
    throw new InputError('With --each, name one notebook.');
  }
  const junit = flags.junit && absolute(flags.junit);
  if (junit) {
    prepareJunit(junit, flags);
  }
  if (flags.each) {
    return verifyEach(found[0], flags, junit);
  }
  if (flags.dryRun) {
    return dryRunVerify(notebooks, await notebookOpener(found, flags), flags);
  }
  const screen = Screen.beside(json);
  const jobs = jobsFor(notebooks.length, flags.jobs);
  const kernels = await openKernels(flags);
  const interrupts = catchInterrupts();
  try {
    const verification = await verificationOf(flags, notebooks, kernels, found);
    const { projects, projectFile, cacheOff } = verification;
    const pythons = new Set([...projects.keys()].map(r => kernels.describe(r)));
    const landlock = landlockNote(
      await whyLandlockIsOff(kernels, flags, notebooks, projectFile)
    );
    screen.line(
      notebooks.length
        ? `Verifying ${count(notebooks.length, 'notebook')} with ${count(jobs, 'job')} on ${inline([...pythons].join(', '))}${landlock}`
        : `No notebook to verify${found.length ? ' in this shard' : ''}.`
    );
    if (cacheOff) {
      screen.line(
        `The cache is off: ${inline(cacheOff)}. Every notebook runs.`
      );
    }
    for (const [root, file] of projects) {
      projectGrantLines(root, file).forEach(line => screen.line(line));
    }
    const progress = new VerifyProgress(screen, notebooks.length);
    const reports = await verifyFiles(notebooks, {
      ...verification,
      jobs,
      signal: interrupts.signal,
      onProgress: (file, at) =>
        progress.running(file, at && ` ${at.position}/${at.turns.length}`),
      onFinished(report) {
        progress.finished(report);
        if (!json && !junit) {
          forgetPrinted(report);
        }
      }
    });
    progress.end();
    new LastFailed().record(reports);
    if (flags.verbose) {
      printCacheReasons(screen, reports);
    }
    const report = combineReports(reports);
    if (process.env.GITHUB_ACTIONS === 'true') {
      reports.flatMap(annotations).forEach(command => screen.line(command));
    }
    printSummary(screen, reports, ignored, progress.seconds);
    printRemedy(screen, reports, kernels.local);
    if (json) {
      await printReport({ ...report, ...ignoredFields(ignored) });
    }
    const reported = !junit || writeJunit(junit, reports, progress.seconds);
    const passed = reported && report.status === 'passed';
    return interrupts.exitCode() ?? (passed ? 0 : 1);
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}

async function verifyEach(
  path: string,
  flags: VerifyFlags,
  junit: string | undefined
): Promise<number> {
  const { openRows, runEach } = await import('./each');
  const rows = await openRows(path, flags);
  if (flags.dryRun) {
    printRows(rows, [], flags);
    return dryRunVerify([path], async () => rows[0].file, flags);
  }
  return runEach(rows, flags, {
    async runner(kernels) {
      const verification = await verificationOf(flags, [path], kernels, []);
      return async ({ file }, { jobs, signal }) => {
        const open = async (): Promise<NotebookFile> => file;
        return (
          await verifyFiles([path], { ...verification, jobs, signal, open })
        )[0];
      };
    },
    write: junit
      ? (reports, seconds) => writeJunit(junit, reports, seconds)
      : undefined
  });
}

/** Memory should not grow with text that nobody will be shown. */
function forgetPrinted({ cells }: FileReport): void {
  cells.forEach(cell => (cell.stdout = cell.stderr = ''));
}

function printSummary(
  screen: Screen,
  reports: readonly FileReport[],
  ignored: readonly Ignored[],
  seconds: number
): void {
  const unstarted = ({ status, cells }: FileReport): boolean =>
    status === 'incomplete' && !cells.length;
  if (ignored.length) {
    screen.line(['', ...ignoredLines(ignored)].join('\n'));
  }
  printProblems(
    screen,
    reports.filter(report => !unstarted(report))
  );
  const counts = [
    ...tally(reports, ['passed', 'failed', 'incomplete', 'skipped']),
    ...(ignored.length ? [`${ignored.length} ignored`] : [])
  ];
  const cached = reports.filter(report => report.cached).length;
  if (cached) {
    counts[0] += ` (${cached} cached)`;
  }
  if (counts.length) {
    const { status } = combineReports([...reports]);
    screen.line();
    screen.line(
      `${screen.status(status, counts.join(', '))} in ${duration(seconds)}`
    );
  }
}
