/** The module `shutil`. */
import {
  FIRST,
  type Library,
  type Slot,
  WRITES_FIRST,
  WRITES_SECOND
} from './library';

const SOURCE: Slot = [0, 'src'];

export const shutil: Library = {
  effects: [
    ['shutil.chown', WRITES_FIRST],
    ['shutil.{copyfile,copymode,copystat}', WRITES_SECOND],
    ['shutil.{copy,copy2}', { ...WRITES_SECOND, into: SOURCE }],
    ['shutil.copytree', { ...WRITES_SECOND, tree: 'always' }],
    [
      'shutil.move',
      { ...WRITES_SECOND, into: SOURCE, tree: 'unless-extension' },
      { effect: 'delete', target: SOURCE, tree: 'unless-extension' }
    ],
    ['shutil.rmtree', { effect: 'delete', target: FIRST, tree: 'always' }],
    [
      'shutil.unpack_archive',
      {
        effect: 'write',
        target: [1, 'extract_dir'],
        fallback: '.',
        tree: 'always'
      }
    ],
    [
      'shutil.make_archive',
      {
        effect: 'write',
        target: [0, 'base_name'],
        suffixBy: [
          [1, 'format'],
          {
            zip: '.zip',
            tar: '.tar',
            gztar: '.tar.gz',
            bztar: '.tar.bz2',
            xztar: '.tar.xz',
            zstdtar: '.tar.zst'
          }
        ]
      }
    ]
  ],
  dataflow: {
    families: { object: 'shutil' },
    standard: 'shutil',
    feelEnvironment: 'shutil'
  }
};
