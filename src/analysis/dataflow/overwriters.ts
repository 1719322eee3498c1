/** Finds the cells that can undo what a cell left in the kernel or on disk. */
import { FILE } from './state/files';
import type { Resource, Trace } from './state/heap';
import { same, type Value } from './state/values';

/** The variables, objects and files that the cell binds or changes, by now under any identity. */
function resultsOf(own: Trace, traces: Iterable<Trace>): Set<Resource> {
  const results = new Set<Resource>();
  own.writes.forEach((_, resource) => {
    if (typeof resource !== 'string') {
      // An object is lost with the variable that leads to it.
      results.add(resource).add(own.reads.get(resource) ?? resource);
    } else if (!resource.includes(' ') || resource.startsWith(FILE)) {
      results.add(resource);
    }
  });
  for (const { written } of traces) {
    written.forEach((into, key) => {
      const isMerged = typeof key !== 'string' && 'kind' in key;
      if (isMerged && (results.has(key) || own.passIds.includes(key.passId))) {
        results.add((into as Value)[0] as Resource);
      }
    });
  }
  return results;
}

function importsAlike(name: string, ...traces: Trace[]): boolean {
  const [a, b] = traces.map(({ written }) => {
    const known = written.get(name);
    return known && 'value' in known ? known.latest[0] : undefined;
  });
  return !!b && !!a && /library|module|namespace/.test(a.kind) && same(a, b);
}

export function overwriters(
  key: string,
  traces: ReadonlyMap<string, Trace>
): string[] {
  const own = traces.get(key);
  if (!own) {
    return [];
  }
  const results = resultsOf(own, traces.values());
  const makers = [...own.writes.keys()].flatMap(resource =>
    typeof resource === 'string' ? [] : resource.passId
  );
  const overwrites = (other: Trace) =>
    own.neededByAll ||
    other.neededByAll ||
    other.passIds.some(passId => makers.includes(passId)) ||
    [...other.writes.keys()].some(resource =>
      typeof resource === 'string'
        ? results.has(resource) && !importsAlike(resource, own, other)
        : results.has(resource) || own.passIds.includes(resource.passId)
    );
  return [...traces].flatMap(([other, trace]) =>
    other !== key && overwrites(trace) ? other : []
  );
}
