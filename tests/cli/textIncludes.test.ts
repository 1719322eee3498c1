import { expect, test } from 'vitest';
import { Sandbox, until } from './sandbox';

/** Tildes stand for backticks. */
const text = (...lines: string[]) =>
  `${lines.join('\n')}\n`.replaceAll('~', '`');
const chunk = (...code: string[]) => text('~~~{python}', ...code, '~~~');
const myst = (...code: string[]) => text('~~~{code-cell}', ...code, '~~~');
const lineOf = (source: string, part: string) =>
  source.split('\n').findIndex(line => line.includes(part)) + 1;
const printed = ({ cells }: any) =>
  cells
    .map((cell: any) => cell.stdout)
    .join('')
    .replace(/^(CPU|Wall) .*\n/gm, '');

const QUARTO = text(
  '---\ntitle: All\n---',
  chunk('#| label: timed', '#| timeout: 600', '%%time', 'print("timed")'),
  '1. A step',
  '',
  '   ~~~{python}',
  '   if True:',
  '       print("listed")',
  '   ~~~',
  '',
  '> ~~~{python}\n> print("quoted")\n> ~~~',
  '',
  '~~~~markdown\n~~~{python}\n1 / 0\n~~~\n{{< include _none.qmd >}}\n~~~~',
  '',
  '~~~~{python}\nprint(len("""\n~~~\n"""))\n~~~~',
  'It is ~{python} print("inline")~, and not ~~ ~{python} 1 / 0~ ~~.',
  chunk('{{< include parts/script.py >}}'),
  chunk('#| file: parts/script.py'),
  '{{< include parts/_outer.qmd >}}'
);

const MYST = text(
  '---\nkernelspec:\n  name: python3\n---',
  '- A step',
  '',
  '  ~~~{code-cell}\n  :tags: [raises-exception]\n\n  print("listed"); 1 / 0\n  ~~~',
  '',
  '~~~~{note}\n~~~{code-cell}\nprint("noted")\n~~~\n~~~~',
  ':::{code-cell} python\nprint("colons")\n:::',
  '~~~~md\n~~~{code-cell}\n1 / 0\n~~~\n~~~~',
  '<!--\n~~~{code-cell}\n1 / 0\n~~~\n-->',
  'It is {eval}~print("inline")~.',
  '~~~{include} parts/page.md\n~~~',
  myst(':load: parts/failing.py')
);

const PARTS = {
  'parts/script.py': '\uFEFFprint("script")\r\n',
  'parts/failing.py': 'print("loaded")\nassert 1 == 2\n',
  'parts/page.md': `# Page\n\n${myst(':load: script.py')}`,
  'parts/_outer.qmd': '{{< include "/parts/_inner.qmd" >}}\n',
  'parts/_inner.qmd': `Text\n\n${chunk('print("inner")', 'assert 1 == 2')}`
};

test('nested, included and inline code runs, and a failure names its file', async () => {
  const box = new Sandbox({ ...PARTS, 'a.qmd': QUARTO, 'b.md': MYST });
  const { notebooks, stderr } = await box.report(
    ...'verify --include *.qmd --include b.md'.split(' ')
  );
  expect(notebooks.map(printed), stderr).toEqual([
    'timed\nlisted\nquoted\n5\ninline\nscript\nscript\ninner\n',
    'listed\nnoted\ncolons\ninline\nscript\nloaded\n'
  ]);
  expect(notebooks.map(({ cells }: any) => cells.at(-1))).toMatchObject([
    {
      status: 'error',
      fileLine: lineOf(QUARTO, '_outer'),
      included: { path: 'parts/_inner.qmd', line: 5 }
    },
    { status: 'error', included: { path: 'parts/failing.py', line: 2 } }
  ]);
  expect(stderr).toContain('parts/failing.py, line 2: assert 1 == 2');
});

test('each way to say which cells run is read, and code that cannot run fails', async () => {
  const fails = chunk('1 / 0');
  const planned: Record<string, [string, string[] | RegExp]> = {
    'top.qmd': [
      `---\neval: false\n---\n${fails}${chunk('#| eval: true', '1')}`,
      ['skipped', 'chosen']
    ],
    'off/project.qmd': [fails, ['skipped']],
    'off.Rmd': [
      text('- A', '', '  ~~~{python, eval=FALSE}\n  1\n  ~~~', fails),
      ['skipped', 'chosen']
    ],
    'only.qmd': ['{{< include parts/_inner.qmd >}}', ['chosen']],
    'plain.md': [
      text(
        '---\njupyter:\n  kernelspec:\n    name: python3\n---',
        '~~~python\n1\n~~~',
        '',
        '    ~~~{code-cell}\n    2\n    ~~~'
      ),
      ['chosen']
    ],
    'bare.md': [myst('1'), ['chosen']],
    'space.md': [text('~~~ {code-cell}\n1\n~~~'), ['chosen']],
    'script.py': [
      '# ---\n# jupyter:\n#   kernelspec:\n#     name: python3\n# ---\n\n# %%\n1',
      ['chosen']
    ],
    'missing.qmd': [
      `${fails}\n{{< include _no.qmd >}}`,
      /line 5: there is no file _no.qmd/
    ],
    'missing.md': [myst(':load: no.py'), /there is no file no.py/],
    'loop.qmd': ['{{< include loop.qmd >}}', /loop.qmd includes itself/],
    'child.Rmd': [text('~~~{python, child="a.Rmd"}\n~~~'), /option child/],
    'other.qmd': [
      text(fails, 'Text', '~~~{fortran95}\nend\n~~~'),
      /line 6: a \{fortran95\} cell/
    ]
  };
  const box = new Sandbox({
    ...PARTS,
    'off/_quarto.yml': 'execute:\n  eval: false',
    ...Object.fromEntries(
      Object.entries(planned).map(([name, [it]]) => [name, it])
    )
  });
  const { notebooks, code } = await box.report(
    'verify',
    '--dry-run',
    ...Object.keys(planned)
  );
  expect(code).toBe(1);
  expect(
    Object.fromEntries(
      notebooks.map(({ path, cells, error }: any) => [
        path,
        error ?? cells.map((cell: any) => cell.reason.kind)
      ])
    )
  ).toEqual(
    Object.fromEntries(
      Object.entries(planned).map(([name, [, plan]]) => [
        name,
        Array.isArray(plan) ? plan : expect.stringMatching(plan)
      ])
    )
  );
});

test('loaded code is kept out of a pair, which would write it back', async () => {
  const box = new Sandbox({
    ...PARTS,
    'jupytext.toml': 'formats = "ipynb,md:myst"',
    'a.md': `---\nkernelspec: {name: python3}\n---\n${myst(':load: parts/script.py')}`
  });
  const { code, stdout } = await box.run('exec', 'a.md', '--allow-new');
  expect([code, box.read('a.ipynb')], stdout).toEqual([0, null]);
  expect(stdout).toMatch(/saved only to --dest[^]*script/);
});

test('--watch runs again when an included file changes', async () => {
  const box = new Sandbox({
    'a.qmd': '{{< include _part.qmd >}}',
    '_part.qmd': chunk('print(6 * 7)')
  });
  const { seen } = box.start(['exec', 'a.qmd', '--watch', '--allow-new']);
  await until(() => /^42$[^]*Watching/m.test(seen.stdout));
  box.write('_part.qmd', chunk('print(6 * 8)'));
  await until(() => /^48$/m.test(seen.stdout));
});
