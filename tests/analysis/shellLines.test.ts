// Review counts each program and redirection of a shell line, and the workers of a pool.
import { expect, test } from 'vitest';
import { readLine } from '../../src/analysis/effects/shellLine';
import { analyzer, cellsOf } from './analyzer';
import LINES from './fixtures/shellLines.json';

test.each(LINES)('review reads %j as the guard does', (line, ...rest) => {
  const [programs, ...outputs] = rest;
  expect(readLine(line!)).toEqual(
    programs && { programs: programs.split(' '), outputs }
  );
});

test.each([
  ['!head a && rm b', 'process head, process rm'],
  ['!head {name} > out/b.txt 2> /dev/null', 'process head, write out/b.txt'],
  ['!head a > {name}', 'process head, write null'],
  ['!head a > part_{n}.txt', 'process head, write part_*.txt'],
  ['!echo $(date) > b', 'process !echo $(date) > b'],
  ['!for f in *; do rm $f; done', 'process !for f in *; do rm $f; done'],
  ['!for f in *; do rm $$f; done', 'process !for f in *; do rm $f; done'],
  ['%cat a > b', 'process cat, write b'],
  ['%ldir', 'process ls, process grep'],
  ['%%sx\nhead a\nrm b', 'process head, process rm'],
  ['%cd out\n!ls > b', 'process ls, write out/b'],
  ["os.system('head a | sort > b')", 'process head, process sort, write b'],
  [
    "subprocess.run('ls > b', shell=True, cwd='out')",
    'process ls, write out/b'
  ],
  ["subprocess.run(['echo', '>', 'b'])", 'process echo'],
  ["os.system(f'echo `{x}`')", 'process null'],
  ['joblib.Parallel(n_jobs=2)', 'process python'],
  ['joblib.Parallel(-1)', 'process python'],
  ['joblib.Parallel()', ''],
  ['joblib.Parallel(n_jobs=1)', ''],
  ['joblib.Parallel(n_jobs=None)', ''],
  ["joblib.Parallel(n_jobs=2, prefer='threads')", ''],
  ["joblib.Parallel(2, 'threading')", '']
])('%j needs %s', (source, expected) => {
  const cells = cellsOf(['import joblib, os, subprocess', source]);
  const { findings } = analyzer.facts(cells).cell(cells[1].key);
  expect(
    findings.map(({ effect, pattern }) => `${effect} ${pattern}`).join(', ')
  ).toBe(expected);
});
