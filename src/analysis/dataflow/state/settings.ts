/** State that lives in no variable: settings, the random state and the current figure. No name of a resource here is a Python name. */
import { SETTINGS } from '../../../core/facts/lineage';
import type { Memory } from './memory';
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

export function readState(memory: Memory, state: State): void {
  memory.read(STATES[state], STATES[state]);
  memory.optionUses.feel(state);
}

/** For a change that analysis assumes because it cannot rule it out. */
export function mayChangeState(memory: Memory, state: State): void {
  memory.change(STATES[state], STATES[state]);
}

export function changeState(
  memory: Memory,
  state: State,
  hooks: Value = NOTHING
): void {
  mayChangeState(memory, state);
  if (hooks.length > 0) {
    memory.mark(
      STATES[state],
      union(memory.marker(STATES[state]) ?? NOTHING, hooks)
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
  memory.mark(ACCESSORS, ATOM);
  mayChangeState(memory, 'libraries');
  mayChangeState(memory, 'plots');
}

/** Without a seed no run repeats another, so earlier draws do not matter. */
export function draw(memory: Memory): void {
  if (memory.marker(SEEDED)) {
    changeState(memory, 'random');
  } else {
    memory.trace.varies = true;
  }
}

/** The inline backend closes every figure at the end of its cell. */
export function plot(memory: Memory): void {
  readState(memory, 'plots');
  if (memory.marker(FIGURES_STAY)) {
    changeState(memory, 'figure');
  }
}
