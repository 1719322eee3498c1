// Rights: what a finding or a block needs, and whether a right or the policy covers that.
import { isEffect, type Effect, type Finding } from '../facts/facts';
import { asObject } from '../util/json';
import {
  anchored,
  escapePath,
  exactPath,
  fromNotebook,
  includesPattern,
  segments,
  withContents,
  withoutContents
} from './paths';
import type { Block, Places, Policy, Replay, Right } from './policy';

/** A right as it is stored. For `write` and `delete`, a null target is anywhere in the project. */
export interface GrantedRight extends Right {
  /** Set if it was given without knowing the exact target: it holds while the code that feeds the target has this hash. */
  readonly inputs?: string;
}

export function touchesFiles(effect: Effect): boolean {
  return effect === 'write' || effect === 'delete';
}

/** The rights in a stored list. Nonsense grants nothing. */
export function asRights(value: unknown): GrantedRight[] {
  return (Array.isArray(value) ? value : []).flatMap(entry => {
    const { effect, target, inputs } = asObject(entry);
    return isEffect(effect) &&
      (target === null || (typeof target === 'string' && target))
      ? { effect, target, ...(typeof inputs === 'string' && { inputs }) }
      : [];
  });
}

export function distinctRights<T extends Right>(rights: readonly T[]): T[] {
  const byName = rights.map(
    right => [`${right.effect} ${right.target}`, right] as const
  );
  return [...new Map(byName).values()];
}

export const makesFolder = ({ callee }: Finding): boolean =>
  /\b(?:makedirs|mkdir)$/.test(callee);

export const rightOfFinding = ({ effect, pattern }: Finding): Right => ({
  effect,
  target: pattern
});

/** Whether it is to write a known path, or a pattern that names more than a kind of file, as `sales_*.png` does. */
export function mayOutlastEdits({ effect, target }: Right): boolean {
  if (effect !== 'write' || target === null) {
    return false;
  }
  const path = exactPath(withoutContents(target));
  return path === null
    ? !target.includes('**') &&
        /[\p{L}\p{N}]/u.test(target.replace(/\.\w+$/, ''))
    : path !== '.';
}

/** The narrowest right that lifts a block. */
export function rightOfBlock(
  { effect, target, program, pattern, isFile }: Block,
  places: Places
): Right {
  if (pattern !== undefined) {
    return { effect, target: pattern };
  }
  if (!touchesFiles(effect)) {
    return {
      effect,
      target: (effect === 'process' ? program : target) || null
    };
  }
  const path = fromNotebook(escapePath(target), places);
  // A folder cannot be removed or moved without what it holds.
  return {
    effect,
    target: effect === 'delete' && !isFile ? withContents(path) : path
  };
}

/** A stored right as the guard is told it. A `chdir` needs no approval, and must not take it to another folder. */
export function placed({ effect, target }: Right, places: Places): Right {
  if (!touchesFiles(effect)) {
    return { effect, target };
  }
  return {
    effect,
    target:
      target === null
        ? anchored(places.root, '**')
        : anchored(places.folder, target)
  };
}

/** Whether a granted right covers all that is needed. Both must be `placed`. */
export function covers({ effect, target }: Right, needed: Right): boolean {
  if (effect !== needed.effect || target === null || needed.target === null) {
    return effect === needed.effect && target === null;
  }
  if (touchesFiles(effect)) {
    return includesPattern(segments('.', target), segments('.', needed.target));
  }
  return effect === 'network'
    ? sameHost(needed.target, target)
    : needed.target === target;
}

/** A host without a port stands for all its ports. */
function sameHost(target: string, allowed: string): boolean {
  const [found, wanted] = [target, allowed].map(text =>
    text.trim().toLowerCase()
  );
  // With a port on one side only, the guard has the last word.
  const bare = (host: string): string => host.replace(/:\d+$/, '');
  return found === wanted || bare(found) === wanted || found === bare(wanted);
}

/** What the policy's lists of places allow, already `placed`. */
export function policyRights(
  policy: Policy,
  replay: Replay | null,
  places: Places
): Right[] {
  const paths = (effect: Effect, list: readonly string[]): Right[] =>
    list.map(entry => ({
      effect,
      target: withContents(anchored(places.root, entry))
    }));
  return [
    ...paths('write', [...policy.okWrites, ...policy.okDests]),
    ...paths('delete', policy.okDests),
    ...[...policy.okHosts, ...(replay?.domains ?? [])].map((target): Right => ({
      effect: 'network',
      target
    }))
  ];
}

/** Whether the policy allows a finding wherever it lands. */
export function isAllowedAnywhere(
  { effect, callee, through }: Finding,
  policy: Policy
): boolean {
  return (
    policy.okEffects.includes(effect) ||
    policy.allow.some(allowed =>
      [callee, ...through].some(
        name =>
          allowed === name ||
          name.endsWith(`.${allowed}`) ||
          allowed.endsWith(`.${name}`)
      )
    )
  );
}

export const withoutRights = (
  effects: readonly Effect[],
  rights: readonly GrantedRight[]
): Effect[] =>
  effects.filter(effect => !rights.some(right => right.effect === effect));
