/** Calls of the functions of known libraries, judged by their family and their name. */
import {
  BEHAVIOURS,
  type Family,
  familyOf,
  KNOWN,
  MAPS_FILES,
  RULES
} from '../../libraries';
import { ADDERS, EXTENDERS, REARRANGERS } from '../../libraries/builtins';
import {
  IN_PLACE,
  PLOTS,
  READS_FILES,
  RETURNS_ITERATOR,
  SEEDS,
  SETTER,
  UNBOUND,
  VARIES
} from '../../libraries/conventions';
import { setPart } from '../objects/operations';
import { alter, callBack, consume, look, mutate } from '../objects/uses';
import { applyRules, isOpen, readFile, touchNamedFiles } from '../state/files';
import { type Context, make, makeIterator } from '../state/pass';
import { depend, reachable, useDefinition } from '../state/reach';
import {
  ACCESSORS,
  changeState,
  draw,
  FIGURES_STAY,
  plot,
  readState,
  seed
} from '../state/settings';
import { borrow, survivesCopy, unpacked } from '../state/sharing';
import {
  allOf,
  type Arguments,
  ATOM,
  categoryOf,
  isHeapObject,
  NOTHING,
  textOf,
  union,
  unionOf,
  UNSEEDED,
  type Value,
  WORKS_IN_PLACE
} from '../state/values';
import { shared } from '../state/variables';
import { behave, dataKind, elementsKept, special } from './behaviours';
import { fillOutputs, isStateful, mayShare, plainData } from './foreign';
import { callLogging } from './logging';
import { callMethod } from './methods';
import { pickle, unpickle } from './pickles';
import { anyUnseeded, isSampler, picked } from './random';

export function callLibrary(
  ctx: Context,
  path: string,
  args: Arguments
): Value {
  const { pass } = ctx;
  const parts = path.split('.');
  const name = parts[parts.length - 1];
  const family = familyOf(path);
  if (
    (parts[0] === 'builtins' && parts.length === 3 && name !== 'fromkeys') ||
    UNBOUND.test(path)
  ) {
    // Such as `list.append(xs, 1)`.
    const [self = args.spread, ...positional] = args.positional;
    if (/^__(?:set|del)attr__$/.test(name)) {
      return callLibrary(ctx, 'builtins.setattr', args);
    }
    return name === '__new__'
      ? pass.interpreter.call(ctx, self, { ...args, positional })
      : callMethod(ctx, self, name, { ...args, positional });
  }
  for (const obj of allOf(args)) {
    useDefinition(pass, obj);
    if (obj.kind === 'namespace' && !/^[gs]etattr$/.test(name)) {
      pass.useModule(obj.frame.name, null);
      pass.read(obj, obj.frame.name);
    }
  }
  if (family === 'random' && !KNOWN.generators.has(name)) {
    (SEEDS.test(name) ? seed : draw)(pass);
  }
  pass.trace.varies ||=
    VARIES.test(path) ||
    (family === 'random' && KNOWN.generators.has(name) && !allOf(args).length);

  const behaviour = IN_PLACE.test(path) ? 'mutate' : BEHAVIOURS.get(path);
  if (behaviour === 'fresh' && isSampler(path, args)) {
    draw(pass);
  }
  if (name === 'sleep') {
    readState(pass, 'background');
  } else if (KNOWN.startWork.has(name)) {
    changeState(pass, 'background', allOf(args).filter(isHeapObject));
  }
  const follow = () =>
    special(ctx, path, args) ??
    (behaviour && !(behaviour === 'fresh' && mayShare(args))
      ? behave(ctx, behaviour, path, args)
      : byFamily(ctx, { path, root: parts[0], name, family, args }));
  if (parts[0] === 'logging') {
    return callLogging(ctx, path, args, follow);
  }
  if (KNOWN.picklers.has(path)) {
    pickle(ctx, allOf(args));
  }
  return KNOWN.unpicklers.has(path) ||
    (path === 'numpy.load' && args.keywords.has('allow_pickle'))
    ? unpickle(ctx, follow())
    : follow();
}

