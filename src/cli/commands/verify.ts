// `nbwarden verify`: finds notebooks, runs them, and writes the reports.
import { readOptions } from '../../core/run/options';
import type { ProjectFile } from '../../core/safety/projectFile';
import { InputError } from '../../core/util/errors';
import { ignoredFields, type Discovery } from '../../core/verify/discovery';
import { VERIFY_OPTIONS } from '../../core/verify/verification';
import { LastFailed } from '../cache/lastFailed';
import { openComparison } from '../compare/comparison';
import type { CompareFlags } from '../compare/flags';
import { choiceOf, type ChoiceFlags } from '../flags/choice';
import type { RunFlags } from '../flags/flags';
import type { ParameterFlags } from '../flags/parameters';
import { findNotebooks, type DiscoveryFlags } from '../headless/discovery';
import { whyLandlockIsOff } from '../headless/landlock';
import { noProjectFile, readProjects } from '../headless/project';
import { verifyFiles, type Verification } from '../headless/verifyFiles';
import type { Kernels } from '../kernels/kernels';
import { landlockNote } from '../kernels/ruleset';
import type { NotebookFile } from '../notebook/file';
import { notebookOpener } from '../parameters/inject';
import { prepareJunit } from '../reports/junitFile';
import { absolute, shown } from '../system/files';
import { ignoredLines } from '../terminal/ignored';
import { count, inline, Screen } from '../terminal/screen';
import { runBatch, type PreparedBatch } from './batch';
import { dryRunVerify, printRows } from './dryRun';
import { failedOrAll } from './lastFailed';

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

function printList({ found, ignored }: Discovery, json?: boolean): void {
  process.stdout.write(
    json
      ? `${JSON.stringify({ version: 1, notebooks: found, ...ignoredFields(ignored) })}\n`
      : found.map(notebook => `${inline(notebook)}\n`).join('')
  );
  const aside = new Screen(process.stderr);
  ignoredLines(ignored, Infinity).forEach(line => aside.line(line));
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
  const projects = readProjects(notebooks, flags);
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
  const failed = new LastFailed();
  const notebooks =
    flags.lastFailed && !flags.each
      ? failedOrAll(share, path => failed.has(path), 'notebook')
      : share;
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
    prepareJunit(junit, flags.dryRun);
  }
  if (flags.each) {
    return verifyEach(found[0], flags, junit);
  }
  if (flags.dryRun) {
    return dryRunVerify(notebooks, await notebookOpener(found, flags), flags);
  }
  const prepare = async (kernels: Kernels): Promise<PreparedBatch> => {
    const verification = await verificationOf(flags, notebooks, kernels, found);
    const { projects, projectFile, cacheOff } = verification;
    const landlock = landlockNote(
      await whyLandlockIsOff(kernels, flags, notebooks, projectFile)
    );
    return {
      projects,
      heading: place => [
        notebooks.length
          ? `Verifying ${count(notebooks.length, 'notebook')} ${place}${landlock}`
          : `No notebook to verify${found.length ? ' in this shard' : ''}.`,
        ...(cacheOff
          ? [`The cache is off: ${cacheOff}. Every notebook runs.`]
          : [])
      ],
      async run(pool) {
        const reports = await verifyFiles(notebooks, {
          ...verification,
          ...pool
        });
        failed.record(reports);
        return reports;
      }
    };
  };
  return runBatch({ size: notebooks.length, ignored, junit, prepare }, flags);
}

async function verifyEach(
  path: string,
  flags: VerifyFlags,
  junit: string | undefined
): Promise<number> {
  const { openRows, dueRows, batchOfRows } = await import('./each');
  const { all, passed } = await openRows(path, flags, 'verify');
  const rows = dueRows(all, passed, flags);
  if (flags.dryRun) {
    printRows(rows, [], flags);
    return dryRunVerify([path], async () => rows[0].file, flags);
  }
  const batch = batchOfRows(rows, passed, flags, async kernels => {
    const verification = await verificationOf(flags, [path], kernels, []);
    return async ({ file }, { jobs, signal }) => {
      const open = async (): Promise<NotebookFile> => file;
      return (
        await verifyFiles([path], { ...verification, jobs, signal, open })
      )[0];
    };
  });
  return runBatch({ ...batch, junit }, flags);
}
