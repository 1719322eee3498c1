/** The module `pathlib`. */
import { paths, wordSet } from '../util/words';
import { type Library, type Rule } from './library';

export const PATH = 'pathlib.Path()';
export const YIELD_PATHS = new Set(paths(`${PATH}.{glob,rglob,iterdir}()`));

const WRITES_SELF: Rule = { effect: 'write', target: 'self' };

/** The methods that change the file at a path object, beyond those that review knows by name alone. */
export const PATH_WRITERS = wordSet('touch chmod rename');
/** The methods whose result depends on the working folder or the environment. */
export const FEEL_THE_FOLDER = wordSet(
  'resolve absolute expanduser cwd home samefile'
);

export const pathlib: Library = {
  aliases: { Path: 'pathlib.Path' },
  synonyms: {
    'pathlib.Path': 'pathlib.{PosixPath,WindowsPath,PurePath}',
    [PATH]: `pathlib.Path.{home,cwd}() ${PATH}.parent
      ${PATH}.{resolve,absolute,expanduser,joinpath,with_name,with_stem,with_suffix,relative_to}()`
  },
  effects: [
    [`${PATH}.open`, { ...WRITES_SELF, when: 'mode', mode: [0, 'mode'] }],
    [
      `${PATH}.open().{write,writelines,truncate}`,
      { ...WRITES_SELF, when: 'inherited' }
    ],
    [
      `${PATH}.{rename,replace}`,
      {
        effect: 'write',
        target: [0, 'target'],
        when: 'alone',
        tree: 'unless-extension'
      },
      {
        effect: 'delete',
        target: 'self',
        when: 'alone',
        tree: 'unless-extension'
      }
    ],
    [
      `.{write_text,write_bytes,mkdir,symlink_to,hardlink_to} ${PATH}.{touch,chmod}`,
      WRITES_SELF
    ],
    ['.{unlink,rmdir}', { effect: 'delete', target: 'self' }]
  ],
  results: {
    join: PATH,
    home: 'pathlib.Path.home()',
    cwd: 'pathlib.Path.cwd()'
  },
  dataflow: {
    families: { value: 'pathlib' },
    standard: 'pathlib',
    feelEnvironment: 'pathlib'
  }
};
