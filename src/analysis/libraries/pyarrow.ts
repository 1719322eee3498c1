/** PyArrow. */
import {
  type Library,
  OPENS,
  READS_URL,
  WRITES_FIRST,
  WRITES_SECOND
} from './library';

const FILES = 'pyarrow.fs.LocalFileSystem()';

export const pyarrow: Library = {
  synonyms: { [FILES]: 'pyarrow.fs.SubTreeFileSystem()' },
  effects: [
    [
      'pyarrow.{parquet.ParquetWriter,csv.CSVWriter,ipc.new_file,ipc.new_stream}',
      WRITES_FIRST
    ],
    [
      'pyarrow.{parquet.write_table,parquet.write_metadata,feather.write_feather,csv.write_csv,orc.write_table}',
      WRITES_SECOND
    ],
    [
      'pyarrow.{parquet.write_to_dataset,dataset.write_dataset}',
      { ...WRITES_SECOND, tree: 'always' }
    ],
    ['pyarrow.{OSFile,memory_map}', OPENS],
    [
      'pyarrow.fs.copy_files',
      { effect: 'write', target: [1, 'destination'], tree: 'unless-extension' }
    ],
    // A file system may count its paths from a folder of its own, so they are no targets.
    [
      `${FILES}.{open_output_stream,open_append_stream,create_dir,copy_file}`,
      { effect: 'write' }
    ],
    [
      `${FILES}.{delete_file,delete_dir,delete_dir_contents}`,
      { effect: 'delete' }
    ],
    [`${FILES}.move`, { effect: 'write' }, { effect: 'delete' }],
    // `FileSystem.from_uri` returns its file system in a pair, so these go by their names.
    ['.{open_output_stream,open_append_stream}', { effect: 'write' }],
    ['pyarrow.parquet.read_table', READS_URL]
  ],
  results: { scratch: 'pyarrow.BufferOutputStream()' },
  dataflow: {
    families: { data: 'pyarrow' },
    copies: ['pyarrow', { dimensions: 32 }]
  }
};
