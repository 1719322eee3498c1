import { homedir } from 'node:os';
import * as path from 'node:path';
import { touchesFiles } from '../../core/safety/approvals';
import type { Advice } from '../../core/run/host';
import type { Block } from '../../core/safety/policy';
import { shown } from '../files';

/** Blocks, and the folder on this machine where their kernel ran; null on a server. */
export interface Blocked {
  readonly blocks: readonly Block[];
  readonly folder: string | null;
}

function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word)
    ? word
    : `'${word.replaceAll("'", "'\\''")}'`;
}

/** One write is seldom the last in its folder; a home or the root is too much to give for it. */
function destOf({ effect, target }: Block, folder: string | null): string {
  const file = folder === null ? target : path.resolve(folder, target);
  const parent = path.dirname(file);
  const isWide = [homedir(), path.dirname(parent)].includes(parent);
  // Such a name is most likely a folder being made, which the notebook's own need not be opened for.
  const isNewFolder = parent === (folder ?? '.') && !path.extname(file);
  const dest = effect === 'write' && !isWide && !isNewFolder ? parent : file;
  return folder === null ? dest : shown(dest);
}

/** The flags that allow all of these; '' if none would. */
export function allowingFlags(all: readonly Blocked[]): string {
  const lists = new Map(
    ['--ok-dests', '--ok-hosts', '--ok-effects'].map(flag => [
      flag,
      new Set<string>()
    ])
  );
  for (const { blocks, folder } of all) {
    for (const block of blocks.filter(({ grantable }) => grantable)) {
      const { effect, target } = block;
      const [flag, value] =
        target && touchesFiles(effect)
          ? ['--ok-dests', destOf(block, folder)]
          : /^[\w.:[\]-]+$/.test(target) && effect === 'network'
            ? ['--ok-hosts', target]
            : ['--ok-effects', effect];
      lists.get(flag)!.add(value);
    }
  }
  return [...lists]
    .filter(([, values]) => values.size)
    .map(([flag, set]) => {
      const values = [...set];
      const list = values.some(value => /,|^[\s[(-]|\s$/.test(value))
        ? JSON.stringify(values)
        : values.join(',');
      return `${flag} ${shellQuote(list)}`;
    })
    .join(' ');
}

export function terminalAdvice(folder: string | null): Advice {
  return {
    raiseLimit: ({ origin }) =>
      ({
        cell: 'Raise metadata.nbwarden.timeout in this cell.',
        directive: 'Raise the number on that line.',
        notebook: 'Raise it there, or put `#| timeout: SECONDS` in this cell.',
        run: 'Raise it with --timeout, or put `#| timeout: SECONDS` in this cell.',
        default:
          'Raise it with --timeout, or put `#| timeout: SECONDS` in this cell.',
        ceiling: 'Only a higher --timeout at the start can raise it.'
      })[origin],
    retry: 'Run it again with --retry.',
    allow: blocks => `Allow it with ${allowingFlags([{ blocks, folder }])}`,
    approve:
      'Run new cells under the guard with --allow-new, or approve them with `nbwarden approvals`.',
    runAnyway: 'Run it anyway with --no-hold.',
    runMagics: 'Drop --block-magics to run it.',
    runUnguarded: 'Run it unguarded with --no-safe.'
  };
}
