/** Builds the graph of a notebook, and analyses again only the cells that an edit can affect. */
import type { Dependency, Graph } from '../../core/facts/facts';
import { type Cell, isRunnable } from '../../core/notebook/notebook';
import { entry } from '../util/collections';
import type { Sources } from '../syntax/sources';
import type { Program } from '../syntax/ast';
import type { Project } from '../syntax/project';
import { traceCell } from './interpreter/cell';
import { Links } from './links';
import { overwriters } from './overwriters';
import { isValidIn, type Trace } from './state/heap';
import type { PassId } from './state/values';
import { parseInSlices, programIn, timeSlices, Walk } from './walk';

/** The last trace of each cell with that program, in the order of a notebook. */
const traces = new WeakMap<Program, Trace[]>();
/** By cell, the traces of the graph that was built last. */
const lastTraces = new WeakMap<Sources, ReadonlyMap<string, Trace>>();

export async function buildGraph(
  cells: readonly Cell[],
  sources: Sources,
  project: Project
): Promise<Graph> {
  if (project.modules.size > 0) {
    await parseInSlices(project);
  }
  const dependencies = new Map<string, readonly Dependency[]>();
  const repeats = new Map<Program, number>();
  const links = new Links();
  const walk = new Walk();
  const { store } = walk;
  const last = lastTraces.get(sources);
  const byCell = new Map<string, Trace>();
  // No two cells may make the same object, as a cell and an edited copy of it could.
  const claimed = new Set<PassId>();
  const isFree = (trace: Trace | undefined): trace is Trace =>
    trace !== undefined && !trace.passIds.some(passId => claimed.has(passId));
  const slices = timeSlices();
  for (const { key, source } of cells.filter(isRunnable)) {
    const program = programIn(sources.get(source), store);
    const known = entry(traces, program, () => []);
    const repeat = repeats.get(program) ?? 0;
    repeats.set(program, repeat + 1);
    if (!isFree(known[repeat]) || !isValidIn(known[repeat], store, project)) {
      const earlier = [last?.get(key), known[repeat]].find(isFree);
      known[repeat] = traceCell(program, source, store, { project, earlier });
    }
    const trace = known[repeat];
    trace.passIds.forEach(passId => claimed.add(passId));
    byCell.set(key, trace);
    dependencies.set(key, links.add(key, trace));
    walk.apply(trace);
    if (slices.isUp()) {
      await slices.next();
    }
  }
  lastTraces.set(sources, byCell);
  return {
    dependencies: key => dependencies.get(key) ?? [],
    overwriters: key => overwriters(key, byCell)
  };
}