/** The file that changes with the array which the call returns. */
function mappedFile(path: string, args: Arguments): Value {
  const maps = MAPS_FILES.get(path);
  const mode =
    maps && (args.keywords.get(maps.mode[1]) ?? args.positional[maps.mode[0]]);
  return maps && (mode ? textOf(mode) : maps.byDefault) !== 'r'
    ? [{ kind: 'file', path: textOf(args.positional[0]), writes: true }]
    : NOTHING;
}

/** A call of which only the family and the name are known. */
interface Call {
  readonly path: string;
  /** The first and the last part of the path. */
  readonly root: string;
  readonly name: string;
  readonly family: Family;
  readonly args: Arguments;
}

/** Returns the files that the result may go on to use. */
function touchFiles(
  { pass }: Context,
  { path, root, name, family, args }: Call
): Value {
  const rules =
    RULES.get(root === 'builtins' ? name : path) ?? RULES.get(`.${name}`);
  const files = applyRules(pass, rules, name, args.positional[0] ?? ATOM, args);
  if (
    !rules &&
    /data|object|model/.test(family) &&
    !KNOWN.standard.has(root) &&
    !READS_FILES.test(name) &&
    root !== 'IPython'
  ) {
    touchNamedFiles(pass, args);
  }
  if (
    (READS_FILES.test(name) || path === 'shutil.copy') &&
    name !== 'loads' &&
    (files.length === 0 || name.startsWith('copy'))
  ) {
    const [source = ATOM] = args.positional;
    if (!isOpen(pass, source)) {
      readFile(pass, textOf(source));
    }
  }
  const filename = args.keywords.get('filename');
  if (filename && root === 'IPython') {
    readFile(pass, textOf(filename));
  }
  return files;
}

/** Settings, the random state and the current figure. */
function touchState(
  ctx: Context,
  { path, root, name, family, args }: Call
): void {
  const { pass } = ctx;
  const given = allOf(args);
  const changesPart =
    path.split('.').length > 2 &&
    family !== 'random' &&
    !/^(?:numpy|scipy|torch|tensorflow|jax)$/.test(root) &&
    (ADDERS.has(name) || EXTENDERS.has(name) || REARRANGERS.has(name));
  const makesModel =
    family === 'model' && /^[A-Z]|^make_(?:pipeline|union|column)/.test(name);
  if (SEEDS.test(name)) {
    seed(pass);
  } else if (
    changesPart ||
    KNOWN.setters.has(path) ||
    (SETTER.test(name) && !KNOWN.notSetters.has(name))
  ) {
    setPart(
      ctx,
      [{ kind: 'library', path: path.split('.', 2).join('.') }],
      null,
      given,
      path
    );
  } else if (
    !makesModel &&
    (isSampler(path, args) ||
      (KNOWN.samplers.has(root) && anyUnseeded(reachable(pass, given))))
  ) {
    draw(pass);
  }
  if (KNOWN.keepFiguresOpen.has(path)) {
    pass.mark(FIGURES_STAY, ATOM);
  }
  if (family === 'plot' || PLOTS.test(name)) {
    plot(pass);
  }
}

function byFamily(ctx: Context, call: Call): Value {
  const { pass } = ctx;
  const { path, root, name, family, args } = call;
  const given = allOf(args);
  const files = touchFiles(ctx, call);
  touchState(ctx, call);
  if (name.startsWith('register')) {
    pass.mark(ACCESSORS, ATOM);
    // It may be a decorator, or return one.
    return union([{ kind: 'library', path }], given.filter(isHeapObject));
  }
  look(ctx, given);
  if (root === 'builtins' && /^[A-Z]/.test(name)) {
    // An exception.
    return given.some(isHeapObject) ? make(ctx, 'data', given) : ATOM;
  }
  const results = callBack(ctx, reachable(pass, given));
  const outputs = fillOutputs(ctx, path, args);
  const used = KNOWN.cloners.has(path)
    ? reachable(pass, given).filter(
        obj =>
          categoryOf(obj) === 'random' ||
          (survivesCopy(obj) && obj.kind !== 'elements')
      )
    : given;
  const drawn = consume(ctx, used);
  if (name.endsWith('_') || mayShare(args)) {
    mutate(ctx, given);
  }
  const mapped = mappedFile(path, args);
  alter(ctx, mapped);
  const kept = unionOf([used, results, drawn, files, mapped]).filter(
    obj =>
      obj.kind !== 'atom' && (obj.kind !== 'library' || family === 'object')
  );
  return resultOf(ctx, call, { kept, results, drawn, files, outputs });
}

