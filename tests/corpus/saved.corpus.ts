// With every cell of a real notebook saved, a run that restores gives what a fresh one does.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { describe, expect, test } from 'vitest';
import { cacheLineEdit } from '../../src/core/notebook/cacheLine';
import { Sandbox } from '../cli/sandbox';
import { CORPUS, sample } from './sample';

/** Every `nth` cell asks to be saved, so that the others run on restored variables. */
function withLines(text: string, nth: number): string {
  const notebook = JSON.parse(text);
  notebook.cells
    .filter((cell: any) => cell.cell_type === 'code')
    .forEach((cell: any, at: number) => {
      const source = [cell.source].flat().join('');
      const edit = at % nth === 0 && source && cacheLineEdit(source, true);
      if (edit) {
        cell.source =
          source.slice(0, edit.start) + edit.text + source.slice(edit.end);
      }
    });
  return JSON.stringify(notebook);
}

/** The cache line moves the line numbers in a traceback. */
const shown = ({ status, outputs }: any): string =>
  JSON.stringify([status, outputs], (key, value) =>
    key === 'traceback' ? undefined : value
  );

const SLOW_SECONDS = 0.2;

function slowTime(cells: any[]): string {
  const total = (among: any[]) =>
    among
      .map(cell => cell.computedSeconds ?? cell.seconds)
      .filter(seconds => seconds >= SLOW_SECONDS)
      .reduce((sum, seconds) => sum + seconds, 0)
      .toFixed(1);
  return `${total(cells.filter(cell => cell.restored))} of ${total(cells)} slow seconds saved`;
}

describe.for([
  { corpus: 'whirlwind', notebooksSampled: 2 },
  { corpus: 'pytudes', notebooksSampled: 1 },
  { corpus: 'pydata', notebooksSampled: 1 }
])('$corpus', ({ corpus, notebooksSampled }) => {
  const folder = path.join(CORPUS, corpus);
  const names = (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
    .filter(name => name.endsWith('.ipynb'))
    .filter(name =>
      fs.readFileSync(path.join(folder, name), 'utf8').includes('"code"')
    )
    .sort();

  test.for(sample(names, notebooksSampled))('%s', async name => {
    const box = new Sandbox();
    box.env.XDG_CACHE_HOME = box.path('../cache');
    // With the order of sets fixed, more outputs can be compared.
    box.env.PYTHONHASHSEED = '0';
    const text = fs.readFileSync(path.join(folder, name), 'utf8');
    fs.cpSync(folder, box.root, { recursive: true });
    const run = async (nth: number, ...flags: string[]) => {
      box.write(name, withLines(text, nth));
      const { notebooks } = await box.report(
        ...['exec', name, '--no-safe', '--check-only', '--timeout=0', ...flags]
      );
      return notebooks[0].cells;
    };
    const fresh = await run(Infinity, '--refresh');
    const saving = await run(1, '--refresh');
    for (const nth of [1, 2, Infinity]) {
      const flags = nth === Infinity ? ['--save-results'] : [];
      if (flags.length) {
        box.env.XDG_CACHE_HOME = box.path('../cache-of-switch');
        await run(nth, ...flags);
      }
      const cells = await run(nth, ...flags);
      const restored = cells.filter((cell: any) => cell.restored).length;
      console.log(
        `${name}, ${flags[0] ?? `a line in every ${nth}`}: ${restored} of ${cells.length} cells restored, ${slowTime(cells)}`
      );
      expect(restored).toBeGreaterThanOrEqual(flags.length ? 0 : 1);
      cells.forEach((cell: any, at: number) => {
        if (shown(fresh[at]) === shown(saving[at])) {
          expect
            .soft(shown(cell), `cell ${cell.index + 1}`)
            .toBe(shown(fresh[at]));
        }
      });
      expect(cells.map(({ status }: any) => status)).toEqual(
        fresh.map(({ status }: any) => status)
      );
    }
  });
});
