/** The analyzer for languages other than Python. */
import type { Analyzer, CellFacts } from './facts';
import { isRunnable } from '../notebook/notebook';

const NOTHING_KNOWN: CellFacts = {
  findings: [],
  hasMagics: false,
  reaches: [],
  onlyFunctions: null
};

/** For a language that we cannot read: each cell depends on the one before. */
export const opaqueAnalyzer: Analyzer = {
  facts: () => ({
    cell: () => NOTHING_KNOWN,
    targetInputs: () => '',
    functions: new Map(),
    unused: []
  }),
  async graph(cells) {
    const keys = cells.filter(isRunnable).map(cell => cell.key);
    const previous = new Map(keys.slice(1).map((key, at) => [key, keys[at]]));
    return {
      dependencies: key =>
        previous.has(key)
          ? [{ key: previous.get(key)!, name: null, unless: [] }]
          : [],
      overwriters: key => keys.filter(other => other !== key)
    };
  }
};
