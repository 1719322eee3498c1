import { RULES } from '../libraries';
import { behave, dimensionsOf, special } from './builtins';
import { call } from './calls';
import { fillOutputs, isStateful, mayShare, plainData } from './foreign';
import { callLogging } from './logging';
import { pickle, unpickle } from './pickles';
import { anyUnseeded, isSampler, picked } from './random';
import { callMethod } from './methods';
import { setPart } from './objects';
import { borrow, elementsOf, survivesCopy, unpacked } from './sharing';
import {
  applyRules,
  changeState,
  draw,
  FIGURES_STAY,
  isOpen,
  needFile,
  plot,
  readFile,
  readState,
  seed,
  touchNamedFiles
} from './outside';
import { depend, reachable, rootOf } from './reach';
import { type Here, make, makeIterator, type Run } from './run';
import * as table from './table';
import {
  allOf,
  type Arguments,
  ATOM,
  isHeap,
  NOTHING,
  sortOf,
  textOf,
  union,
  unionOf,
  UNSEEDED,
  WORKS_IN_PLACE,
  type Value
} from './things';
import { alter, callBack, consume, look, mutate } from './uses';
import { shared } from './variables';

/** Calls into the builtins and the libraries that the tables know. */

function familyOf(path: string): table.Family {
  const [root, second] = path.split('.', 2);
  if (table.CLONERS.has(path)) {
    return 'data';
  }
  return table.FAMILIES.get(`${root}.${second}`) ?? table.FAMILIES.get(root)!;
}

/** `hooks` is the notebook's code that the library keeps, and may call from any later cell. */
export function changeSetting(run: Run, path: string, hooks: Value): void {
  const family = familyOf(path);
  if (path.startsWith('sys.path') || path === 'os.chdir') {
    // From now on, the files in another folder go by shorter names.
    needFile(run, null);
  }
  // Such as `time.tzset`, which reads the environment.
  readState(run, 'libraries');
  if (rootOf(path) === 'builtins') {
    run.loseTrack();
  } else if (family === 'plot') {
    changeState(run, 'plots', hooks);
  } else {
    const isPervasive =
      family === 'value' ||
      (table.PERVASIVE.has(rootOf(path)) && !path.startsWith('sys.path'));
    changeState(run, isPervasive ? 'interpreter' : 'libraries', hooks);
  }
}

