import { leftToPolicy, liesIn, segments } from './allowance';
import { touchesFiles } from './approvals';
import type { Finding } from '../facts/facts';
import type { Block, Places } from './policy';
import { describeFinding, type CellReview, type Review } from './review';

/** A folder or host that a project's policy could allow for good. */
export interface Allowance {
  readonly list: 'ok_dests' | 'ok_hosts';
  readonly value: string;
}

/** A path from the project root; null if it lies outside. */
export function withinRoot(target: string, places: Places): string | null {
  const path = segments(places.folder, target);
  const root = segments('.', places.root);
  return liesIn(path, root) ? path.slice(root.length).join('/') || '.' : null;
}

/** The folder to allow for a path; null if that would be far more than a person means. */
function folderOf(target: string, places: Places): string | null {
  // A name without an extension is taken for a folder, which errs on the narrow side.
  const folder = /[^/\\.]\.\w+$/.test(target) ? `${target}/..` : target;
  const path = segments(places.folder, folder);
  const whole = path.slice(1).join('/');
  const isVast =
    path[0] !== '/' ||
    path.length < 3 ||
    /^([a-z]:\/)?(home|users)\/[^/]+$/i.test(whole) ||
    liesIn(segments('.', places.root), path);
  return (
    withinRoot(folder, places) ??
    (isVast ? null : /^(~|[a-z]:)/i.test(whole) ? whole : `/${whole}`)
  );
}

/** What to offer beside an approval of these effects, each once. */
export function allowancesFor(
  effects: readonly Pick<Finding, 'effect' | 'target'>[],
  places: Places
): Allowance[] {
  const offers = effects.flatMap(({ effect, target }): Allowance[] => {
    if (touchesFiles(effect)) {
      const value = target ? folderOf(target, places) : '.';
      return value ? [{ list: 'ok_dests', value }] : [];
    }
    return effect === 'network' && target && !target.includes('/')
      ? [{ list: 'ok_hosts', value: target }]
      : [];
  });
  return [...new Map(offers.map(o => [o.list + o.value, o])).values()];
}

/** Of a cell's blocks, those that still stand and that its review does not show already. */
export function openBlocks(
  review: Review,
  { cell, grant }: CellReview,
  blocks: readonly Block[],
  places: Places
): Block[] {
  const { findings } = review.facts.cell(cell.key);
  const reviewed = new Set(findings.map(describeFinding));
  const policy = { ...review.safety.policy, allow: [] };
  const isLifted = ({ effect, target }: Block): boolean =>
    leftToPolicy(
      { effect, target, callee: '', through: [] },
      policy,
      null,
      places
    ) ||
    (grant.effects.includes(effect) &&
      (!touchesFiles(effect) ||
        grant.targets.includes(target) ||
        withinRoot(target, places) !== null));
  return blocks.filter(
    block =>
      !reviewed.has(block.message) && !(block.grantable && isLifted(block))
  );
}
