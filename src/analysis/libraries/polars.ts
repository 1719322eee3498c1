/** Polars. */
import { type Library, READS_URL, WRITES_IF_GIVEN } from './library';

export const polars: Library = {
  aliases: { pl: 'polars' },
  effects: [
    [
      '.write_{csv,json,ndjson,ipc,ipc_stream,avro,excel} .sink_{csv,parquet,ipc,ndjson}',
      WRITES_IF_GIVEN
    ],
    ['.write_parquet', { ...WRITES_IF_GIVEN, tree: [null, 'partition_by'] }],
    ['.write_delta', { ...WRITES_IF_GIVEN, tree: 'always' }],
    ['.write_database', { effect: 'write', target: [1, 'connection'] }],
    [
      'polars.read_database{,_uri}',
      { effect: 'network', target: [1, 'connection', 'uri'], when: 'url' }
    ],
    ['polars.{read,scan}_{csv,parquet,ipc,ndjson,delta}', READS_URL]
  ],
  dataflow: {
    families: { data: 'polars' },
    copies: ['polars', { dimensions: 2 }],
    readOnly: 'clone select filter with_columns collect',
    readOnlyOnData: `group_by sort_by alias cast glimpse n_unique null_count drop_nulls fill_null
      unpivot to_pandas`,
    views: 'lazy'
  }
};