/** `kept` is all that the result may hold, `results` what callbacks gave, and `drawn` what iterators gave. */
function resultOf(
  ctx: Context,
  { path, root, name, family, args }: Call,
  {
    kept,
    results,
    drawn,
    files,
    outputs
  }: Record<'kept' | 'results' | 'drawn' | 'files' | 'outputs', Value>
): Value {
  const { pass } = ctx;
  const isStream =
    files.length > 0 ||
    RETURNS_ITERATOR.test(name) ||
    args.keywords.has('chunksize') ||
    args.keywords.has('iterator');
  if (KNOWN.parsers.has(path)) {
    return plainData(ctx);
  }
  if (/data|model/.test(family) && PLOTS.test(name)) {
    return make(ctx, 'figure', borrow(ctx, kept, isStateful));
  }
  switch (family) {
    case 'value':
      return union(
        ATOM,
        isStream
          ? makeIterator(ctx, ATOM)
          : make(ctx, 'container', union(ATOM, drawn))
      );
    case 'plot': {
      // The figures and axes of one cell are all linked, through the current figure.
      const figures = borrow(
        { pass, frame: pass.top, site: pass.top },
        kept,
        obj => isStateful(obj) || obj.kind === 'function'
      );
      const figure = pass.marker(FIGURES_STAY)
        ? depend(pass, shared(pass, ' figure', 'object'), 'the current figure')
        : make({ pass, frame: pass.top, site: pass.top }, 'figure', NOTHING);
      setPart(
        ctx,
        figure,
        null,
        union(figures, name === 'PdfPages' ? files : NOTHING)
      );
      return name === 'load_dataset' || name === 'imread'
        ? make(ctx, dataKind(pass, path, args), NOTHING)
        : figure;
    }
    case 'random':
      return KNOWN.generators.has(name)
        ? make(ctx, 'random', kept)
        : picked(ctx, name, args);
    case 'data': {
      const made = isStream
        ? make(ctx, 'object', kept)
        : make(
            ctx,
            dataKind(pass, path, args),
            unionOf([
              name.startsWith('read_') ? results : unpacked(pass, kept),
              elementsKept(ctx, path, args, kept),
              KNOWN.holdLists.has(name)
                ? make(ctx, 'elements', NOTHING)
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
        mayBeDictionary ? make(ctx, 'container', made) : NOTHING
      ]);
    }
    case 'chart':
      return make(ctx, 'figure', kept);
    case 'model':
      return make(
        ctx,
        'model',
        unionOf([
          borrow(ctx, kept, obj => mayShare(args) || obj.kind !== 'data'),
          isSampler(path, args) ? [UNSEEDED] : NOTHING,
          mayShare(args) ? [WORKS_IN_PLACE] : NOTHING
        ])
      );
    case 'object': {
      const isClient =
        /^(?:requests|httpx2?|urllib)$/.test(root) &&
        /Session|session|Client/.test(name);
      const server = isClient
        ? depend(pass, shared(pass, ' servers', 'module'), root)
        : NOTHING;
      return union(
        make(ctx, 'object', union(kept, server)),
        path === 'copy.copy'
          ? allOf(args).filter(
              ({ kind }) => kind === 'instance' || kind === 'defaults'
            )
          : outputs
      );
    }
  }
}
