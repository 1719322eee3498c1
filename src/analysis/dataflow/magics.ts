import { magicHits } from '../effects/magics';
import type { Magic } from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import { evaluate, inspect } from './expressions';
import { loadMentioned } from './invocation';
import {
  changeState,
  FIGURES_STAY,
  LINKED,
  needFile,
  readFile,
  readState,
  seed,
  writeFile
} from './outside';
import { depend } from './reach';
import { type Here, make } from './run';
import { scopeOf } from './scopes';
import { execute } from './statements';
import { FILELESS_COMMANDS, HARMLESS_COMMANDS, SURVEYS } from './table';
import {
  ANYTHING,
  ATOM,
  Frame,
  NOTHING,
  UNKNOWN_CODE,
  type Value
} from './things';
import { mutate } from './uses';
import { importAll, shared, store } from './variables';

export function runMagic(here: Here, magic: Magic): Value {
  const { run, frame } = here;
  const { name, argument, text, body } = magic;
  magic.expansions.forEach(expr => inspect(run, frame, expr));
  switch (roleOf(name)) {
    case 'python': {
      let value = ATOM;
      const last = body[body.length - 1];
      const follow = () => {
        execute(
          run,
          frame,
          last?.kind === 'expression' ? body.slice(0, -1) : body
        );
        value =
          last?.kind === 'expression' ? evaluate(run, frame, last.value) : ATOM;
      };
      // Of these, only `%time` lets an error through.
      if (name === 'time') {
        follow();
      } else {
        run.maybe(follow);
      }
      const output =
        name === 'capture' && /(?:^|\s)([^\s-]\S*)/.exec(argument)?.[1];
      if (output) {
        store(run, frame, output, make(here, 'data', NOTHING));
      }
      return value;
    }
    case 'timer': {
      const inner = frame.at(
        magic,
        'frame',
        () => new Frame('function', frame.era, frame, scopeOf(body))
      );
      run.repeat(() => execute(run, inner, body));
      return make(here, 'data', NOTHING);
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
      readState(run, 'libraries');
      if (commands.includes('ln')) {
        run.mark(LINKED, ATOM);
      }
      if (
        !isPlain ||
        !commands.every(
          one => FILELESS_COMMANDS.has(one) || HARMLESS_COMMANDS.has(one)
        )
      ) {
        writeFile(run, null);
      } else if (
        script.includes('*') ||
        commands.some(one => HARMLESS_COMMANDS.has(one))
      ) {
        readFile(run, null);
      }
      return make(here, 'container', ATOM);
    }
    case 'file':
      writeFile(run, magicHits(magic)[0].target);
      return ATOM;
    case 'sql': {
      const query = `${argument}\n${text ?? ''}`;
      if (query.includes('<<')) {
        break;
      }
      loadMentioned(here, query);
      mutate(here, depend(run, shared(run, ' sql', 'module'), 'the database'));
      return make(here, 'object', NOTHING);
    }
    case 'plotting':
      changeState(run, 'plots');
      if (argument !== 'inline') {
        run.mark(FIGURES_STAY, ATOM);
      }
      return ATOM;
    case 'setting':
      if (name === 'cd' || name === 'pushd') {
        needFile(run, null);
      }
      if (argument.includes('close_figures')) {
        run.mark(FIGURES_STAY, ATOM);
      }
      changeState(
        run,
        /^(?:cd|pushd|popd|env|set_env)$/.test(name)
          ? 'libraries'
          : 'interpreter'
      );
      return make(here, 'container', ATOM);
    case 'display':
      readState(run, 'libraries');
      if (name === 'pycat') {
        readFile(run, null);
      }
      return ATOM;
    case 'opaque':
      if (SURVEYS.has(name)) {
        run.trace.needsAll = true;
        return make(here, 'container', ATOM);
      }
      if (name === 'run' && /^[^\s-]\S*\.py(?:\s|$)/.test(argument)) {
        // A script has a namespace of its own, which is then copied into the notebook's.
        run.trace.needsAll = run.trace.neededByAll = true;
        seed(run);
        importAll(run, shared(run, ' script', 'module', [UNKNOWN_CODE]));
        return ATOM;
      }
  }
  run.loseTrack();
  return ANYTHING;
}
