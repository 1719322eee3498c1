/** The effects of IPython's magics and shell escapes. */
import type { Effect } from '../../core/facts/facts';
import type { Magic } from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import { wordSet } from '../util/words';
import { ANY_TEXT, expandUser, HOME, literal } from './pathText';
import { programOf } from './targets';

export interface MagicHit {
  readonly effect: Effect;
  readonly reason: string;
  readonly callee: string;
  readonly shell: boolean;
  /** The file or the program, where it is spelled out. */
  readonly target: string | null;
}

const TAKE_COMMAND = wordSet('! sx system script');
/** IPython finds the program of these by itself. */
const INDIRECT = wordSet('pip conda mamba micromamba uv sc');
const LISTINGS = wordSet('ll lf lk lx ldir');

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

export function magicHits({
  name,
  argument,
  text
}: Pick<Magic, 'name' | 'argument' | 'text'>): MagicHit[] {
  const callee = name === '!' ? '!' : (text === null ? '%' : '%%') + name;
  const hit = { reason: `magic:${callee}`, target: null, callee, shell: false };
  switch (roleOf(name)) {
    case 'shell': {
      const reason =
        name === '!' ? `shell:!${/^\S*/.exec(argument)![0]}` : hit.reason;
      const line = TAKE_COMMAND.has(name)
        ? argument
        : LISTINGS.has(name)
          ? 'ls'
          : name;
      const target =
        INDIRECT.has(name) || line.startsWith('-')
          ? null
          : programOf(line).target;
      return [{ ...hit, reason, target, effect: 'process', shell: true }];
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
          target: file.includes('~') ? null : pathIn(file)
        }
      ];
    }
    default:
      return [];
  }
}
