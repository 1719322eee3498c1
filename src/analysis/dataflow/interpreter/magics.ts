/** What IPython’s magics and shell escapes read and change. */
import { magicHits } from '../../effects/magics';
import {
  FILELESS_COMMANDS,
  HARMLESS_COMMANDS,
  LISTING_MAGICS
} from '../../libraries/ipython';
import type { Magic } from '../../syntax/ast';
import { roleOf } from '../../syntax/magics';
import { mutate } from '../objects/uses';
import { LINKED, needFile, readFile, writeFile } from '../state/files';
import { type Context, make } from '../state/pass';
import { depend } from '../state/reach';
import { scopeOf } from '../state/scopes';
import { FIGURES_STAY, readState, seed, setOptions } from '../state/settings';
import {
  ANYTHING,
  ATOM,
  Frame,
  NOTHING,
  UNKNOWN_CODE,
  UNREAD_OWN_CODE,
  type Value
} from '../state/values';
import { importAll, shared, store } from '../state/variables';
import { loadMentioned } from './arguments';
import { evaluate, inspect } from './expressions';
import { execute } from './statements';

export function runMagic(ctx: Context, magic: Magic): Value {
  const { pass, frame } = ctx;
  const { name, argument, text, body } = magic;
  magic.expansions.forEach(expr => inspect(pass, frame, expr));
  switch (roleOf(name)) {
    case 'python': {
      let value = ATOM;
      const last = body[body.length - 1];
      const follow = () => {
        execute(
          pass,
          frame,
          last?.kind === 'expression' ? body.slice(0, -1) : body
        );
        value =
          last?.kind === 'expression'
            ? evaluate(pass, frame, last.value)
            : ATOM;
      };
      // Of these, only `%time` lets an error through.
      if (name === 'time') {
        follow();
      } else {
        pass.maybe(follow);
      }
      const output =
        name === 'capture' && /(?:^|\s)([^\s-]\S*)/.exec(argument)?.[1];
      if (output) {
        store(pass, frame, output, make(ctx, 'data', NOTHING));
      }
      return value;
    }
    case 'timer': {
      const inner = frame.at(
        magic,
        'frame',
        () => new Frame('function', frame.passId, frame, scopeOf(body))
      );
      pass.repeat(() => execute(pass, inner, body));
      return make(ctx, 'data', NOTHING);
    }
    case 'shell': {
      if (
        name === 'sc' ||
        /--(?:out|err|proc)\b/.test(text === null ? '' : argument)
      ) {
        break;
      }
      const script =
        text ??
        (/^(?:!|sx|system)$/.test(name) ? argument : `${name} ${argument}`);
      const commands = script
        .split(/[\n;|&]+/)
        .flatMap(line => /\S+/.exec(line) ?? []);
      const isPlain =
        !/[>`]|\$\(/.test(script) &&
        (text === null || /^(?:ba)?sh$/.test(name));
      readState(pass, 'libraries');
      if (commands.includes('ln')) {
        pass.mark(LINKED, ATOM);
      }
      if (
        !isPlain ||
        !commands.every(
          one => FILELESS_COMMANDS.has(one) || HARMLESS_COMMANDS.has(one)
        )
      ) {
        writeFile(pass, null);
      } else if (
        script.includes('*') ||
        commands.some(one => HARMLESS_COMMANDS.has(one))
      ) {
        readFile(pass, null);
      }
      return make(ctx, 'container', ATOM);
    }
    case 'file':
      writeFile(pass, magicHits(magic)[0].text);
      return ATOM;
    case 'sql': {
      const query = `${argument}\n${text ?? ''}`;
      if (query.includes('<<')) {
        break;
      }
      loadMentioned(ctx, query);
      mutate(ctx, depend(pass, shared(pass, ' sql', 'module'), 'the database'));
      return make(ctx, 'object', NOTHING);
    }
    case 'plotting':
      setOptions(ctx, 'plots', `%${name}`);
      if (argument !== 'inline') {
        pass.mark(FIGURES_STAY, ATOM);
      }
      return ATOM;
    case 'setting':
      if (name === 'cd' || name === 'pushd') {
        needFile(pass, null);
      }
      if (argument.includes('close_figures')) {
        pass.mark(FIGURES_STAY, ATOM);
      }
      setOptions(
        ctx,
        /^(?:cd|pushd|popd|env|set_env)$/.test(name)
          ? 'libraries'
          : 'interpreter',
        `%${name}`
      );
      return make(ctx, 'container', ATOM);
    case 'display':
      readState(pass, 'libraries');
      if (name === 'pycat') {
        readFile(pass, null);
      }
      return ATOM;
    case 'opaque':
      if (LISTING_MAGICS.has(name)) {
        pass.trace.needsAll = true;
        return make(ctx, 'container', ATOM);
      }
      if (name === 'run' && /^[^\s-]\S*\.py(?:\s|$)/.test(argument)) {
        // A script has a namespace of its own, which is then copied into the notebook's.
        pass.trace.needsAll = pass.trace.neededByAll = true;
        seed(pass);
        importAll(
          pass,
          shared(pass, ' script', 'module', [UNKNOWN_CODE, UNREAD_OWN_CODE])
        );
        return ATOM;
      }
  }
  pass.loseTrack();
  return ANYTHING;
}
