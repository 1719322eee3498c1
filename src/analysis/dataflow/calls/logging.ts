/** Loggers are one tree that any cell may feel, so their handlers are kept among the interpreter’s settings. */
import { LOGS, LOOKS_AT_LOGGERS } from '../../libraries/logging';
import { look } from '../objects/uses';
import { appendFile } from '../state/files';
import type { Context } from '../state/pass';
import { reachable } from '../state/reach';
import { changeState, hooksIn, readState, setOptions } from '../state/settings';
import {
  allOf,
  type Arguments,
  ATOM,
  isHeapObject,
  type Value
} from '../state/values';
import { LOST } from '../state/variables';

const ROOT_IS_SET_UP = ' logging is set up';

/** A message may reach any handler, or what `logger` holds. No message depends on an earlier one. */
export function log(ctx: Context, logger: Value): void {
  const { pass } = ctx;
  const sinks = reachable(pass, [...logger, ...hooksIn(pass, 'interpreter')]);
  if (pass.marker(LOST)) {
    appendFile(pass, null);
  }
  for (const obj of sinks) {
    if (obj.kind === 'file' && obj.writes) {
      appendFile(pass, obj.path);
    } else if (
      obj.kind === 'object' &&
      pass.get(obj.contents).some(one => one.kind === 'file' && !one.writes)
    ) {
      // A buffer.
      pass.change(obj);
    }
  }
}

/** A call into `logging`. `otherwise` follows it as that of any library. */
export function callLogging(
  ctx: Context,
  path: string,
  args: Arguments,
  otherwise: () => Value
): Value {
  const { pass } = ctx;
  const name = path.slice(path.lastIndexOf('.') + 1);
  if (LOGS.has(name)) {
    look(ctx, allOf(args));
    readState(pass, 'libraries');
    log(ctx, []);
    if (path === `logging.${name}` && !pass.marker(ROOT_IS_SET_UP)) {
      // It calls `basicConfig`, after which a later one does nothing.
      setOptions({ ...ctx, site: pass }, 'interpreter', 'logging');
    }
    return ATOM;
  }
  const result = otherwise();
  if (!LOOKS_AT_LOGGERS.test(name)) {
    setOptions(ctx, 'interpreter', path, [
      ...allOf(args).filter(isHeapObject),
      ...reachable(pass, result).filter(({ kind }) => kind === 'file')
    ]);
  }
  if (name === 'basicConfig') {
    pass.mark(ROOT_IS_SET_UP, ATOM);
  } else if (name === 'dictConfig' || name === 'fileConfig') {
    changeState(pass, 'interpreter', [
      { kind: 'file', path: null, writes: true }
    ]);
  }
  return result;
}
