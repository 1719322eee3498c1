/** Which bindings of a name reach a point, when the notebook runs from top to bottom. */
import { entry, firstIndex } from '../util/collections';
import type { Binding, Outline, Scope } from './outline';

/** A binding, and the index of its cell among the code cells. */
export interface Located {
  readonly cell: number;
  readonly binding: Binding;
}

export interface Reaching {
  readonly found: readonly Located[];
  /** One of them has surely run. */
  readonly isSure: boolean;
  /** There are too many to list them all. */
  readonly isCut: boolean;
}

interface History {
  readonly ordered: Located[];
  /** Those that a function makes through `global` or `nonlocal`, whenever it is called. */
  readonly deferred: Located[];
}

const MOST_BINDINGS = 32;

function record(
  lastRuns: History,
  cell: number,
  bindings: readonly Binding[]
): History {
  for (const binding of bindings) {
    lastRuns[binding.isDeferred ? 'deferred' : 'ordered'].push({
      cell,
      binding
    });
  }
  return lastRuns;
}

const newHistory = (): History => ({ ordered: [], deferred: [] });

/** The start of the innermost loop that holds both a binding and an earlier point. */
function commonLoop(binding: Binding, at: number): number | null {
  let { loop } = binding;
  while (loop && loop.from > at) {
    loop = loop.outer;
  }
  return loop?.from ?? null;
}

/** With a null `at`, the point may be anywhere. */
function reaching(
  { ordered, deferred }: History,
  cell: number,
  at: number | null
): Reaching {
  const found = deferred
    .slice(0, MOST_BINDINGS + 1)
    .filter(one => at === null || one.cell <= cell);
  if (at === null) {
    found.push(...ordered.slice(0, MOST_BINDINGS + 1));
    return { found, isSure: false, isCut: found.length > MOST_BINDINGS };
  }
  const next = firstIndex(
    ordered,
    one => one.cell > cell || (one.cell === cell && one.binding.from > at)
  );
  let sure: Located | undefined;
  for (
    let index = next - 1;
    index >= 0 && !sure && found.length <= MOST_BINDINGS;
    index--
  ) {
    const one = ordered[index];
    found.unshift(one);
    const { until } = one.binding.span;
    if (one.cell === cell ? at < until : until === Infinity) {
      sure = one;
    }
  }
  // A later binding comes round again in a loop, unless the sure one is in that loop too.
  for (
    let index = next;
    ordered[index]?.cell === cell && found.length <= MOST_BINDINGS;
    index++
  ) {
    const start = commonLoop(ordered[index].binding, at);
    if (start === null || (sure?.cell === cell && sure.binding.from > start)) {
      break;
    }
    found.push(ordered[index]);
  }
  return {
    found,
    isSure: sure !== undefined,
    isCut: found.length > MOST_BINDINGS
  };
}

export class Bindings {
  private readonly globals = new Map<string, History>();
  private readonly locals = new Map<readonly Binding[], History>();

  constructor(outlines: readonly Outline[]) {
    outlines.forEach(({ scope }, cell) =>
      scope.bindings.forEach((bindings, name) =>
        record(entry(this.globals, name, newHistory), cell, bindings)
      )
    );
  }

  global(name: string, cell: number, at: number | null): Reaching {
    return reaching(this.globals.get(name) ?? newHistory(), cell, at);
  }

  local(name: string, scope: Scope, at: number | null): Reaching {
    const bindings = scope.bindings.get(name)!;
    return reaching(
      entry(this.locals, bindings, () => record(newHistory(), 0, bindings)),
      0,
      at
    );
  }
}
