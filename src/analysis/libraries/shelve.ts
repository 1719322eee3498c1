/** The module `shelve`, whose files depend on the database that Python was built with. */
import { type Library, WRITES_FIRST } from './library';

export const shelve: Library = {
  effects: [
    ['shelve.open', { ...WRITES_FIRST, sidecars: { '': '.db .dat .dir .bak' } }]
  ],
  dataflow: { standard: 'shelve' }
};
