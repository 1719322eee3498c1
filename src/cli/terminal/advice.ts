// How to mend things from the command line: the flags and commands that lift a block or a limit.
import type { Advice, BlockedCell } from '../../core/run/remedy';
import type { Block, Right } from '../../core/safety/policy';
import {
  allowancesFor,
  extentOf,
  type Allowance
} from '../../core/safety/remedies';
import { distinctRights, rightOfBlock } from '../../core/safety/rights';
import { withSlashes } from '../system/files';

/** One cell's blocks. */
export interface Blocked {
  readonly blocks: readonly Block[];
  /** Where on this machine the kernel ran; null on a server. */
  readonly folder: string | null;
  /** Absent for code that is no cell, which only a flag can allow. */
  readonly cell?: BlockedCell;
}

/** The narrowest way to allow what was stopped. */
export interface Means {
  /** '' if none is needed. */
  readonly flags: string;
  /** Flags that take in the files' folders, for a cell that writes more of them; '' if they are no wider. */
  readonly folderFlags: string;
  readonly deletes: boolean;
  /** For what no flag allows narrowly enough. */
  readonly commands: readonly string[];
}

const FLAGS: Record<Allowance['list'], string> = {
  ok_writes: '--ok-writes',
  ok_dests: '--ok-dests',
  ok_hosts: '--ok-hosts'
};

