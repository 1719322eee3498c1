// Foresees what safe mode will stop in a run in which nobody can be asked.
import type { Finding } from '../facts/facts';
import type { Cell } from '../notebook/notebook';
import { anchored, exactPath, withContents } from './paths';
import type { Block, GuardOrder, Right } from './policy';
import { blockOf, type CellReview, type Review } from './review';
import {
  covers,
  makesFolder,
  placed,
  policyRights,
  rightOfFinding,
  touchesFiles
} from './rights';

/** An effect on a file, for the guard to judge without its happening. */
export interface Probe {
  readonly action: 'write' | 'mkdir' | 'delete';
  /** Absolute, or from where the kernel started. */
  readonly path: string;
  /** The grant of its cell. */
  readonly grant: readonly Right[];
}

/** Whether the guard would block each. Null if the kernel does not say. */
export type Prober = (
  order: GuardOrder,
  probes: readonly Probe[]
) => Promise<readonly boolean[] | null>;

export interface Foreseen {
  readonly review: CellReview;
  readonly blocks: readonly Block[];
  /** The run cannot pass. Otherwise the code may never come to these effects. */
  readonly isCertain: boolean;
}

/** What becomes of a finding if the code comes to it. */
type Fate = 'blocked' | 'may-be-blocked' | 'unknown';

const WRITES_OPEN_FILE = /\b(?:write|writelines)$/;

/** The findings of one call, of which any may be the one that happens. */
const callOf = ({ effect, line, reason, origin }: Finding): string =>
  [effect, line, reason, origin.line].join();

/** Only the disk tells whether a folder is there, or where a link leads, so the kernel is asked about paths. */
export async function foresee(
  review: Review,
  cells: readonly Cell[],
  prober: Prober
): Promise<Foreseen[]> {
  const { safety, places, facts } = review;
  const standing = [
    ...policyRights(safety.policy, null, places),
    ...Object.values(review.order([]).functions).flat()
  ];
  const fates = new Map<Finding, Fate>();
  const probes = new Map<Finding, Probe>();
  const earlier: Right[] = [];
  const reviews = cells.map(cell => review.cell(cell));
  for (const { missing, grant: own } of reviews) {
    const { grant } = review.order(own);
    for (const finding of missing) {
      const { effect, pattern } = finding;
      const needed = placed(rightOfFinding(finding), places);
      const path = pattern === null ? null : exactPath(pattern);
      if (pattern === null || !touchesFiles(effect)) {
        fates.set(finding, pattern === null ? 'unknown' : 'blocked');
      } else if (earlier.some(right => mayPrepare(right, needed, finding))) {
        fates.set(finding, 'unknown');
      } else if (path !== null || (effect === 'delete' && finding.target)) {
        const action =
          effect === 'delete'
            ? 'delete'
            : makesFolder(finding)
              ? 'mkdir'
              : 'write';
        const name = path ?? finding.target!;
        const isWhole = anchored('.', name) === name;
        probes.set(finding, {
          action,
          path: isWhole ? name : `${places.folder}/${name}`,
          grant
        });
      } else {
        const rights = [...standing, ...grant].filter(
          right => right.effect === effect
        );
        const isSure =
          effect === 'write' && !rights.length && !makesFolder(finding);
        fates.set(
          finding,
          rights.some(right => liesBelow(right, needed))
            ? 'unknown'
            : isSure
              ? 'blocked'
              : 'may-be-blocked'
        );
      }
    }
    earlier.push(...grant.filter(({ effect }) => touchesFiles(effect)));
  }
  const answers = probes.size
    ? await prober(review.order([]), [...probes.values()])
    : [];
  [...probes.keys()].forEach((finding, at) =>
    fates.set(finding, answers?.[at] ? 'blocked' : 'unknown')
  );
  return reviews.flatMap(reviewed => {
    const { cell, missing, refusal } = reviewed;
    const mayPass = new Set(
      facts
        .cell(cell.key)
        .findings.filter(each => fates.get(each) !== 'blocked')
        .map(callOf)
    );
    const blocks = missing
      .filter(each => fates.get(each) !== 'unknown' || review.refuses(each))
      .map(blockOf);
    const isCertain = refusal
      ? facts.isCertain(cell.key, null)
      : missing.some(
          each =>
            each.enforceable &&
            !mayPass.has(callOf(each)) &&
            facts.isCertain(cell.key, each)
        );
    return blocks.length || refusal
      ? { review: reviewed, blocks, isCertain }
      : [];
  });
}

const liesBelow = (right: Right, { target }: Right): boolean =>
  covers({ effect: right.effect, target: withContents(target!) }, right);

/** Whether an earlier cell with this right may make the folder, leave the file open, or replace the file that is to be deleted. */
function mayPrepare(right: Right, needed: Right, finding: Finding): boolean {
  const { effect, callee } = finding;
  return makesFolder(finding)
    ? liesBelow(right, needed) || covers(right, needed)
    : (effect === 'delete' || WRITES_OPEN_FILE.test(callee)) &&
        covers(right, needed);
}
