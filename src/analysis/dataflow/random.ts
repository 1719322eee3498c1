import { fillOutputs } from './foreign';
import { reachable } from './reach';
import { type Here, make } from './run';
import * as table from './table';
import {
  allOf,
  type Arguments,
  gather,
  NOTHING,
  NUMBER,
  same,
  sortOf,
  UNSEEDED,
  union,
  type Value
} from './things';
import { alter, consume, iterate, mutate } from './uses';

function hasOwnSeed({ keywords }: Arguments): boolean {
  const seed = keywords.get('random_state');
  return seed?.length === 1 && same(seed[0], NUMBER[0]);
}

/** Whether fitting any of these may draw from the global generator. */
export function anyUnseeded(held: Value): boolean {
  return held.some(
    thing =>
      thing === UNSEEDED ||
      /^(?:object|module|instance|anything)$/.test(sortOf(thing))
  );
}

/** Whether a library's function, or the model that it makes, may itself draw from the global generator. */
export function isSampler(path: string, args: Arguments): boolean {
  const isSteady =
    table.prefixIn(table.DRAW_NOTHING, path) &&
    ![...args.keywords.keys()].some(key => table.RANDOM_KEYWORDS.has(key));
  return (
    !!table.prefixIn(table.SAMPLERS, path) &&
    !hasOwnSeed(args) &&
    !(isSteady && args.spread.length === 0)
  );
}

/** Whether a method that is not known to leave the global generator alone draws from it. */
export function methodDraws(
  owners: Value,
  held: Value,
  args: Arguments
): boolean {
  return sortOf(owners[0]) === 'model' ? anyUnseeded(held) : !hasOwnSeed(args);
}

/** What a draw returns: new numbers, or items of the population that it is given. */
export function picked(here: Here, name: string, args: Arguments): Value {
  if (!/^(?:choices?|sample|permutation)$/.test(name)) {
    return make(here, 'data', NOTHING);
  }
  const items = iterate(here, args.positional[0] ?? allOf(args));
  if (name === 'choices' || name === 'sample') {
    return make(here, 'container', items);
  }
  const objects = items.filter(
    ({ kind }) => kind !== 'data' && kind !== 'atom'
  );
  return union(
    make(here, 'data', objects),
    name === 'choice' ? items.filter(({ kind }) => kind !== 'atom') : NOTHING
  );
}

/** A method of a random generator. What it returns is no part of the generator. */
export function generate(
  here: Here,
  generators: Value,
  name: string,
  args: Arguments
): Value {
  const given = allOf(args);
  mutate(here, generators);
  consume(here, given);
  if (name === 'shuffle') {
    alter(
      here,
      gather(given, one =>
        one.kind === 'container' ? [one] : reachable(here.run, [one])
      )
    );
  }
  return name === 'spawn'
    ? generators
    : union(picked(here, name, args), fillOutputs(here, `.${name}`, args));
}
