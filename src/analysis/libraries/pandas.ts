/** pandas, and the tables of other libraries that have its methods. */
import {
  type Library,
  READS_URL,
  WRITES_FIRST,
  WRITES_IF_GIVEN,
  WRITES_SECOND
} from './library';

export const pandas: Library = {
  aliases: { pd: 'pandas' },
  effects: [
    [
      `.to_{csv,json,excel,pickle,feather,stata,orc,xml,html,latex,markdown,string}`,
      WRITES_IF_GIVEN
    ],
    [
      '.to_parquet',
      { ...WRITES_IF_GIVEN, tree: [null, 'partition_cols', 'partition_on'] }
    ],
    ['pandas.ExcelWriter', WRITES_FIRST],
    ['.to_hdf', { ...WRITES_IF_GIVEN, enforceable: false }],
    ['pandas.HDFStore', WRITES_FIRST],
    ['pandas.to_pickle', WRITES_SECOND],
    ['.to_sql', { effect: 'write', target: [1, 'con'] }],
    [
      'pandas.read_sql{,_query,_table}',
      { effect: 'network', target: [1, 'con'], when: 'url' }
    ],
    [
      'pandas.read_{csv,table,fwf,json,html,xml,excel,parquet,feather,orc,pickle,stata,sas}',
      READS_URL
    ]
  ],
  results: { handle: 'pandas.{ExcelWriter,HDFStore}()' }
};
