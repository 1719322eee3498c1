/** Builds the graph of a notebook, and analyses again only the cells that an edit can affect. */
import type { Dependency, Graph } from '../../core/facts/facts';
import { type Cell, isRunnable } from '../../core/notebook/notebook';
import { entry } from '../util/collections';
import { BUILTINS } from '../libraries/builtins';
import type { Sources } from '../syntax/sources';
import type { Program } from '../syntax/ast';
import { traceCell } from './interpreter/cell';
import { Links } from './links';
import { overwriters } from './overwriters';
import { LINKED } from './state/files';
import { isValidIn, type Key, type Store, type Trace } from './state/memory';
import { FIGURES_STAY, PATCHED, SEEDED } from './state/settings';
import { ATOM, type PassId } from './state/values';
import { LOST, STARS, UNKNOWN_BINDING } from './state/variables';

const SLICE_MS = 10;
const LASTING: readonly Key[] = [LINKED, PATCHED];

/** The last trace of each cell with that program, in the order of a notebook. */
const traces = new WeakMap<Program, Trace[]>();
/** By cell, the traces of the graph that was built last. */
const lastTraces = new WeakMap<Sources, ReadonlyMap<string, Trace>>();

/** A message is not throttled in a background tab, as timers and animation frames are. */
function yieldToPage(): Promise<void> {
  return new Promise(resolve => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

export async function buildGraph(
  cells: readonly Cell[],
  sources: Sources
): Promise<Graph> {
  const dependencies = new Map<string, readonly Dependency[]>();
  const repeats = new Map<Program, number>();
  const links = new Links();
  const store: Store = new Map();
  const remembered: Trace[] = [];
  const last = lastTraces.get(sources);
  const byCell = new Map<string, Trace>();
  // No two cells may make the same object, as a cell and an edited copy of it could.
  const claimed = new Set<PassId>();
  const isFree = (trace: Trace | undefined): trace is Trace =>
    trace !== undefined && !trace.passIds.some(passId => claimed.has(passId));
  let pause = performance.now() + SLICE_MS;
  for (const { key, source } of cells.filter(isRunnable)) {
    const reading = sources.get(source);
    const { automagic } = reading;
    const program =
      automagic && !store.has(automagic.name)
        ? automagic.program
        : reading.program;
    const known = entry(traces, program, () => []);
    const repeat = repeats.get(program) ?? 0;
    repeats.set(program, repeat + 1);
    if (!isFree(known[repeat]) || !isValidIn(known[repeat], store)) {
      const earlier = [last?.get(key), known[repeat]].find(isFree);
      known[repeat] = traceCell(program, source, store, earlier);
    }
    const trace = known[repeat];
    trace.passIds.forEach(passId => claimed.add(passId));
    byCell.set(key, trace);
    dependencies.set(key, links.add(key, trace));
    trace.written.forEach((value, name) => store.set(name, value));
    remembered.push(trace);
    if (trace.forgets !== 'nothing') {
      const since = remembered
        .splice(0)
        .flatMap(({ written }) => [...written.keys()]);
      const keepsImports = trace.forgets === 'objects';
      forget(store, keepsImports ? since : [...store.keys()], keepsImports);
    }
    if (performance.now() > pause) {
      await yieldToPage();
      pause = performance.now() + SLICE_MS;
    }
  }
  lastTraces.set(sources, byCell);
  return {
    dependencies: key => dependencies.get(key) ?? [],
    overwriters: key => overwriters(key, byCell)
  };
}

/** Code that we cannot see is trusted only not to rebind the name of a known library. */
function forget(
  store: Store,
  keys: readonly Key[],
  keepsImports: boolean
): void {
  for (const key of keys) {
    const known = store.get(key);
    const value = known && 'value' in known ? known.value : null;
    if (keepsImports && value?.length === 1 && value[0].kind === 'library') {
      continue;
    }
    if (value && BUILTINS.has(key as string)) {
      // With no binding, the name would pass for the builtin again.
      store.set(key, UNKNOWN_BINDING);
    } else if (!LASTING.includes(key) && !(keepsImports && key === STARS)) {
      store.delete(key);
    }
  }
  [LOST, SEEDED, FIGURES_STAY].forEach(marker => store.set(marker, ATOM));
}
