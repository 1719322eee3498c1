/** The analyzer of Python notebooks. */
import type { Analyzer } from '../core/facts/facts';
import { NO_MODULES, type ProjectModules } from '../core/facts/modules';
import { isRunnable } from '../core/notebook/notebook';
import { buildGraph } from './dataflow/graph';
import { createTracer } from './dataflow/lineage';
import { notebookFacts } from './effects/facts';
import { outlineOf } from './effects/outliner';
import { findModules } from './imports/finder';
import { preloadingOf } from './imports/preloading';
import { projectOf } from './syntax/project';
import { Sources } from './syntax/sources';
import { readCell } from './syntax/reader';
import { loadParser, type Wasm } from './syntax/tree';

/** Takes the bytes of web-tree-sitter/web-tree-sitter.wasm and tree-sitter-python/tree-sitter-python.wasm. */
export async function createAnalyzer(wasm: Wasm): Promise<Analyzer> {
  const parse = await loadParser(wasm);
  const sources = new Sources(source => readCell(parse, source));
  const tracer = () => createTracer(sources);
  const withModules = (modules: ProjectModules): Analyzer => ({
    facts(cells) {
      sources.retain(cells);
      return notebookFacts(cells, sources, projectOf(modules, sources));
    },
    graph(cells) {
      sources.retain(cells);
      return buildGraph(cells, sources, projectOf(modules, sources));
    },
    tracer,
    modules,
    withModules,
    findModules(cells, files) {
      const outlines = cells
        .filter(isRunnable)
        .map(({ source }) => outlineOf(sources.peek(source).program));
      return findModules(outlines, files, sources);
    },
    preloading(cells, running) {
      const keys = new Set(running.map(({ key }) => key));
      return preloadingOf(
        cells.filter(isRunnable).map(({ key, source }) => ({
          reading: sources.peek(source),
          runs: keys.has(key)
        }))
      );
    }
  });
  return withModules(NO_MODULES);
}
