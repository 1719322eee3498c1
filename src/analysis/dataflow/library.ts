import { RULES } from '../effects/table';
import { call } from './calls';
import {
  callMethod,
  drain,
  fillOutput,
  fillOutputs,
  plainData,
  pairsIn
} from './methods';
import {
  attribute,
  callBack,
  compute,
  consume,
  inside,
  isCode,
  isOurs,
  look,
  mutate,
  setPart
} from './objects';
import {
  applyRules,
  changeState,
  draw,
  FIGURES_STAY,
  isOpen,
  plot,
  readFile,
  seed
} from './outside';
import { depend, reachable, rootOf } from './reach';
import { type Here, make, makeIterator, type Run } from './run';
import * as table from './table';
import {
  allOf,
  ANYTHING,
  type Arguments,
  ATOM,
  gather,
  isHeap,
  NOTHING,
  textOf,
  union,
  unionOf,
  type Value
} from './things';
import { shared } from './variables';

/** Calls into the builtins and the libraries that the tables know. */

function familyOf(path: string): table.Family {
  const [root, second] = path.split('.', 2);
  return table.FAMILIES.get(`${root}.${second}`) ?? table.FAMILIES.get(root)!;
}

export function changeSetting(run: Run, path: string): void {
  const family = familyOf(path);
  if (path.startsWith('sys.path') || path === 'os.chdir') {
    // From now on, the files in another folder go by shorter names.
    readFile(run, null);
  }
  if (rootOf(path) === 'builtins') {
    run.loseTrack();
  } else if (family === 'plot') {
    changeState(run, 'plots');
  } else {
    const isPervasive =
      family === 'value' ||
      (table.PERVASIVE.has(rootOf(path)) && !path.startsWith('sys.path'));
    changeState(run, isPervasive ? 'interpreter' : 'libraries');
  }
}

export function callLibrary(here: Here, path: string, args: Arguments): Value {
  const { run } = here;
  const parts = path.split('.');
  const name = parts[parts.length - 1];
  const family = familyOf(path);
  if (parts[0] === 'builtins' && parts.length === 3 && name !== 'fromkeys') {
    // Such as `list.append(xs, 1)`.
    const [self = args.spread, ...positional] = args.positional;
    if (/^__(?:set|del)attr__$/.test(name)) {
      return callLibrary(here, 'builtins.setattr', args);
    }
    return name === '__new__'
      ? call(here, self, { ...args, positional })
      : callMethod(here, self, name, { ...args, positional });
  }
  if (family === 'random' && !table.OWN_GENERATORS.has(name)) {
    (table.SEEDS.test(name) ? seed : draw)(run);
  }
  fillOutput(here, path, args);
  const behaviour = table.IN_PLACE.test(path)
    ? 'mutate'
    : table.BEHAVIOURS.get(path);
  if (behaviour === 'fresh' && table.SAMPLERS.has(parts[0])) {
    draw(run);
  }
  return (
    special(here, path, args) ??
    (behaviour
      ? behave(here, behaviour, path, args)
      : byFamily(here, family, parts, args))
  );
}

function special(here: Here, path: string, args: Arguments): Value | undefined {
  const { run, frame } = here;
  const [first = args.spread, second, third = NOTHING] = args.positional;
  switch (path) {
    case 'builtins.type':
      return second
        ? make(here, 'object', allOf(args))
        : gather(first, thing =>
            thing.kind === 'instance'
              ? run.get(thing.classes)
              : thing.kind === 'container'
                ? [{ kind: 'library', path: 'builtins.list' }]
                : thing.kind === 'atom'
                  ? ATOM
                  : [thing]
          );
    case 'builtins.getattr': {
      const name = textOf(second);
      if (name !== null) {
        return union(attribute(here, first, name), third);
      }
      // Any method may be the one, and a library's may change a setting.
      first.forEach(thing => thing.kind === 'library' && run.loseTrack());
      return union(make(here, 'object', first), third);
    }
    case 'builtins.vars':
    case 'builtins.locals':
      if (first.length > 0) {
        return first;
      }
      if (frame.kind === 'function') {
        return make(
          here,
          'container',
          gather(frame.names.locals, name => run.get(frame.slot(name)))
        );
      }
      run.loseTrack();
      return ANYTHING;
    case 'builtins.dir':
      run.trace.needsAll ||= first.length === 0;
      return make(here, 'container', ATOM);
    case 'collections.defaultdict':
      return make(
        here,
        'defaults',
        union(
          first.filter(isCode),
          second ? gather(second, thing => inside(here, thing)) : ATOM
        )
      );
    case 'io.BytesIO':
    case 'io.StringIO':
      return make(here, 'object', [
        { kind: 'file', path: 'a buffer', writes: false }
      ]);
    case 'pathlib.Path':
      return args.positional.length === 1 && textOf(first) !== null
        ? first
        : ATOM;
    default:
      return undefined;
  }
}

