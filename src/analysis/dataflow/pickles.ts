import { depend, reachable } from './reach';
import { type Here, origin, type Run } from './run';
import { scopeOf } from './scopes';
import {
  gather,
  NOTHING,
  type Thing,
  union,
  UNPICKLED,
  type Value
} from './things';
import { load } from './variables';

/** A pickle holds only the names of classes and functions, and finds them in the notebook when it is loaded. */

const PICKLED = ' pickled functions';

export function pickle({ run }: Here, given: Value): void {
  const functions = reachable(run, given).filter(
    ({ kind }) => kind === 'function'
  );
  if (functions.length > 0) {
    run.mark(PICKLED, union(run.marker(PICKLED) ?? NOTHING, functions));
  }
}

/** Reads the notebook's classes and functions. */
function definitions(run: Run): Value {
  const isDefinition = ({ kind }: Thing) =>
    kind === 'class' || kind === 'function';
  return gather(new Set([...run.globals(), ...run.assigned.keys()]), name =>
    (run.assigned.get(name) ?? run.binding(name))?.value.some(isDefinition)
      ? load(run, run.top, name).filter(isDefinition)
      : NOTHING
  );
}

/** A loaded model may call any function of the notebook, so the cell reads all that those read. */
export function runUnpickled({ run }: Here): void {
  for (const thing of definitions(run)) {
    if (thing.kind === 'function') {
      const { locals, mentions } = scopeOf(
        thing.code.body,
        thing.code.parameters
      );
      mentions.forEach(
        name => locals.has(name) || load(run, thing.frame, name)
      );
    }
  }
}

/** Adds to what was loaded an instance of any class of the notebook: the file may be older than this run. */
export function unpickle(here: Here, loaded: Value): Value {
  const { run, frame, site } = origin(here);
  const classes = definitions(run).filter(({ kind }) => kind === 'class');
  let instances = NOTHING;
  if (classes.length > 0) {
    const instance = frame.at(site, 'unpickled', base => ({
      kind: 'instance' as const,
      classes: frame.newSlot(),
      ...base
    }));
    run.hasInstances = true;
    run.grow(instance.classes, classes);
    run.grow(instance.contents, loaded);
    instances = [instance];
  }
  const code = union(
    [...instances, UNPICKLED],
    depend(run, run.marker(PICKLED) ?? NOTHING, 'a pickle')
  );
  loaded.forEach(
    thing => 'contents' in thing && run.grow(thing.contents, code)
  );
  return union(loaded, instances);
}
