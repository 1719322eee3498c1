import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { createAnalyzer } from '../../src/analysis';
import type { Graph } from '../../src/core/facts/facts';
import type { Cell } from '../../src/core/notebook/notebook';

const bytes = (name: string) =>
  readFileSync(createRequire(import.meta.url).resolve(name));

export const wasm = {
  runtime: bytes('web-tree-sitter/web-tree-sitter.wasm'),
  grammar: bytes('tree-sitter-python/tree-sitter-python.wasm')
};
export const analyzer = await createAnalyzer(wasm);

/** Code cells whose keys count from 1. */
export function cellsOf(sources: readonly string[]): Cell[] {
  return sources.map((source, index) => ({
    key: String(index + 1),
    id: null,
    type: 'code',
    source,
    metadata: {}
  }));
}

/**
 * The cases in a folder of fixtures. `=== title` starts a case, `---` separates
 * its cells, and each line that starts with `=> ` is expected of its cell.
 */
export function fixtures(folder: string) {
  const path = join(import.meta.dirname, 'fixtures', folder);
  return readdirSync(path).flatMap(file =>
    readFileSync(join(path, file), 'utf8')
      .split(/^=== /m)
      .slice(1)
      .map(text => {
        const [title, ...rest] = text.trimEnd().split('\n');
        const cells = rest
          .join('\n')
          .split(/\n---\n/)
          .map(cell => cell.split('\n'));
        const isExpected = (line: string) => line.startsWith('=> ');
        return {
          title: `${file}: ${title}`,
          sources: cells.map(lines =>
            lines.filter(line => !isExpected(line)).join('\n')
          ),
          expected: cells.map(lines =>
            lines.filter(isExpected).map(line => line.slice(3))
          )
        };
      })
  );
}

/** The keys of the cells that a cell needs, at any distance, in order. */
export function needs(graph: Graph, key: string): string[] {
  const found = new Set([key]);
  found.forEach(one =>
    graph
      .dependencies(one)
      .forEach(above => above.orderOnly || found.add(above.key))
  );
  return [...found].slice(1).sort((a, b) => Number(a) - Number(b));
}