function behave(
  here: Here,
  behaviour: table.Behaviour,
  path: string,
  args: Arguments
): Value {
  const { run } = here;
  const given = allOf(args);
  const [first = args.spread] = args.positional;
  switch (behaviour) {
    case 'look':
      look(here, given);
      fillOutputs(here, args);
      return ATOM;
    case 'compute':
      return compute(here, given);
    case 'collect': {
      const { items } = drain(here, args);
      const isDict = /[dD]ict$/.test(path);
      return make(
        here,
        'container',
        unionOf([
          ATOM,
          items,
          ...(isDict ? [pairsIn(here, items), ...args.keywords.values()] : [])
        ])
      );
    }
    case 'pick': {
      const { items, results } = drain(here, args);
      if (path.endsWith('next')) {
        mutate(
          here,
          first.filter(({ kind }) => kind === 'data')
        );
      }
      if (/any$|all$|bisect/.test(path)) {
        return ATOM;
      }
      const others =
        args.positional.length > 1 || args.spread.length > 0
          ? unionOf([
              ...args.positional.slice(/m(?:in|ax)$/.test(path) ? 0 : 1),
              args.spread
            ])
          : NOTHING;
      const picked = unionOf([
        items,
        others,
        args.keywords.get('default') ?? args.keywords.get('start') ?? NOTHING
      ]);
      if (path.endsWith('reduce')) {
        // The function is also given the start value and its own results.
        run.grow(here.frame.slot(here.site), union(picked, results));
        run.repeat(() =>
          run.grow(
            here.frame.slot(here.site),
            call(here, first, {
              ...args,
              positional: [],
              spread: run.get(here.frame.slot(here.site))
            })
          )
        );
        return run.get(here.frame.slot(here.site));
      }
      return path.endsWith('sum') ? compute(here, union(picked, ATOM)) : picked;
    }
    case 'lazy':
    case 'zip':
      if (/product|permutations|combinations/.test(path)) {
        drain(here, args);
      }
      return makeIterator(here, given, behaviour === 'zip');
    case 'wrap':
      return make(here, 'object', given);
    case 'identity':
      return path !== 'functools.wraps' && first.some(isHeap)
        ? first
        : [{ kind: 'library', path: 'typing.final' }];
    case 'state':
      return [{ kind: 'library', path }];
    case 'mutate':
      look(here, given);
      if (path.endsWith('methodcaller')) {
        return make(here, 'object', given);
      }
      setPart(
        here,
        first,
        path.endsWith('attr') ? (textOf(args.positional[1]) ?? '') : null,
        unionOf([...args.positional.slice(1), args.spread])
      );
      return union(
        gather(first, thing => inside(here, thing)),
        /\.i[a-z]+$/.test(path) ? first : ATOM
      );
    case 'fresh': {
      consume(
        here,
        given.filter(
          thing => path !== 'copy.deepcopy' || thing.kind === 'generator'
        )
      );
      // A copy of an instance or of an iterator still runs the notebook's code.
      const code =
        path === 'copy.deepcopy'
          ? reachable(run, given).filter(
              thing => !/atom|container|data/.test(thing.kind)
            )
          : NOTHING;
      return union(
        code.length > 0
          ? given
          : path === 'copy.deepcopy'
            ? make(here, 'object', NOTHING)
            : make(here, 'data', reachable(run, given).filter(isOurs)),
        fillOutputs(here, args)
      );
    }
    case 'reflect':
      run.loseTrack();
      return ANYTHING;
  }
}

