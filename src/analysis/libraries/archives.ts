/** The standard modules for compressed files and archives. */
import { type Library, OPENS, WRITES_FIRST, WRITES_SECOND } from './library';

const ARCHIVES = '{zipfile.ZipFile,tarfile.open,tarfile.TarFile}()';

export const archives: Library = {
  effects: [
    [
      '{gzip,bz2,lzma,tarfile}.open gzip.GzipFile bz2.BZ2File zipfile.ZipFile tarfile.TarFile',
      OPENS
    ],
    [
      `${ARCHIVES}.extractall`,
      { ...WRITES_FIRST, fallback: '.', tree: 'always' }
    ],
    [`${ARCHIVES}.extract`, { ...WRITES_SECOND, fallback: '.', tree: 'always' }]
  ],
  results: { handle: '{gzip,bz2,lzma}.open()' },
  dataflow: {
    families: { object: 'gzip bz2 lzma' },
    standard: 'gzip bz2 lzma zipfile tarfile zlib'
  }
};
