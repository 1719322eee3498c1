import type { Rule, Slot } from '../libraries';
import type { Memory } from './memory';
import { FETCHES, FILE_NAME, PATH_KEYWORD, WRITES_FILES } from './table';
import {
  type Arguments,
  ATOM,
  gather,
  NOTHING,
  textOf,
  union,
  type Value
} from './things';

/** State that lives in no variable. No name of a resource here is a Python name. */

export const STATES = {
  interpreter: 'interpreter settings',
  libraries: 'library settings',
  plots: 'plot settings',
  figure: 'the current figure',
  random: 'the random state',
  background: 'work in the background',
  servers: 'a server’s state'
} as const;
export type State = keyof typeof STATES;

export const SEEDED = ' seeded';
export const FIGURES_STAY = ' figures stay';
/** Set once a link may give a file a second name. */
export const LINKED = ' linked';
/** Set once a patch may stand in for any name. */
export const PATCHED = ' patched';
export const FILE = ' file ';
const ANY_FILE = ' any file';
const UNNAMED_FILE = ' unnamed file';

export function readState(memory: Memory, state: State): void {
  memory.read(STATES[state], STATES[state]);
}

export function changeState(
  memory: Memory,
  state: State,
  hooks: Value = NOTHING
): void {
  memory.change(STATES[state], STATES[state]);
  if (hooks.length > 0) {
    memory.mark(
      STATES[state],
      union(memory.marker(STATES[state]) ?? NOTHING, hooks)
    );
  }
}

export function hooksIn(memory: Memory, state: State): Value {
  return memory.current(memory.marker(STATES[state]) ?? NOTHING);
}

/** The notebook's code and objects that are kept in the settings which the cell feels. */
export function hooksOf(memory: Memory): Value {
  const felt = Object.values(STATES).filter(state =>
    memory.trace.reads.has(state)
  );
  return gather(felt, state => memory.current(memory.marker(state) ?? NOTHING));
}

export function seed(memory: Memory): void {
  memory.mark(SEEDED, ATOM);
  changeState(memory, 'random');
}

/** Code that analysis cannot read may set a seed, or any library's settings. */
export function runUnknownCode(memory: Memory): void {
  seed(memory);
  changeState(memory, 'libraries');
  changeState(memory, 'plots');
}

/** Without a seed no run repeats another, so earlier draws do not matter. */
export function draw(memory: Memory): void {
  if (memory.marker(SEEDED)) {
    changeState(memory, 'random');
  }
}

/** The inline backend closes every figure at the end of its cell. */
export function plot(memory: Memory): void {
  readState(memory, 'plots');
  if (memory.marker(FIGURES_STAY)) {
    changeState(memory, 'figure');
  }
}

/**
 * Two paths are taken to meet if the last part of one is a part of the other,
 * whatever the case and the extension: libraries add those, and cells change folder.
 */
