/** DuckDB. */
import type { Library } from './library';

const CONNECTION = 'duckdb.connect(){,.cursor()}';

export const duckdb: Library = {
  effects: [
    [
      `${CONNECTION}.{execute,executemany,sql}`,
      { effect: 'write', target: 'self', when: 'change' },
      {
        effect: 'write',
        sql: /\b(?:profil(?:e|ing)_output|log_query_path)\s*(?:=|to)\s*'([^']+)'/gi
      },
      {
        effect: 'write',
        sql: /(?:^\s*copy\s+\S+\s|\))\s*to\s+'([^']+)'/gi,
        tree: 'unless-extension'
      },
      {
        effect: 'write',
        sql: /\bexport\s+database\s+'([^']+)'/gi,
        tree: 'always'
      }
    ],
    [
      `${CONNECTION}.sql().{create,create_view,to_table,to_view,insert_into}`,
      { effect: 'write', target: 'self' }
    ]
  ],
  results: { database: 'duckdb.connect()' },
  dataflow: { evaluateText: 'sql execute' }
};
