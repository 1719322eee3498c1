// Gives targets to an approval that names none: one typed in by hand, or stored by version 0.1.0.
import { effectsOf, type Effect } from '../facts/facts';
import { rightsFor, type Approved, type Needs } from './approvals';
import { escapePath, withContents } from './paths';
import { touchesFiles, withoutRights, type GrantedRight } from './rights';

/** Another cell may have changed since the approval, so only what the approved source spells out counts. */
function spelledOut(
  effect: Effect,
  paths: readonly string[],
  needs: Needs
): GrantedRight[] {
  const found = needs.findings.filter(each => each.effect === effect);
  const rights = [
    ...rightsFor(found.filter(needs.decides), needs),
    ...(touchesFiles(effect) ? paths : []).map(path => ({
      effect,
      target: withContents(escapePath(path))
    }))
  ];
  return rights.length || found.length || !needs.decides(null)
    ? rights
    : [{ effect, target: null, inputs: needs.inputs(effect) }];
}

/** The very same object if it gains no right. */
export function withTargets<T extends Approved>(approval: T, needs: Needs): T {
  const { effects, rights, targets = [] } = approval;
  const named = effects ?? (rights.length ? [] : effectsOf(needs.findings));
  const gained = withoutRights(named, rights).flatMap(effect =>
    spelledOut(effect, targets, needs)
  );
  return gained.length
    ? { ...approval, rights: [...rights, ...gained] }
    : approval;
}
