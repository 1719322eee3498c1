// `nbwarden exec` on several notebooks, or on the rows of `--each`.
import { existsSync } from 'node:fs';
import { skippedByVerify } from '../../core/verify/verification';
import { PassedRuns } from '../cache/passedRuns';
import { findNotebooks, type DiscoveryFlags } from '../headless/discovery';
import { readProjects } from '../headless/project';
import { withRetries } from '../headless/retries';
import { runFile } from '../headless/runFile';
import { ONE_THREAD } from '../headless/verifyFiles';
import type { Kernels } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import {
  checkDest,
  whyOnlyToDest,
  withSaved,
  type Destination
} from '../notebook/save';
import { distinctDests } from '../parameters/destName';
import { notebookOpener } from '../parameters/inject';
import { absolute } from '../system/files';
import { count } from '../terminal/screen';
import {
  runBatch,
  type BatchPool,
  type BatchReport,
  type PreparedBatch
} from './batch';
import { dryRunExec, dryRunFiles, printRows } from './dryRun';
import { batchOfRows, dueRows, openRows } from './each';
import { destinationOf, termsOf, warnIfUnsaved, type ExecFlags } from './exec';
import { failedOrAll, rerunHint, runNotingPasses } from './lastFailed';

async function runAndSave(
  file: NotebookFile,
  destination: Destination | undefined,
  flags: ExecFlags,
  kernels: Kernels,
  { jobs, signal, onProgress }: BatchPool,
  label: string
): Promise<BatchReport> {
  let recording!: Recording;
  const ran = await withRetries({ retries: flags.retries, signal }, () => {
    recording = new Recording(file);
    const running = runFile(recording, {
      ...termsOf(file, flags),
      kernels,
      flags,
      signal,
      env: jobs > 1 ? ONE_THREAD : {},
      onProgress: progress => onProgress(label, progress)
    });
    return destination?.saveDuring(recording, running) ?? running;
  });
  return withSaved(ran, destination?.save(recording, ran));
}

export async function execEach(
  path: string,
  flags: ExecFlags
): Promise<number> {
  const { all, passed } = await openRows(path, flags, 'exec');
  // A row that runs must not overwrite the result of one that is left out.
  const allDests = flags.dest && distinctDests(flags.dest, all);
  const runs = dueRows(all, passed, flags, ({ number }) =>
    allDests ? !existsSync(absolute(allDests[number - 1])) : false
  );
  const dests = allDests ? runs.map(({ number }) => allDests[number - 1]) : [];
  if (flags.dryRun) {
    dests.forEach((dest, at) => checkDest(runs[at].file, dest));
    printRows(runs, dests, flags);
    return dryRunExec(runs[0].file, flags);
  }
  const rows = runs.map((run, at) => ({
    ...run,
    destination: destinationOf(run.file, dests[at], flags)
  }));
  warnIfUnsaved(runs[0].file, flags);
  const batch = batchOfRows(
    rows,
    passed,
    flags,
    kernels =>
      ({ file, destination, label }, pool) =>
        runAndSave(file, destination, flags, kernels, pool, label)
  );
  return runBatch(batch, flags);
}

/** Finds notebooks as `verify` does, and saves each in its place. */
export async function execAll(
  paths: readonly string[],
  flags: ExecFlags & DiscoveryFlags
): Promise<number> {
  const { found: all, ignored } = await findNotebooks(paths, flags);
  const runs = all.map(path => [path, absolute(path)] as const);
  const passed = new PassedRuns('exec', paths, runs, flags);
  const done = flags.lastFailed && passed.labels();
  const found = done
    ? failedOrAll(all, path => !done.has(path), 'notebook')
    : all;
  const open = await notebookOpener(all, flags);
  if (flags.dryRun) {
    return dryRunFiles(found, open, flags, 'exec');
  }
  const execOne = async (
    path: string,
    kernels: Kernels,
    pool: BatchPool
  ): Promise<BatchReport> => {
    const file = await open(path);
    const skipped = skippedByVerify(new Recording(file));
    if (skipped) {
      return { ...skipped, saved: null };
    }
    const destination = destinationOf(file, undefined, flags);
    const report = await runAndSave(
      file,
      destination,
      flags,
      kernels,
      pool,
      path
    );
    const why = !flags.checkOnly && whyOnlyToDest(file);
    return why
      ? { ...report, warnings: [...report.warnings, `${why}.`] }
      : report;
  };
  const prepare = async (kernels: Kernels): Promise<PreparedBatch> => ({
    projects: readProjects(found, flags),
    heading: place => [
      found.length
        ? `Running ${count(found.length, 'notebook')} ${place}`
        : 'No notebook to run.'
    ],
    run: pool =>
      runNotingPasses(found, passed, pool, path => execOne(path, kernels, pool))
  });
  return runBatch(
    {
      size: found.length,
      fullSize: all.length,
      ignored,
      rerunHint: rerunHint(flags, 'notebook'),
      prepare
    },
    flags
  );
}
