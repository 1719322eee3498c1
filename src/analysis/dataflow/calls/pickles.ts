/** A pickle holds only the names of classes and functions, and finds them in the notebook when it is loaded. */
import { peekMember, useEveryModule } from '../state/modules';
import { type Context, origin, type Pass } from '../state/pass';
import { depend, reachable } from '../state/reach';
import { scopeOf } from '../state/scopes';
import {
  type AbstractObject,
  gather,
  NOTHING,
  union,
  UNPICKLED,
  type Value
} from '../state/values';
import { load } from '../state/variables';

const PICKLED = ' pickled functions';

export function pickle({ pass }: Context, given: Value): void {
  const functions = reachable(pass, given).filter(
    ({ kind }) => kind === 'function'
  );
  if (functions.length > 0) {
    pass.mark(PICKLED, union(pass.marker(PICKLED) ?? NOTHING, functions));
  }
}

/** Reads the notebook's classes and functions. */
function definitions(pass: Pass): Value {
  const isDefinition = ({ kind }: AbstractObject) =>
    kind === 'class' || kind === 'function';
  return gather(new Set([...pass.globals(), ...pass.assigned.keys()]), name =>
    (pass.assigned.get(name) ?? pass.binding(name))?.value.some(isDefinition)
      ? load(pass, pass.top, name).filter(isDefinition)
      : NOTHING
  );
}

/** Those of the project's modules. Loading a pickle may import any that no cell has. */
function moduleDefinitions(pass: Pass): Value {
  return gather(pass.moduleNames(), name => {
    const [module] = pass.marker(` loaded ${name}`) ?? NOTHING;
    if (module?.kind !== 'namespace') {
      pass.useModule(name, null);
      return NOTHING;
    }
    const classes = gather(module.frame.code.definitions.keys(), member =>
      peekMember(pass, module.frame, member).filter(
        ({ kind }) => kind === 'class'
      )
    );
    return depend(pass, classes, 'a pickle');
  });
}

/** A loaded model may call any function of the notebook, so the cell reads all that those read. */
export function runUnpickled({ pass }: Context): void {
  useEveryModule(pass);
  for (const obj of definitions(pass)) {
    if (obj.kind === 'function') {
      const { locals, mentions } = scopeOf(obj.code.body, obj.code.parameters);
      mentions.forEach(name => locals.has(name) || load(pass, obj.frame, name));
    }
  }
}

/** Adds to what was loaded an instance of any class of the notebook: the file may be older than this run. */
export function unpickle(ctx: Context, loaded: Value): Value {
  const { pass, frame, site } = origin(ctx);
  const classes = union(definitions(pass), moduleDefinitions(pass)).filter(
    ({ kind }) => kind === 'class'
  );
  let instances = NOTHING;
  if (classes.length > 0) {
    const instance = frame.at(site, 'unpickled', base => ({
      kind: 'instance' as const,
      classes: frame.newSlot(),
      ...base
    }));
    pass.hasInstances = true;
    pass.grow(instance.classes, classes);
    pass.grow(instance.contents, loaded);
    instances = [instance];
  }
  const code = union(
    [...instances, UNPICKLED],
    depend(pass, pass.marker(PICKLED) ?? NOTHING, 'a pickle')
  );
  loaded.forEach(obj => 'contents' in obj && pass.grow(obj.contents, code));
  return union(loaded, instances);
}
