import { StoredNotebook } from '../../src/core/notebook/storedNotebook';

export const md = (source, extra = {}) => ({
  cell_type: 'markdown',
  source,
  ...extra
});
export const raw = source => ({ cell_type: 'raw', source });
export const code = (source, metadata = {}, extra = {}) => ({
  cell_type: 'code',
  source,
  metadata,
  ...extra
});

/** A string stands for a code cell. */
export function notebookOf(cells, metadata = {}) {
  return new StoredNotebook('a.ipynb', {
    metadata,
    cells: cells.map(cell => (typeof cell === 'string' ? code(cell) : cell))
  });
}

export const cellsOf = (...cells) => notebookOf(cells).cells();
