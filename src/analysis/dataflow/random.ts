import { fillOutputs } from './foreign';
import { reachable } from './reach';
import { type Here, make } from './run';
import {
  allOf,
  type Arguments,
  gather,
  NOTHING,
  union,
  type Value
} from './things';
import { alter, consume, iterate, mutate } from './uses';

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
