/** The analyzer for languages other than Python. */
import type { Analyzer, CellFacts } from './facts';
import { NO_ORIGIN, type Flow } from './lineage';
import { NO_MODULES } from './modules';
import { isRunnable } from '../notebook/notebook';

const NOTHING_KNOWN: CellFacts = {
  findings: [],
  hasMagics: false,
  reaches: [],
  onlyFunctions: null,
  onlyFrees: false
};

const READS_ALL: Flow = {
  inputs: new Map(),
  binds: new Map(),
  assumed: [],
  assumedReads: [],
  earlyReads: [],
  loops: [],
  mutates: true,
  varies: false,
  readsServer: false,
  readsFiles: false,
  writesFiles: true,
  needsAll: true,
  stateReads: new Map(),
  ignores: [],
  stateWrites: [],
  settings: [],
  files: [],
  logs: [],
  modules: new Map()
};

/** For a language that we cannot read: each cell depends on the one before. */
export const opaqueAnalyzer: Analyzer = {
  facts: () => ({
    cell: () => NOTHING_KNOWN,
    targetInputs: () => '',
    ownFindings: () => [],
    isCertain: () => false,
    readsOnlyImports: () => false,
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
  },
  tracer: () => async invocations => ({
    flows: invocations.map(() => READS_ALL),
    variables: () => [],
    origin: () => NO_ORIGIN
  }),
  modules: NO_MODULES,
  withModules: () => opaqueAnalyzer
};