function partsOf(path: string | null): string[] | null {
  const parts = path
    ?.split(/[/\\]/)
    .map(part => /^\.?[^.]*/.exec(part)![0].toLowerCase());
  const named = parts?.filter(part => part !== '' && part !== '.');
  return named?.length && !/[*?[{$]|\.\.\/?$/.test(path!) ? named : null;
}

/** The resources that a write to the path changes. The first is the file itself. */
function resourcesOf(path: string | null): string[] {
  const parts = partsOf(path);
  return parts
    ? [FILE + parts.pop(), ...parts.map(part => ` under ${part}`), ANY_FILE]
    : [UNNAMED_FILE, ANY_FILE];
}

/** Depends on the cells that may have written the file. A null path may be any. */
export function needFile(
  memory: Memory,
  path: string | null
): Map<string, string | null> {
  const parts = memory.marker(LINKED) ? null : partsOf(path);
  const found = new Map<string, string | null>([
    [parts ? UNNAMED_FILE : ANY_FILE, null]
  ]);
  if (parts) {
    const name = `the file ${path}`;
    parts.forEach(part => found.set(FILE + part, name));
    found.set(` under ${parts[parts.length - 1]}`, name);
  }
  readState(memory, 'libraries');
  found.forEach((name, resource) => memory.read(resource, name));
  return found;
}

export function readFile(memory: Memory, path: string | null): void {
  needFile(memory, path).forEach((name, resource) =>
    memory.trace.inputs.set(resource, name)
  );
}

export function writeFile(memory: Memory, path: string | null): void {
  const [file] = resourcesOf(path);
  needFile(memory, path);
  appendFile(memory, path);
  memory.change(file);
  if (file === UNNAMED_FILE) {
    memory.change(ANY_FILE);
  }
}

/** For a write whose cell shows nothing of what was in the file. */
export function appendFile(memory: Memory, path: string | null): void {
  resourcesOf(path).forEach(resource => memory.contribute(resource));
}

/** For a call that no rule of review knows, and whose name says that it writes: any text may be its path. */
function writeNamed(memory: Memory, args: Arguments): void {
  const named = [...args.keywords].filter(([key]) => PATH_KEYWORD.test(key));
  const given = [...args.positional, ...named.map(([, value]) => value)];
  if (given.some(value => isOpen(memory, value))) {
    return;
  }
  [...given, args.spread].forEach((value, index) => {
    // A first list is what is written, and a later one may hold paths.
    const isList = index > 0 && value.some(({ kind }) => kind === 'container');
    if (isList || value.some(({ kind }) => kind === 'atom')) {
      writeFile(memory, textOf(value));
    }
  });
}

/** For a call of which nothing is known: a text that looks like a file's name may be read or written. */
export function touchNamedFiles(memory: Memory, args: Arguments): void {
  [...args.positional, ...args.keywords.values()]
    .map(textOf)
    .filter(text => text !== null && FILE_NAME.test(text))
    .forEach(path => writeFile(memory, path));
}

/** A buffer, or a file that is open already, is followed as an object and not by a path. */
export function isOpen(memory: Memory, value: Value = NOTHING): boolean {
  return (
    value.length > 0 &&
    value.every(
      thing =>
        thing.kind === 'object' &&
        memory.get(thing.contents).some(part => part.kind === 'file')
    )
  );
}

/** Applies the rules of review to a call, or goes by its name if there are none. Returns the files that its result may go on to use. */
export function applyRules(
  memory: Memory,
  rules: readonly Rule[] | undefined,
  name: string,
  self: Value,
  args: Arguments
): Value {
  if (!rules) {
    if (WRITES_FILES.test(name)) {
      writeNamed(memory, args);
    }
    return NOTHING;
  }
  const pick = (slot: Slot | undefined): Value | undefined => {
    if (slot === undefined || slot === 'self') {
      return slot && self;
    }
    const [position, ...keywords] = slot;
    const given = keywords
      .map(keyword => args.keywords.get(keyword))
      .find(Boolean);
    return (
      given ??
      args.positional[position ?? -1] ??
      (args.spread.length > 0 ? args.spread : undefined)
    );
  };
  let files = NOTHING;
  for (const { effect, target, when, mode } of rules) {
    const subject = pick(target);
    if (effect === 'network') {
      (when === 'url' || FETCHES.has(name) ? readState : changeState)(
        memory,
        'servers'
      );
    } else if (subject || when === undefined) {
      const path = textOf(subject);
      if (/link/.test(name) && effect === 'write') {
        memory.mark(LINKED, ATOM);
      }
      const given = pick(mode);
      const writes =
        when !== 'mode' ||
        (given !== undefined && !/^[rbt]+$/.test(textOf(given) ?? ''));
      if (!isOpen(memory, subject)) {
        (writes ? writeFile : readFile)(memory, path);
        files = [...files, { kind: 'file', path, writes }];
      }
    }
  }
  return files;
}
