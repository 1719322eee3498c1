// Review through the modules of a project, and the search for them.
import { describe, expect, test } from 'vitest';
import { filesOnServer } from '../../src/core/facts/projectFiles';
import { analyzer, cellsOf } from './analyzer';
import { findings } from './findings';
import { modulesOf, projectFixtures } from './projects';

test.for(projectFixtures('moduleEffects'))(
  '$title',
  ({ files, sources, expected }) => {
    expect(findings(sources, modulesOf(files))).toEqual(expected);
    const typed = Object.entries(files).map(([path, text]) => [
      path,
      `\ufeff${text.replaceAll('\n', '\r\n')}`
    ]);
    expect(findings(sources, modulesOf(Object.fromEntries(typed)))).toEqual(
      expected
    );
  }
);

describe('the modules that a notebook in nbs/ imports', () => {
  async function found(files: Record<string, string>, ...sources: string[]) {
    const asked: string[] = [];
    const get = async (path: string, type: string) => {
      asked.push(path);
      const prefix = path && `${path}/`;
      const below = Object.keys(files).filter(one => one.startsWith(prefix));
      return {
        content:
          type === 'file'
            ? files[path]
            : below.map(one => ({
                name: one.slice(prefix.length).split('/')[0]
              }))
      };
    };
    const modules = await analyzer.findModules!(
      cellsOf(sources),
      filesOnServer(get, 'nbs', '..')
    );
    const names = [...modules].map(
      ([name, { path, isUncertain }]) =>
        `${name} ${path}${isUncertain ? '?' : ''}`
    );
    return { names, modules, asked };
  }

  test.for<[string, Record<string, string>, string[], string[]]>([
    [
      'its folder comes before the root and src',
      {
        'nbs/a.py': 'import b',
        'a.py': '',
        'b.py': 'def f():\n  import c',
        'src/c.py': '',
        'd.py': ''
      },
      ['import a'],
      ['a a.py', 'b ../b.py', 'c ../src/c.py']
    ],
    [
      'packages, with or without __init__.py',
      {
        'p/__init__.py': "from . import a\n__all__ = ['c']",
        'p/a.py': 'from .deep.b import f',
        'p/c.py': '',
        'p/deep/b.py': '',
        'p/unused.py': '',
        'p.py': ''
      },
      ['from p import *'],
      [
        'p ../p/__init__.py',
        'p.a ../p/a.py',
        'p.c ../p/c.py',
        'p.deep.b ../p/deep/b.py'
      ]
    ],
    [
      'a file hides an installed library, but a mere folder does not, and nothing hides the standard library',
      { 'nbs/seaborn.py': '', 'nbs/random.py': '', 'sklearn/svm.py': '' },
      ['import seaborn, random, sklearn.svm'],
      ['seaborn seaborn.py']
    ],
    [
      'folders that it adds to sys.path',
      { 'lib/a.py': '', 'tools/b.py': '', 'nbs/more/c.py': '' },
      [
        "import os, sys\nfrom pathlib import Path\nsys.path.append(os.path.abspath('../lib'))",
        "root = Path.cwd().parent\nsys.path.insert(0, str(root / 'tools'))\nsys.path += ['more']",
        'import a, b, c'
      ],
      ['a ../lib/a.py', 'b ../tools/b.py', 'c more/c.py']
    ],
    [
      'two files of one name',
      { 'nbs/a.py': '', 'lib/a.py': '' },
      ["import sys\nsys.path.insert(0, '../lib')\nimport a"],
      ['a ../lib/a.py?']
    ],
    [
      'an unknown folder in front',
      { 'nbs/a.py': '' },
      ['import sys\nsys.path.insert(0, input())\nimport a'],
      ['a a.py?']
    ],
    [
      'a compiled twin',
      { 'nbs/a.py': '', 'nbs/a.cpython-311-x86_64-linux-gnu.so': '' },
      ['import a'],
      ['a a.py?']
    ],
    [
      'files that cells write',
      {},
      [
        '%%writefile a.py\n',
        'import a, b, c',
        '%%writefile b.py\n',
        '%%writefile -a c.py\n'
      ],
      ['a a.py', 'b b.py?', 'c c.py?']
    ]
  ])('%s', async ([, files, sources, expected]) => {
    expect((await found(files, ...sources)).names).toEqual(expected);
  });

  test('a written module has the text of its cell, whatever is on disk', async () => {
    const { modules } = await found(
      { 'nbs/gen.py': 'x = 1' },
      '%%writefile gen.py\nx = 222',
      'import gen'
    );
    expect(modules.get('gen')!.source.trim()).toBe('x = 222');
  });

  test('with no module there, it lists two folders once, and none for the standard library', async () => {
    const files = { 'nbs/a.csv': '' };
    expect((await found(files, 'import os, json')).asked).toEqual([]);
    expect((await found(files, 'import numpy, pandas, other')).asked).toEqual([
      'nbs',
      ''
    ]);
  });
});
