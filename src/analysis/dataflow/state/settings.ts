/** State that lives in no variable: settings, the random state and the current figure. No name of a resource here is a Python name. */
import { SETTINGS } from '../../../core/facts/lineage';
import type { Heap } from './heap';
import { noteOptions } from './options';
import type { Context } from './pass';
import { ATOM, gather, NOTHING, union, type Value } from './values';

export const STATES = {
  ...SETTINGS,
  figure: 'the current figure',
  random: 'the random state',
  background: 'work in the background',
  servers: 'a server’s state'
} as const;
export type State = keyof typeof STATES;

export const SEEDED = ' seeded';
/** Set once a package may have given tables attributes of its own. */
export const ACCESSORS = ' accessors';
export const FIGURES_STAY = ' figures stay';
/** Set once a patch may stand in for any name. */
export const PATCHED = ' patched';

export function readState(heap: Heap, state: State): void {
  heap.read(STATES[state], STATES[state]);
  heap.optionUses.feel(state);
}

/** For a change that analysis assumes because it cannot rule it out. */
export function mayChangeState(heap: Heap, state: State): void {
  heap.change(STATES[state], STATES[state]);
}

export function changeState(
  heap: Heap,
  state: State,
  hooks: Value = NOTHING
): void {
  mayChangeState(heap, state);
  if (hooks.length > 0) {
    heap.mark(
      STATES[state],
      union(heap.marker(STATES[state]) ?? NOTHING, hooks)
    );
  }
}

/** For what stays in force until a restart, whichever cells run again. `path` names the setter. */
export function setOptions(
  ctx: Context,
  state: 'interpreter' | 'libraries' | 'plots',
  path: string,
  hooks: Value = NOTHING
): void {
  changeState(ctx.pass, state, hooks);
  noteOptions(ctx, STATES[state], path, state === 'plots' ? state : undefined);
}

export function hooksIn(heap: Heap, state: State): Value {
  return heap.current(heap.marker(STATES[state]) ?? NOTHING);
}

/** The notebook's code and objects that are kept in the settings which the cell feels. */
export function hooksOf(heap: Heap): Value {
  const felt = Object.values(STATES).filter(state =>
    heap.trace.reads.has(state)
  );
  return gather(felt, state => heap.current(heap.marker(state) ?? NOTHING));
}

export function seed(heap: Heap): void {
  heap.mark(SEEDED, ATOM);
  changeState(heap, 'random');
}

/** Code that analysis cannot read may set a seed, or any library's settings. */
export function runUnknownCode(heap: Heap): void {
  seed(heap);
  heap.mark(ACCESSORS, ATOM);
  mayChangeState(heap, 'libraries');
  mayChangeState(heap, 'plots');
}

/** Without a seed no run repeats another, so earlier draws do not matter. */
export function draw(heap: Heap): void {
  if (heap.marker(SEEDED)) {
    changeState(heap, 'random');
  } else {
    heap.trace.varies = true;
  }
}

/** The inline backend closes every figure at the end of its cell. */
export function plot(heap: Heap): void {
  readState(heap, 'plots');
  if (heap.marker(FIGURES_STAY)) {
    changeState(heap, 'figure');
  }
}
