/** The files that a cell reads and writes. */
import { FILE_STATES } from '../../../core/facts/lineage';
import type { Rule, Slot } from '../../libraries';
import {
  FILE_NAME,
  PATH_KEYWORD,
  WRITES_FILES
} from '../../libraries/conventions';
import { FETCHES } from '../../libraries/http';
import type { Heap } from './heap';
import { changeState, readState } from './settings';
import { type Arguments, ATOM, NOTHING, textOf, type Value } from './values';

/** Set once a link may give a file a second name. */
export const LINKED = ' linked';
export const FILE = FILE_STATES.named;
export const ANY_FILE = FILE_STATES.any;
const UNNAMED_FILE = FILE_STATES.unnamed;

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
    ? [
        FILE + parts.pop(),
        ...parts.map(part => FILE_STATES.under + part),
        ANY_FILE
      ]
    : [UNNAMED_FILE, ANY_FILE];
}

/** Depends on the cells that may have written the file. A null path may be any. */
export function needFile(
  heap: Heap,
  path: string | null
): Map<string, string | null> {
  const parts = heap.marker(LINKED) ? null : partsOf(path);
  const found = new Map<string, string | null>([
    [parts ? UNNAMED_FILE : ANY_FILE, null]
  ]);
  if (parts) {
    const name = `the file ${path}`;
    parts.forEach(part => found.set(FILE + part, name));
    found.set(FILE_STATES.under + parts[parts.length - 1], name);
  }
  readState(heap, 'libraries');
  found.forEach((name, resource) => heap.read(resource, name));
  return found;
}

export function readFile(heap: Heap, path: string | null): void {
  needFile(heap, path).forEach((name, resource) =>
    heap.trace.inputs.set(resource, name)
  );
}

export function writeFile(heap: Heap, path: string | null): void {
  const [file] = resourcesOf(path);
  needFile(heap, path);
  appendFile(heap, path);
  heap.change(file);
  if (file === UNNAMED_FILE) {
    heap.change(ANY_FILE);
  }
}

/** For a write whose cell shows nothing of what was in the file. */
export function appendFile(heap: Heap, path: string | null): void {
  resourcesOf(path).forEach(resource => heap.contribute(resource));
}

/** For a call that no rule of review knows, and whose name says that it writes: any text may be its path. */
function writeNamed(heap: Heap, args: Arguments): void {
  const named = [...args.keywords].filter(([key]) => PATH_KEYWORD.test(key));
  const given = [...args.positional, ...named.map(([, value]) => value)];
  if (given.some(value => isOpen(heap, value))) {
    return;
  }
  [...given, args.spread].forEach((value, index) => {
    // A first list is what is written, and a later one may hold paths.
    const isList = index > 0 && value.some(({ kind }) => kind === 'container');
    if (isList || value.some(({ kind }) => kind === 'atom')) {
      writeFile(heap, textOf(value));
    }
  });
}

/** For a call of which nothing is known: a text that looks like a file's name may be read or written. */
export function touchNamedFiles(heap: Heap, args: Arguments): void {
  [...args.positional, ...args.keywords.values()]
    .map(textOf)
    .filter(text => text !== null && FILE_NAME.test(text))
    .forEach(path => writeFile(heap, path));
}

/** A buffer, or a file that is open already, is followed as an object and not by a path. */
export function isOpen(heap: Heap, value: Value = NOTHING): boolean {
  return (
    value.length > 0 &&
    value.every(
      obj =>
        obj.kind === 'object' &&
        heap.get(obj.contents).some(part => part.kind === 'file')
    )
  );
}

/** Applies the rules of review to a call, or goes by its name if there are none. Returns the files that its result may go on to use. */
export function applyRules(
  heap: Heap,
  rules: readonly Rule[] | undefined,
  name: string,
  self: Value,
  args: Arguments
): Value {
  if (!rules) {
    if (WRITES_FILES.test(name)) {
      writeNamed(heap, args);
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
        heap,
        'servers'
      );
    } else if (subject || when === undefined) {
      const path = textOf(subject);
      if (/link/.test(name) && effect === 'write') {
        heap.mark(LINKED, ATOM);
      }
      const given = pick(mode);
      const writes =
        when !== 'mode' ||
        (given !== undefined && !/^[rbt]+$/.test(textOf(given) ?? ''));
      if (!isOpen(heap, subject)) {
        (writes ? writeFile : readFile)(heap, path);
        files = [...files, { kind: 'file', path, writes }];
      }
    }
  }
  return files;
}
