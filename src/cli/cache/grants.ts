// Whether a pass that was made under one set of grants holds under another.
import type { Safety } from '../../core/safety/safety';
import { canonical, digestOf } from './digests';
import type { CacheJob } from './key';
import type { Places } from './places';

/** As digests. */
export interface Grants {
  /** The policy and the approvals, for the common case that neither has changed. */
  readonly all: string;
  /** What review made of the notebook under them, which includes each cell's approved rights. */
  readonly review: string;
  /** The policy's entries, unless the run had no effect that could have needed one. */
  readonly needed: readonly string[];
}

function allOf(safety: Safety | null, places: Places): string {
  const grants = [safety?.policy, safety?.approvals];
  return digestOf(places.portable(canonical(grants)));
}

function entriesOf(safety: Safety | null, places: Places): string[] {
  return Object.entries(safety?.policy ?? {}).flatMap(([name, entries]) =>
    entries.map((entry: string) =>
      digestOf(`${name} ${places.portable(entry)}`)
    )
  );
}

async function reviewOf(job: CacheJob, places: Places): Promise<string> {
  const listing = await job.review();
  const standings = [listing?.cells, listing?.functions].map(list =>
    list?.map(each => ({ ...each, index: undefined, id: undefined }))
  );
  return digestOf(places.portable(canonical(standings)));
}

export async function grantsOf(
  job: CacheJob,
  places: Places,
  hadEffects: boolean
): Promise<Grants> {
  return {
    all: allOf(job.safety, places),
    review: await reviewOf(job, places),
    needed: hadEffects ? entriesOf(job.safety, places) : []
  };
}

export async function stillGranted(
  { all, review, needed }: Grants,
  job: CacheJob,
  places: Places
): Promise<boolean> {
  if (all === allOf(job.safety, places)) {
    return true;
  }
  const entries = new Set(entriesOf(job.safety, places));
  return (
    needed.every(entry => entries.has(entry)) &&
    review === (await reviewOf(job, places))
  );
}