function byFamily(
  here: Here,
  family: table.Family,
  parts: string[],
  args: Arguments
): Value {
  const { run } = here;
  const path = parts.join('.');
  const [root] = parts;
  const name = parts[parts.length - 1];
  const given = allOf(args);
  const rules =
    RULES.get(root === 'builtins' ? name : path) ?? RULES.get(`.${name}`);
  const files = applyRules(
    run,
    rules ?? [],
    name,
    args.positional[0] ?? ATOM,
    args
  );
  if (
    table.READS_FILES.test(name) &&
    name !== 'loads' &&
    (files.length === 0 || name.startsWith('copy'))
  ) {
    const [source = ATOM] = args.positional;
    if (!isOpen(run, source)) {
      readFile(run, textOf(source));
    }
  }
  const changesPart =
    parts.length > 2 &&
    family !== 'random' &&
    !/^(?:numpy|scipy|torch|tensorflow|jax)$/.test(root) &&
    (table.ADDERS.has(name) ||
      table.EXTENDERS.has(name) ||
      table.REARRANGERS.has(name));
  if (table.SEEDS.test(name)) {
    seed(run);
  } else if (
    changesPart ||
    (table.SETTER.test(name) && !table.NOT_SETTERS.has(name))
  ) {
    setPart(
      here,
      [{ kind: 'library', path: parts.slice(0, 2).join('.') }],
      null,
      given
    );
  } else if (table.SAMPLERS.has(root)) {
    draw(run);
  }
  if (table.BACKEND_SWITCHES.has(path)) {
    run.mark(FIGURES_STAY, ATOM);
  }
  if (family === 'plot' || table.PLOTS.test(name)) {
    plot(run);
  }

  look(here, given);
  if (root === 'builtins' && /^[A-Z]/.test(name)) {
    // An exception.
    return given.some(isHeap) ? make(here, 'data', given) : ATOM;
  }
  const results = callBack(here, reachable(run, given));
  const outputs = fillOutputs(here, args);
  const drawn = consume(here, given);
  if (
    name.endsWith('_') ||
    [...args.keywords.keys()].some(keyword =>
      /^(?:overwrite_|inplace$|copy$)/.test(keyword)
    )
  ) {
    mutate(here, given);
  }
  const kept = unionOf([given, results, drawn, files]).filter(
    thing =>
      thing.kind !== 'atom' && (thing.kind !== 'library' || family === 'object')
  );
  const isStream =
    files.length > 0 ||
    table.RETURNS_ITERATOR.test(name) ||
    args.keywords.has('chunksize') ||
    args.keywords.has('iterator');
  if (table.PARSERS.has(path)) {
    return plainData(here);
  }
  switch (family) {
    case 'value':
      return union(
        ATOM,
        isStream
          ? makeIterator(here, ATOM)
          : make(here, 'container', union(ATOM, drawn))
      );
    case 'plot': {
      // The figures and axes of one cell are all linked, through the current figure.
      const figures = kept.filter(
        thing => thing.kind === 'object' || thing.kind === 'function'
      );
      const figure = run.marker(FIGURES_STAY)
        ? depend(run, shared(run, ' figure', 'object'), 'the current figure')
        : make({ run, frame: run.top, site: run.top }, 'object', NOTHING);
      setPart(
        here,
        figure,
        null,
        union(figures, name === 'PdfPages' ? files : NOTHING)
      );
      return name === 'load_dataset' || name === 'imread'
        ? make(here, 'data', NOTHING)
        : figure;
    }
    case 'random':
      return make(
        here,
        table.OWN_GENERATORS.has(name) ? 'object' : 'data',
        table.OWN_GENERATORS.has(name) ? kept : NOTHING
      );
    case 'data':
      return union(make(here, isStream ? 'object' : 'data', kept), outputs);
    case 'object': {
      const isClient =
        /^(?:requests|httpx2?|urllib)$/.test(root) &&
        /Session|session|Client/.test(name);
      const server = isClient
        ? depend(run, shared(run, ' servers', 'module'), root)
        : NOTHING;
      return union(
        make(here, 'object', union(kept, server)),
        path === 'copy.copy'
          ? given.filter(
              ({ kind }) => kind === 'instance' || kind === 'defaults'
            )
          : outputs
      );
    }
  }
}
