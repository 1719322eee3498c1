import { appendFile, changeState, hooksIn } from './outside';
import { reachable } from './reach';
import type { Here } from './run';
import { LOGS, LOOKS_AT_LOGGERS } from './table';
import { allOf, type Arguments, ATOM, isHeap, type Value } from './things';
import { look } from './uses';
import { LOST } from './variables';

/** Loggers are one tree that any cell may feel, so their handlers are kept among the interpreter's settings. */

const ROOT_IS_SET_UP = ' logging is set up';

/** A message may reach any handler, or what `logger` holds. No message depends on an earlier one. */
export function log(here: Here, logger: Value): void {
  const { run } = here;
  const sinks = reachable(run, [...logger, ...hooksIn(run, 'interpreter')]);
  if (run.marker(LOST)) {
    appendFile(run, null);
  }
  for (const thing of sinks) {
    if (thing.kind === 'file' && thing.writes) {
      appendFile(run, thing.path);
    } else if (
      thing.kind === 'object' &&
      run.get(thing.contents).some(one => one.kind === 'file' && !one.writes)
    ) {
      // A buffer.
      run.change(thing);
    }
  }
}

/** A call into `logging`. `otherwise` follows it as that of any library. */
export function callLogging(
  here: Here,
  path: string,
  args: Arguments,
  otherwise: () => Value
): Value {
  const { run } = here;
  const name = path.slice(path.lastIndexOf('.') + 1);
  if (LOGS.has(name)) {
    look(here, allOf(args));
    log(here, []);
    if (path === `logging.${name}` && !run.marker(ROOT_IS_SET_UP)) {
      // It calls `basicConfig`, after which a later one does nothing.
      changeState(run, 'interpreter');
    }
    return ATOM;
  }
  const result = otherwise();
  if (!LOOKS_AT_LOGGERS.test(name)) {
    changeState(run, 'interpreter', [
      ...allOf(args).filter(isHeap),
      ...reachable(run, result).filter(({ kind }) => kind === 'file')
    ]);
  }
  if (name === 'basicConfig') {
    run.mark(ROOT_IS_SET_UP, ATOM);
  } else if (name === 'dictConfig' || name === 'fileConfig') {
    changeState(run, 'interpreter', [
      { kind: 'file', path: null, writes: true }
    ]);
  }
  return result;
}
