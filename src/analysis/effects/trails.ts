/** Hands the effects of functions on to their callers, with the arguments that decide their targets. */
import type { Finding } from '../../core/facts/facts';
import { entry } from '../util/collections';
import { enter, type Frame, type Invocation, rootFrame } from './frames';
import type { Unit } from './outline';
import type { Hit } from './rules';
import { type Target, unknownTarget } from './targets';

/** All definitions of a function or of a method, or the code of a cell. */
export interface Routine {
  /** The top-level function or class; empty for a cell. */
  readonly owner: string;
  /** As a reason names it: `load`, `Store.save`. */
  readonly label: string;
  readonly hits: { readonly hit: Hit; readonly cellKey: string }[];
  readonly calls: Map<Routine, Link[]>;
  readonly units: Unit[];
  /** Its effects, with those of what it calls. */
  readonly trails: Trail[];
}

/** A place that calls a routine, or may lead to a call. */
export interface Link {
  readonly line: number;
  readonly at: number;
  /** Null if we cannot see the arguments. */
  readonly invocation: Invocation | null;
}

/** A hit, with the calls that supply its arguments. */
interface Cause {
  readonly hit: Hit;
  readonly cellKey: string;
  /** Outermost first. */
  readonly invocations: readonly Invocation[];
  /** Its targets depend on the arguments of the outermost routine. */
  readonly needsArguments: boolean;
  /** What it touches whoever calls that routine. */
  readonly targets: readonly Target[];
  /** It stands for all of its kind that a routine has too many of. */
  readonly isSummary?: true;
}

/** The way to an effect. */
export interface Trail {
  readonly cause: Cause;
  readonly line: number;
  readonly next: { readonly routine: Routine; readonly trail: Trail } | null;
}

/** A trail from a cell, and the frame in which its hit runs; null for a summary. */
export interface Arrival {
  readonly trail: Trail;
  readonly frame: Frame | null;
  readonly targets: readonly Target[];
}

/** Of each kind of effect, how many a routine lists one by one. */
const MOST_CAUSES = 32;
/** Through how many calls an argument is followed. */
const MOST_INVOCATIONS = 8;
/** How many steps of a long way are named. */
const LONGEST_WAY = 32;

/** Null if it is harmless whoever calls it, from whichever cell. */
function causeOf(
  hit: Hit,
  cellKey: string,
  invocations: readonly Invocation[]
): Cause | null {
  const root = rootFrame(null);
  const targets = hit.targets(invocations.reduce(enter, root));
  const needsArguments =
    root.missing.arguments && invocations.length < MOST_INVOCATIONS;
  return targets.length > 0 || needsArguments || root.missing.cell
    ? { hit, cellKey, invocations, needsArguments, targets }
    : null;
}

/** The cause as a caller has it, for each of its calls. */
function inherit(
  cause: Cause,
  links: readonly Link[]
): (readonly [Cause | null, Link])[] {
  if (!cause.needsArguments) {
    return [[cause, links[0]]];
  }
  const { hit, cellKey, invocations } = cause;
  return (
    links
      // Recursion is followed once round.
      .filter(
        ({ invocation }) => !invocation || !invocations.includes(invocation)
      )
      .map(link => [
        link.invocation
          ? causeOf(hit, cellKey, [link.invocation, ...invocations])
          : { ...cause, needsArguments: false },
        link
      ])
  );
}

/** Fills in the trails of these routines, each by the shortest way. */
export function spread(routines: ReadonlySet<Routine>): void {
  const callers = new Map<Routine, Routine[]>();
  const taken = new Map<Routine, Map<string, Set<Cause>>>();
  const queue: { routine: Routine; trail: Trail }[] = [];
  const offer = (
    routine: Routine,
    cause: Cause | null,
    line: number,
    next: Trail['next']
  ) => {
    if (!cause) {
      return;
    }
    const { hit, targets } = cause;
    const kinds = entry(taken, routine, () => new Map<string, Set<Cause>>());
    const kind = `${targets[0]?.effect} ${hit.shell} ${hit.enforceable}`;
    const causes = entry(kinds, kind, () => new Set<Cause>());
    if (causes.has(cause) || causes.size > MOST_CAUSES) {
      return;
    }
    causes.add(cause);
    const trail = {
      cause: causes.size > MOST_CAUSES ? summary(cause) : cause,
      line,
      next
    };
    routine.trails.push(trail);
    queue.push({ routine, trail });
  };
  for (const routine of routines) {
    for (const callee of routine.calls.keys()) {
      entry(callers, callee, () => []).push(routine);
    }
    for (const { hit, cellKey } of routine.hits) {
      offer(routine, causeOf(hit, cellKey, []), hit.line, null);
    }
  }
  for (const next of queue) {
    for (const caller of callers.get(next.routine) ?? []) {
      for (const [cause, link] of inherit(
        next.trail.cause,
        caller.calls.get(next.routine)!
      )) {
        offer(caller, cause, link.line, next);
      }
    }
  }
}

function summary(cause: Cause): Cause {
  const targets = cause.targets
    .slice(0, 1)
    .map(({ effect }) => unknownTarget(effect));
  return { ...cause, targets, needsArguments: false, isSummary: true };
}

/** What a cell touches, given the frame of its top level. */
export function arrivalsOf({ hits, calls }: Routine, top: Frame): Arrival[] {
  const arrivals = hits.map(({ hit, cellKey }): Arrival => {
    const targets = hit.targets(top);
    const cause = {
      hit,
      cellKey,
      invocations: [],
      needsArguments: false,
      targets
    };
    return {
      trail: { cause, line: hit.line, next: null },
      frame: top,
      targets
    };
  });
  for (const [routine, links] of calls) {
    for (const { line, at, invocation } of routine.trails.length ? links : []) {
      for (const trail of routine.trails) {
        const { cause } = trail;
        const start =
          cause.needsArguments && invocation
            ? enter(top, invocation)
            : rootFrame(top.cell, at);
        const frame = cause.isSummary
          ? null
          : cause.invocations.reduce(enter, start);
        arrivals.push({
          trail: { cause, line, next: { routine, trail } },
          frame,
          targets: frame ? cause.hit.targets(frame) : cause.targets
        });
      }
    }
  }
  return arrivals;
}

/** One finding for each target, in the order of their lines. */
export function findingsOf(
  arrivals: readonly Pick<Arrival, 'trail' | 'targets'>[]
): Finding[] {
  if (arrivals.length === 0) {
    return [];
  }
  const distinct = new Map<string, Finding>();
  for (const { trail, targets } of arrivals) {
    const { hit, cellKey } = trail.cause;
    const { callee, shell, enforceable } = hit;
    const way: Routine[] = [];
    let step = trail.next;
    for (; step && way.length < LONGEST_WAY; step = step.trail.next) {
      way.push(step.routine);
    }
    const labels = way.map(({ label }) => label);
    const reason = [...labels, ...(step ? ['…'] : []), hit.reason].join('->');
    for (const target of targets) {
      entry(
        distinct,
        JSON.stringify([trail.line, reason, enforceable, target]),
        () => ({
          ...target,
          line: trail.line,
          reason,
          callee,
          shell,
          enforceable,
          through: [...new Set(way.map(({ owner }) => owner))],
          origin: { cellKey, line: hit.line }
        })
      );
    }
  }
  return [...distinct.values()].sort((a, b) => a.line - b.line);
}
