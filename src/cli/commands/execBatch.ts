// `nbwarden exec` on several notebooks, or on the rows of `--each`.
import { skippedByVerify, verifyAll } from '../../core/verify/verification';
import { findNotebooks, type DiscoveryFlags } from '../headless/discovery';
import { readProjects } from '../headless/project';
import { runFile } from '../headless/runFile';
import { ONE_THREAD } from '../headless/verifyFiles';
import type { Kernels } from '../kernels/kernels';
import { Recording } from '../notebook/recording';
import {
  checkDest,
  whyOnlyToDest,
  withSaved,
  type Destination
} from '../notebook/save';
import { distinctDests } from '../parameters/destName';
import { notebookOpener } from '../parameters/inject';
import { count } from '../terminal/screen';
import {
  runBatch,
  type BatchPool,
  type BatchReport,
  type PreparedBatch
} from './batch';
import { dryRunExec, dryRunFiles, printRows } from './dryRun';
import { batchOfRows, openRows } from './each';
import { destinationOf, termsOf, warnIfUnsaved, type ExecFlags } from './exec';

async function runAndSave(
  recording: Recording,
  destination: Destination | undefined,
  flags: ExecFlags,
  kernels: Kernels,
  { jobs, signal, onProgress }: BatchPool,
  label: string
): Promise<BatchReport> {
  const running = runFile(recording, {
    ...termsOf(recording.file, flags),
    kernels,
    flags,
    signal,
    env: jobs > 1 ? ONE_THREAD : {},
    onProgress: progress => onProgress(label, progress)
  });
  const ran = await (destination?.saveDuring(recording, running) ?? running);
  return withSaved(ran, destination?.save(recording, ran));
}

export async function execEach(
  path: string,
  flags: ExecFlags
): Promise<number> {
  const runs = await openRows(path, flags);
  const dests = flags.dest ? distinctDests(flags.dest, runs) : [];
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
    flags,
    kernels =>
      ({ file, destination, label }, pool) =>
        runAndSave(
          new Recording(file),
          destination,
          flags,
          kernels,
          pool,
          label
        )
  );
  return runBatch(batch, flags);
}

/** Finds notebooks as `verify` does, and saves each in its place. */
export async function execAll(
  paths: readonly string[],
  flags: ExecFlags & DiscoveryFlags
): Promise<number> {
  const { found, ignored } = await findNotebooks(paths, flags);
  const open = await notebookOpener(found, flags);
  if (flags.dryRun) {
    return dryRunFiles(found, open, flags, !flags.retry);
  }
  const execOne = async (
    path: string,
    kernels: Kernels,
    pool: BatchPool
  ): Promise<BatchReport> => {
    const file = await open(path);
    const recording = new Recording(file);
    const skipped = skippedByVerify(recording);
    if (skipped) {
      return { ...skipped, saved: null };
    }
    pool.onProgress(path);
    const destination = destinationOf(file, undefined, flags);
    const report = await runAndSave(
      recording,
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
      verifyAll(found, { ...pool, verify: at => execOne(at, kernels, pool) })
  });
  return runBatch({ size: found.length, ignored, prepare }, flags);
}