export function callLibrary(here: Here, path: string, args: Arguments): Value {
  const { run } = here;
  const parts = path.split('.');
  const name = parts[parts.length - 1];
  const family = familyOf(path);
  if (
    (parts[0] === 'builtins' && parts.length === 3 && name !== 'fromkeys') ||
    table.UNBOUND.test(path)
  ) {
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

  const behaviour = table.IN_PLACE.test(path)
    ? 'mutate'
    : table.BEHAVIOURS.get(path);
  if (behaviour === 'fresh' && isSampler(path, args)) {
    draw(run);
  }
  if (name === 'sleep') {
    readState(run, 'background');
  } else if (table.STARTS_WORK.has(name)) {
    changeState(run, 'background', allOf(args).filter(isHeap));
  }
  const follow = () =>
    special(here, path, args) ??
    (behaviour && !(behaviour === 'fresh' && mayShare(args))
      ? behave(here, behaviour, path, args)
      : byFamily(here, family, parts, args));
  if (parts[0] === 'logging') {
    return callLogging(here, path, args, follow);
  }
  if (table.PICKLERS.has(path)) {
    pickle(here, allOf(args));
  }
  return table.UNPICKLERS.has(path) ||
    (path === 'numpy.load' && args.keywords.has('allow_pickle'))
    ? unpickle(here, follow())
    : follow();
}

/** The file that changes with the array which the call returns. */
function mappedFile(path: string, args: Arguments): Value {
  const maps = table.MAPS_FILES.get(path);
  const mode =
    maps && (args.keywords.get(maps.keyword) ?? args.positional[maps.position]);
  return (mode ? textOf(mode) !== 'r' : maps?.byDefault)
    ? [{ kind: 'file', path: textOf(args.positional[0]), writes: true }]
    : NOTHING;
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
  const files = applyRules(run, rules, name, args.positional[0] ?? ATOM, args);
  if (
    !rules &&
    /data|object|model/.test(family) &&
    !table.STANDARD.has(root) &&
    !table.READS_FILES.test(name) &&
    root !== 'IPython'
  ) {
    touchNamedFiles(run, args);
  }
  if (
    (table.READS_FILES.test(name) || path === 'shutil.copy') &&
    name !== 'loads' &&
    (files.length === 0 || name.startsWith('copy'))
  ) {
    const [source = ATOM] = args.positional;
    if (!isOpen(run, source)) {
      readFile(run, textOf(source));
    }
  }
  const filename = args.keywords.get('filename');
  if (filename && root === 'IPython') {
    readFile(run, textOf(filename));
  }
  const changesPart =
    parts.length > 2 &&
    family !== 'random' &&
    !/^(?:numpy|scipy|torch|tensorflow|jax)$/.test(root) &&
    (table.ADDERS.has(name) ||
      table.EXTENDERS.has(name) ||
      table.REARRANGERS.has(name));
  const samples = isSampler(path, args);
  const makesModel =
    family === 'model' && /^[A-Z]|^make_(?:pipeline|union|column)/.test(name);
  if (table.SEEDS.test(name)) {
    seed(run);
  } else if (
    changesPart ||
    table.OTHER_SETTERS.has(path) ||
    (table.SETTER.test(name) && !table.NOT_SETTERS.has(name))
  ) {
    setPart(
      here,
      [{ kind: 'library', path: parts.slice(0, 2).join('.') }],
      null,
      given
    );
    if (name.startsWith('register')) {
      // It may be a decorator, or return one.
      return union([{ kind: 'library', path }], given.filter(isHeap));
    }
  } else if (
    !makesModel &&
    (samples ||
      (table.SAMPLERS.has(root) && anyUnseeded(reachable(run, given))))
  ) {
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
  const outputs = fillOutputs(here, path, args);
  const used = table.CLONERS.has(path)
    ? reachable(run, given).filter(
        thing =>
          sortOf(thing) === 'random' ||
          (survivesCopy(thing) && thing.kind !== 'elements')
      )
    : given;
  const drawn = consume(here, used);
  if (name.endsWith('_') || mayShare(args)) {
    mutate(here, given);
  }
  const mapped = mappedFile(path, args);
  alter(here, mapped);
  const kept = unionOf([used, results, drawn, files, mapped]).filter(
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
  if (/data|model/.test(family) && table.PLOTS.test(name)) {
    return make(here, 'figure', borrow(here, kept, isStateful));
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
      const figures = borrow(
        { run, frame: run.top, site: run.top },
        kept,
        thing => isStateful(thing) || thing.kind === 'function'
      );
      const figure = run.marker(FIGURES_STAY)
        ? depend(run, shared(run, ' figure', 'object'), 'the current figure')
        : make({ run, frame: run.top, site: run.top }, 'figure', NOTHING);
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
      return table.OWN_GENERATORS.has(name)
        ? make(here, 'random', kept)
        : picked(here, name, args);
    case 'data': {
      const made = isStream
        ? make(here, 'object', kept)
        : make(
            here,
            'data',
            unionOf([
              name.startsWith('read_') ? results : unpacked(run, kept),
              elementsOf(here, kept, dimensionsOf(path, args)),
              table.HOLD_LISTS.has(name)
                ? make(here, 'elements', NOTHING)
                : NOTHING
            ])
          );
      // Unlike a table, a dictionary of tables keeps the very one that is assigned to its item.
      const mayBeDictionary =
        name === 'read_pickle' ||
        name === 'loadmat' ||
        (args.keywords.has('sheet_name') &&
          textOf(args.keywords.get('sheet_name')) === null);
      return unionOf([
        made,
        outputs,
        mayBeDictionary ? make(here, 'container', made) : NOTHING
      ]);
    }
    case 'chart':
      return make(here, 'figure', kept);
    case 'model':
      return make(
        here,
        'model',
        unionOf([
          borrow(here, kept, thing => mayShare(args) || thing.kind !== 'data'),
          samples ? [UNSEEDED] : NOTHING,
          mayShare(args) ? [WORKS_IN_PLACE] : NOTHING
        ])
      );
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
