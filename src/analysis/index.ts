/** The analyzer of Python notebooks. */
import type { Analyzer } from '../core/facts/facts';
import { buildGraph } from './dataflow/graph';
import { createTracer } from './dataflow/lineage';
import { notebookFacts } from './effects/facts';
import { Sources } from './syntax/sources';
import { readCell } from './syntax/reader';
import { loadParser, type Wasm } from './syntax/tree';

/** Takes the bytes of web-tree-sitter/web-tree-sitter.wasm and tree-sitter-python/tree-sitter-python.wasm. */
export async function createAnalyzer(wasm: Wasm): Promise<Analyzer> {
  const parse = await loadParser(wasm);
  const sources = new Sources(source => readCell(parse, source));
  const analyzer: Analyzer = {
    facts(cells) {
      sources.retain(cells);
      return notebookFacts(cells, sources);
    },
    graph(cells) {
      sources.retain(cells);
      return buildGraph(cells, sources);
    },
    tracer: () => createTracer(sources),
    withModules: () => analyzer
  };
  return analyzer;
}
