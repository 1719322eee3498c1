/** A string is a code cell. */
export type CellSpec = string | Record<string, unknown>;

/** Runs until the test calls `Lab.openGate`. */
export const GATE = `import os, time
print('at gate', flush=True)
while not os.path.exists('go'): time.sleep(0.02)`;

export const markdown = (source: string) => ({ cell_type: 'markdown', source });

/** A code cell that was saved with a count of 7 and this printed text. */
export const saved = (source: string, text: string, metadata = {}) => ({
  source,
  metadata,
  execution_count: 7,
  outputs: [{ output_type: 'stream', name: 'stdout', text }]
});

/** The cells get the ids c1, c2 and so on. */
export function notebookOf(cells: CellSpec[], overrides: any = {}) {
  const hasIds = (overrides.nbformat_minor ?? 5) >= 5;
  return {
    nbformat: 4,
    nbformat_minor: 5,
    ...overrides,
    metadata: {
      kernelspec: { name: 'python3', display_name: 'Python 3' },
      ...overrides.metadata
    },
    cells: cells.map((spec, index) => {
      const cell = typeof spec === 'string' ? { source: spec } : spec;
      return {
        ...(hasIds && { id: `c${index + 1}` }),
        ...(!cell.cell_type && {
          cell_type: 'code',
          execution_count: null,
          outputs: []
        }),
        metadata: {},
        ...cell
      };
    })
  };
}
