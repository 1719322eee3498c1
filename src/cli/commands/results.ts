// `nbwarden results`: lists and clears the results that are saved on this machine.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import type {
  ResultsListing,
  ResultsQuery,
  StoredResult
} from '../../core/run/resultTerms';
import { formatSize } from '../../core/run/resultWording';
import { InputError, messageOf } from '../../core/util/errors';
import { absolute, pathBelow, shown } from '../system/files';
import { moment } from '../terminal/results';
import { count, duration, inline, Screen } from '../terminal/screen';

interface ResultsFlags {
  readonly clear?: boolean;
  readonly json?: boolean;
}

/** The kernel-side code alone knows the store's format. With `-m`, a file in this folder could stand in for it. */
const ASK_STORE = `import runpy, sys
sys.path[:] = filter(None, sys.path)
runpy.run_module('nbwarden.kernelside.results', run_name='__main__')`;

export function askStore(query: ResultsQuery): ResultsListing {
  const { status, stdout, stderr, error } = spawnSync(
    process.env.NBWARDEN_PYTHON ?? 'python3',
    ['-c', ASK_STORE, JSON.stringify(query)],
    { encoding: 'utf8', maxBuffer: Infinity }
  );
  if (status !== 0) {
    const why = stderr?.trim().split('\n').at(-1) || messageOf(error);
    throw new InputError(`The saved results cannot be read: ${why}`);
  }
  return JSON.parse(stdout);
}

/** A notebook that has been deleted may still have results. */
const resolved = (path: string): string =>
  fs.existsSync(path) ? fs.realpathSync(path) : absolute(path);

function isOf(paths: readonly string[], { notebook }: StoredResult): boolean {
  const file = notebook && resolved(notebook);
  return paths.some(
    path => file && (file === path || pathBelow(path, file) !== null)
  );
}

const sizeOf = (results: readonly StoredResult[]): string =>
  formatSize(results.reduce((sum, { bytes }) => sum + bytes, 0));

function print({ results, folder, mostBytes }: ResultsListing): void {
  const screen = new Screen(process.stdout);
  for (const name of new Set(results.map(({ notebook }) => notebook))) {
    screen.line(screen.paint('bold', name ? inline(shown(name)) : '(unknown)'));
    for (const each of results.filter(({ notebook }) => notebook === name)) {
      const columns = [
        moment(new Date(each.computedAt * 1000)),
        duration(each.seconds).padStart(7),
        formatSize(each.bytes).padStart(6),
        inline(each.title)
      ];
      screen.line(`  ${columns.join('  ')}`);
    }
    screen.line();
  }
  const found = results.length
    ? `${count(results.length, 'saved result')}, ${sizeOf(results)},`
    : 'No saved result';
  screen.line(
    `${found} in ${inline(folder)}, which holds at most ${formatSize(mostBytes)}.`
  );
}

export function results(paths: readonly string[], flags: ResultsFlags): void {
  const places = paths.map(resolved);
  const chosen = (listing: ResultsListing): ResultsListing => ({
    ...listing,
    results: listing.results.filter(each => !paths.length || isOf(places, each))
  });
  const ids = (): string[] => chosen(askStore({})).results.map(({ id }) => id);
  const listing = chosen(
    askStore(flags.clear ? { clear: paths.length ? ids() : 'all' } : {})
  );
  if (flags.json) {
    process.stdout.write(`${JSON.stringify({ version: 1, ...listing })}\n`);
  } else if (flags.clear) {
    const { count: cleared, bytes } = listing.cleared;
    new Screen(process.stdout).line(
      `Cleared ${count(cleared, 'saved result')}, ${formatSize(bytes)}.`
    );
  } else {
    print(listing);
  }
}
