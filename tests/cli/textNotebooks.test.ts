import * as fs from 'node:fs';
import * as path from 'node:path';
import { expect, test } from 'vitest';
import { Sandbox, VENV } from './sandbox';

const SCRIPT = `# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Sales
# print(limit)

# %% tags=["parameters"]
limit = 10

# %%
print(limit)

# %%
# %time x = 1
share = 1 / limit
`;

const MYST = `---
kernelspec: {name: python3, display_name: Python 3}
jupytext: {text_representation: {extension: .md, format_name: myst}}
---
# Sales

\`\`\`python
this is only shown
\`\`\`

\`\`\`{code-cell}
:tags: [parameters]

limit = 10
\`\`\`

\`\`\`{code-cell}
print(limit)
share = 1 / limit
\`\`\`
`;

const QUARTO = `---
title: Sales
date: 2026-01-31
jupyter: python3
---${'  '}

\`\`\`{python}
#| tags: [parameters]
limit = 10
\`\`\`

\`\`\`{mermaid}
flowchart LR
\`\`\`

\`\`\` {python}
#| error: true
# !this stays a comment
meant_to_fail
\`\`\`

\`\`\`{python}
share = 1 / limit
\`\`\`
`;

const jupytext = (box: Sandbox, ...args: string[]) =>
  box.start(args, path.join(VENV, 'bin', 'jupytext')).done;

const lineOf = (text: string) =>
  text.split('\n').indexOf('share = 1 / limit') + 1;

test('verify finds the text notebooks that match, and gives their own lines', async () => {
  const box = new Sandbox({
    'a.py': `\uFEFF${SCRIPT.replaceAll('\n', '\r\n')}`,
    'b.md': MYST,
    'deep/c.qmd': QUARTO,
    'deep/unmatched.R': '# %%\nstop()',
    'helper.py': 'raise SystemExit(1)',
    'README.md': '```python\n1 / 0\n```'
  });
  box.env.GITHUB_ACTIONS = 'true';
  const { notebooks, stderr } = await box.report(
    ...'verify --include *.py --include **/*md -p limit 0'.split(' ')
  );
  expect(
    notebooks.map(({ path, cells }: any) => [path, cells.at(-1).fileLine])
  ).toEqual([
    ['a.py', lineOf(SCRIPT)],
    ['b.md', lineOf(MYST)],
    ['deep/c.qmd', lineOf(QUARTO)]
  ]);
  expect(stderr).toContain(`line ${lineOf(QUARTO)}: share = 1 / limit`);
  expect(stderr).toContain(`::error file=b.md,line=${lineOf(MYST)},`);
  expect(await box.run('exec', 'helper.py')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no cell that starts with # %%')
  });
});

test.each([
  ['a.py', SCRIPT.replace('# %time ', '# %pwd\n')],
  ['a.md', MYST]
])('%s is saved as jupytext itself runs it', async (name, text) => {
  const box = new Sandbox({ [name]: text });
  const [theirs, ours] = await Promise.all([
    jupytext(box, '--execute', '--to=ipynb', '-o', 'theirs.ipynb', name),
    box.run('exec', name, '--allow-new', '--dest', 'ours.ipynb')
  ]);
  expect([theirs.code, ours.code], theirs.stderr + ours.stderr).toEqual([0, 0]);
  const cells = (file: string) =>
    box.json(file).cells.map(({ metadata, ...cell }: any) => ({
      ...cell,
      id: undefined,
      tags: metadata.tags
    }));
  expect(cells('ours.ipynb')).toEqual(cells('theirs.ipynb'));
  expect(box.read(name)).toBe(text);
});

test('a pair runs once, and only its .ipynb is written', async () => {
  const text = '# %%\nprint(1)\n\n# %%\nprint(2)\n';
  const box = new Sandbox({
    'jupytext.toml': '[formats]\n"nbs/" = "ipynb"\n"src/" = "py:percent"',
    'src/a.py': text
  });
  const exec = (...flags: string[]) =>
    box.run('exec', 'src/a.py', '--allow-new', ...flags);
  expect((await exec()).stdout).toContain('Saved nbs/a.ipynb');
  expect((await exec()).stdout).toContain('nbs/a.ipynb is unchanged');
  const listed = await box.run('verify', '--include', '*.py', '--list-only');
  expect(listed.stdout).toBe('src/a.py\n');

  const edited = text.replace('1', '3');
  box.write('src/a.py', edited);
  await exec('--first', '1');
  expect(box.outputs('nbs/a.ipynb').map(([out]: any) => out.text)).toEqual([
    ['3\n'],
    ['2\n']
  ]);

  box.write('nbs/a.ipynb', box.read('nbs/a.ipynb')!.replace('(2)', '(4)'));
  fs.utimesSync(box.path('src/a.py'), 0, 0);
  expect((await exec()).stderr).toContain('jupytext --sync');
  expect((await exec('--dest', 'src/a.py')).code).toBe(2);
  expect(box.read('src/a.py')).toBe(edited);
  expect(box.read('nbs/a.ipynb')).toContain('(4)');
});

test('without jupytext, the message says how to get it', async () => {
  const box = new Sandbox({
    'a.py': SCRIPT,
    '../site/sitecustomize.py': `import sys
class Without:
    def find_spec(self, name, *_):
        if name == "jupytext":
            raise ModuleNotFoundError(f"No module named {name!r}")
sys.meta_path.insert(0, Without())`
  });
  box.env.PYTHONPATH = box.path('../site');
  expect(await box.run('verify', 'a.py')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('-m pip install jupytext')
  });
});
