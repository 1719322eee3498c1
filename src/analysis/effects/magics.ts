/** The effects of IPython's magics and shell escapes. */
import type { Effect } from '../../core/facts/facts';
import type { Magic } from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import { wordSet } from '../util/words';
import { ANY_TEXT, expandUser, HOME, isExact, literal } from './pathText';

type MagicCall = Pick<Magic, 'name' | 'argument' | 'text'>;

export interface MagicHit {
  readonly effect: Effect;
  readonly reason: string;
  readonly callee: string;
  readonly shell: boolean;
  /** The file, or the line for the shell, where it is spelled out. */
  readonly text: string | null;
}

const TAKE_LINE = wordSet('! sx system');
/** IPython finds the program of these by itself. */
const INDIRECT = wordSet('pip conda mamba micromamba uv sc');
const FILTERED_LISTINGS = wordSet('lf lk lx ldir');
/** What IPython replaces with the value of a Python expression. */
const EXPANSION = /\{\{|\}\}|\$\$(?=[\w.])|\$?\{[^\s{}][^{}]*\}|\$[\w.]+/g;

/** A shell line with what IPython puts into it left open, and as it is if IPython finds no such names. */
export function readingsOf(line: string): { open: string; exact: string } {
  const exact = literal(line);
  const open = exact.replace(EXPANSION, found =>
    found.length === 2 && found[0] === found[1] ? found[0] : ANY_TEXT
  );
  return { open, exact: isExact(open) ? open : exact };
}

function lineOf({ name, argument, text }: MagicCall): string | null {
  if (TAKE_LINE.has(name)) {
    return text ?? argument;
  }
  if (INDIRECT.has(name) || (name === 'script' && argument.startsWith('-'))) {
    return null;
  }
  // A cell magic starts its program without a shell.
  if (name === 'script' || text !== null) {
    return name === 'script' ? argument.split(/\s/)[0] : name;
  }
  return FILTERED_LISTINGS.has(name)
    ? `ls ${argument} | grep`
    : `${name === 'll' ? 'ls' : name} ${argument}`;
}

/** One word or quoted text, unless IPython or a shell would expand it. */
function pathIn(argument: string): string | null {
  const [, bare, , quoted] =
    /^(?:([^\s"'{$\\-][^\s"'{$\\]*)|(["'])([^"'{$\\]+)\2)$/.exec(argument) ??
    [];
  return bare ?? quoted ?? null;
}

/** Where `%cd`, `%pushd` or `%popd` goes. */
export function directoryOf({ name, argument }: Magic): string {
  const given = argument.replace(/^-q\b\s*/, '');
  if (name === 'popd' || given === '') {
    return name === 'popd' ? ANY_TEXT : HOME;
  }
  const path = pathIn(given);
  return path === null ? ANY_TEXT : expandUser(literal(path));
}

export function magicHits(magic: MagicCall): MagicHit[] {
  const { name, argument, text } = magic;
  const callee = name === '!' ? '!' : (text === null ? '%' : '%%') + name;
  const hit = { reason: `magic:${callee}`, text: null, callee, shell: false };
  switch (roleOf(name)) {
    case 'shell': {
      const reason =
        name === '!' ? `shell:!${/^\S*/.exec(argument)![0]}` : hit.reason;
      return [
        { ...hit, reason, text: lineOf(magic), effect: 'process', shell: true }
      ];
    }
    case 'sql':
      return [{ ...hit, effect: 'network' }];
    case 'file': {
      const file = argument
        .replace(/^(?:-a|--append)\s+|\s(?:-a|--append)$/, '')
        .trim();
      return [
        {
          ...hit,
          effect: 'write',
          text: file.includes('~') ? null : pathIn(file)
        }
      ];
    }
    default:
      return [];
  }
}
