import { depend, reachable } from './reach';
import { type Here, origin } from './run';
import { gather, NOTHING, type Thing, union, type Value } from './things';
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

/** Adds to what was loaded an instance of any class of the notebook: the file may be older than this run. */
export function unpickle(here: Here, loaded: Value): Value {
  const { run, frame, site } = origin(here);
  const isDefinition = ({ kind }: Thing) =>
    kind === 'class' || kind === 'function';
  const names = new Set([...run.globals(), ...run.assigned.keys()]);
  const classes = gather(names, name =>
    (run.assigned.get(name) ?? run.binding(name))?.value.some(isDefinition)
      ? load(run, run.top, name).filter(({ kind }) => kind === 'class')
      : NOTHING
  );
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
    instances,
    depend(run, run.marker(PICKLED) ?? NOTHING, 'a pickle')
  );
  loaded.forEach(
    thing => 'contents' in thing && run.grow(thing.contents, code)
  );
  return union(loaded, instances);
}
