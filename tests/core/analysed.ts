import { readFileSync } from 'node:fs';
import { createAnalyzer } from '../../src/analysis';
import { mergePolicies } from '../../src/core/safety/policy';
import { Review } from '../../src/core/safety/review';
import { cellsOf } from './notebooks';

export const analyzer = await createAnalyzer({
  runtime: readFileSync('node_modules/web-tree-sitter/web-tree-sitter.wasm'),
  grammar: readFileSync(
    'node_modules/tree-sitter-python/tree-sitter-python.wasm'
  )
});

export const safetyOf = ({ policy = {}, ...rest }: any = {}) => ({
  admission: 'harmless',
  policy: { ...mergePolicies(), ...policy },
  blockMagics: false,
  replay: null,
  approvals: [],
  unguardedOk: false,
  ...rest
});

export function reviewOf(sources, safety = {}, asksLater = false) {
  const cells = cellsOf(...sources);
  const places = { root: '/project', folder: '/project/nbs' };
  return {
    cells,
    review: new Review(
      analyzer.facts(cells),
      safetyOf(safety),
      places,
      cells,
      asksLater
    )
  };
}
