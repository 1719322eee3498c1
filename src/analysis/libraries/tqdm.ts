/** tqdm. */
import type { Library } from './library';

export const tqdm: Library = {
  results: { items: 'tqdm{,.auto,.notebook}.tqdm()' },
  dataflow: { families: { object: 'tqdm' } }
};
