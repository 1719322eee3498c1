/** The module `sqlite3`. */
import type { Library } from './library';

export const sqlite: Library = {
  effects: [
    [
      'sqlite3.connect(){,.cursor()}.{execute,executemany,executescript}',
      { effect: 'write', target: 'self', when: 'change' }
    ]
  ],
  results: { database: 'sqlite3.connect()' },
  dataflow: { standard: 'sqlite3' }
};