export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/** As `parseList` reads it. */
function listOf(values: readonly string[]): string {
  const distinct = [...new Set(values)];
  return distinct.some(value => /,|^[\s[(-]|\s$/.test(value))
    ? JSON.stringify(distinct)
    : distinct.join(',');
}

function flagsOf(
  entries: readonly (readonly [flag: string, value: string])[]
): string {
  return [...Object.values(FLAGS), '--ok-effects']
    .flatMap(flag => {
      const values = entries
        .filter(([each]) => each === flag)
        .map(([, value]) => value);
      return values.length ? `${flag} ${shellQuote(listOf(values))}` : [];
    })
    .join(' ');
}

/** A right to a file lets its folders be made, so a flag need not open them. */
function withoutParents(
  entries: readonly [string, string][],
  folders: ReadonlySet<[string, string]>
): [string, string][] {
  const parents = new Set(
    entries.flatMap(([flag, value]) =>
      [...value.matchAll(/\//g)].map(
        ({ index }) => `${flag} ${value.slice(0, index)}`
      )
    )
  );
  return entries.filter(
    entry => !folders.has(entry) || !parents.has(entry.join(' '))
  );
}

/** With `asApprovals`, a flag is named only for code that is no cell. */
export function meansFor(all: readonly Blocked[], asApprovals = false): Means {
  const narrow: [string, string][] = [];
  const wide: [string, string][] = [];
  // Entries for one path, and not for what is in it.
  const bare = new Set<[string, string]>();
  const approvals = new Map<string, Set<string>>();
  for (const { blocks, folder, cell } of all) {
    // Paths in flags count from the working directory.
    const places =
      folder === null
        ? { root: '.', folder: '.' }
        : { root: withSlashes(process.cwd()), folder: withSlashes(folder) };
    const rights = blocks
      .filter(block => block.grantable)
      .map(block => rightOfBlock(block, places));
    const forCell: Right[] = [];
    for (const right of distinctRights(rights)) {
      const offers = allowancesFor(right, places).map(
        ({ list, value }): [string, string] => [FLAGS[list], value]
      );
      if (cell && (asApprovals || !offers.length)) {
        forCell.push(right);
      } else {
        narrow.push(offers[0] ?? ['--ok-effects', right.effect]);
        wide.push(offers[1] ?? narrow.at(-1));
        if (right.effect === 'write' && extentOf(right).kind === 'exact') {
          bare.add(offers[0]);
        }
      }
    }
    if (cell && forCell.length) {
      const name = `@${cell.index + 1}`;
      const named = forCell.flatMap(({ effect, target }) =>
        target === null ? [] : `${effect}=${target}`
      );
      // The name alone approves all that review finds, targets that it cannot know included.
      const decisions = approvals.get(cell.notebook) ?? new Set();
      if (named.length < forCell.length) {
        decisions.add(`--approve ${name}`);
      }
      if (named.length) {
        decisions.add(`--approve ${shellQuote(`${name}:${listOf(named)}`)}`);
      }
      approvals.set(cell.notebook, decisions);
    }
  }
  const [flags, folderFlags] = [withoutParents(narrow, bare), wide].map(
    flagsOf
  );
  return {
    flags,
    folderFlags: folderFlags === flags ? '' : folderFlags,
    deletes: narrow.some(([flag]) => flag === FLAGS.ok_dests),
    commands: [...approvals].map(
      ([notebook, decisions]) =>
        `nbwarden approvals ${shellQuote(notebook)} ${[...decisions].join(' ')}`
    )
  };
}

/** The closing line of a run, which ends with what to type. Where flags cannot allow it all, approvals do. */
export function remedyLines(
  all: readonly Blocked[],
  what = 'what safe mode stopped'
): string[] {
  const byFlags = meansFor(all);
  const { flags, commands } = byFlags.commands.length
    ? meansFor(all, true)
    : byFlags;
  const subject = `${what}${byFlags.deletes ? ', deleting included' : ''}`;
  return [
    ...(flags ? [`To allow ${subject}, add: ${flags}`] : []),
    ...(commands.length
      ? [`To approve ${subject}, run: ${commands.join(' && ')}`]
      : [])
  ];
}

/** To follow "Allow it": `with FLAGS`, `with COMMAND`, or both. */
export function describeMeans({
  flags,
  folderFlags,
  deletes,
  commands
}: Means): string {
  const notes = [
    ...(deletes ? ['which allows deleting there'] : []),
    ...(folderFlags ? [`for the whole folder, ${folderFlags}`] : [])
  ];
  const withNotes = notes.length ? `${flags} (${notes.join('; ')})` : flags;
  return `with ${[withNotes, ...commands.map(command => `\`${command}\``)].filter(Boolean).join(' and ')}`;
}

const RAISE_TIMEOUT =
  'Raise it with --timeout, or put `#| timeout: SECONDS` in this cell.';

const RAISE_MEMORY =
  'Raise it with --memory-limit, or put `#| memory: SIZE` in this cell.';

export function terminalAdvice(folder: string | null): Advice {
  return (remedy, cell) => {
    switch (remedy.kind) {
      case 'raise-limit':
        return {
          cell: 'Raise metadata.nbwarden.timeout in this cell.',
          directive: 'Raise the number on that line.',
          notebook:
            'Raise metadata.execution.timeout, or put `#| timeout: SECONDS` in this cell.',
          run: RAISE_TIMEOUT,
          settings: RAISE_TIMEOUT,
          default: RAISE_TIMEOUT,
          ceiling: 'Only a higher --timeout at the start can raise it.'
        }[remedy.origin];
      case 'raise-memory':
        return {
          directive: 'Raise the size on that line.',
          run: RAISE_MEMORY,
          settings: RAISE_MEMORY,
          default: RAISE_MEMORY,
          ceiling: 'Only a higher --memory-limit at the start can raise it.'
        }[remedy.origin];
      case 'free-memory':
        return 'Delete large variables, work on less data at a time, or run fewer kernels at once.';
      case 'allow':
        return `Allow it ${describeMeans(meansFor([{ blocks: remedy.blocks, folder, cell }]))}`;
      case 'retry':
        return 'Run it again with --retry.';
      case 'approve':
        return 'Run new cells under the guard with --allow-new, or approve them with `nbwarden approvals`.';
      case 'run-anyway':
        return 'Run it anyway with --no-hold.';
      case 'allow-magics':
        return 'Drop --block-magics to run it.';
      case 'run-unguarded':
        return 'Run it unguarded with --no-safe.';
    }
  };
}
