/** Which calls draw random numbers, and what a draw returns. */
import { KNOWN, prefixIn } from '../../libraries';
import { RANDOM_KEYWORDS } from '../../libraries/conventions';
import { alter, consume, iterate, mutate } from '../objects/uses';
import { type Context, make } from '../state/pass';
import { reachable } from '../state/reach';
import {
  allOf,
  type Arguments,
  categoryOf,
  gather,
  NOTHING,
  NUMBER,
  same,
  union,
  UNSEEDED,
  type Value
} from '../state/values';
import { fillOutputs } from './foreign';

function hasOwnSeed({ keywords }: Arguments): boolean {
  const seed = keywords.get('random_state');
  return seed?.length === 1 && same(seed[0], NUMBER[0]);
}

/** Whether fitting any of these may draw from the global generator. */
export function anyUnseeded(held: Value): boolean {
  return held.some(
    obj =>
      obj === UNSEEDED ||
      /^(?:object|module|instance|anything)$/.test(categoryOf(obj))
  );
}

/** Whether a library's function, or the model that it makes, may itself draw from the global generator. */
export function isSampler(path: string, args: Arguments): boolean {
  const isSteady =
    prefixIn(KNOWN.notSamplers, path) &&
    ![...args.keywords.keys()].some(key => RANDOM_KEYWORDS.has(key));
  return (
    !!prefixIn(KNOWN.samplers, path) &&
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
  return categoryOf(owners[0]) === 'model'
    ? anyUnseeded(held)
    : !hasOwnSeed(args);
}

/** What a draw returns: new numbers, or items of the population that it is given. */
export function picked(ctx: Context, name: string, args: Arguments): Value {
  if (!/^(?:choices?|sample|permutation)$/.test(name)) {
    return make(ctx, 'data', NOTHING);
  }
  const items = iterate(ctx, args.positional[0] ?? allOf(args));
  if (name === 'choices' || name === 'sample') {
    return make(ctx, 'container', items);
  }
  const objects = items.filter(
    ({ kind }) => kind !== 'data' && kind !== 'atom'
  );
  return union(
    make(ctx, 'data', objects),
    name === 'choice' ? items.filter(({ kind }) => kind !== 'atom') : NOTHING
  );
}

/** A method of a random generator. What it returns is no part of the generator. */
export function generate(
  ctx: Context,
  generators: Value,
  name: string,
  args: Arguments
): Value {
  const given = allOf(args);
  mutate(ctx, generators);
  consume(ctx, given);
  if (name === 'shuffle') {
    alter(
      ctx,
      gather(given, one =>
        one.kind === 'container' ? [one] : reachable(ctx.pass, [one])
      )
    );
  }
  return name === 'spawn'
    ? generators
    : union(picked(ctx, name, args), fillOutputs(ctx, `.${name}`, args));
}
