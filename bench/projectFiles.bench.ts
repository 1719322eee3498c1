import { expect, test, type Browser } from '@playwright/test';
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import type { Lab } from '../ui-tests/support/lab';
import { milliseconds, printRatio, rounds, ROUNDS } from './figures';
import {
  openLab,
  serveLab,
  settle,
  timed,
  typeIn,
  type LabServer
} from './labs';

const MODULES = 200;
const FUNCTIONS = 20;
const CHUNKS = 32;
const PRESSES = 20;

const moduleOf = (factor: number) =>
  Array.from(
    { length: FUNCTIONS },
    (_, n) => `def f${n}(x):\n    return x * ${n ? n : factor}\n`
  ).join('\n');

const CELLS = [
  Array.from({ length: MODULES }, (_, n) => `import m${n}`).join('\n'),
  "with open('large.bin', 'rb') as file:\n    head = file.read(16)",
  'print(m0.f0(len(head)))',
  'value = 1',
  ...Array.from({ length: 26 }, (_, n) => `print(m${n + 1}.f1(${n}))`)
];

async function openProject(browser: Browser, server: LabServer) {
  const lab = await openLab(browser, server);
  for (let n = 0; n < MODULES; n++) {
    lab.write(`m${n}.py`, moduleOf(1));
  }
  const chunk = randomBytes(64 << 20);
  for (let n = 0; n < CHUNKS; n++) {
    appendFileSync(lab.file('large.bin'), chunk);
  }
  await lab.open(CELLS);
  await settle(lab);
  return lab;
}

async function runOne(lab: Lab, index: number) {
  await lab.inPanel(
    ({ content }, at) => void (content.activeCellIndex = at),
    index
  );
  await lab.command('notebook:run-cell');
}

test('a notebook with 200 modules and a 2 GB file', async ({ browser }) => {
  const servers = [await serveLab(true), await serveLab(false)];
  try {
    const ours = await openProject(browser, servers[0]);
    const stock = await openProject(browser, servers[1]);
    const first = [];
    for (const lab of [stock, ours]) {
      first.unshift(
        await timed(lab, () => lab.command('notebook:run-all-cells'))
      );
    }
    printRatio(
      'the first stock Run All, against stock',
      [first[0]],
      [first[1]]
    );

    const press = (lab: Lab) => async () => {
      const times = [];
      for (let n = 0; n < PRESSES; n++) {
        times.push(await timed(lab, () => runOne(lab, 4 + n)));
      }
      return times;
    };
    const presses = await rounds({ ours: press(ours), stock: press(stock) });
    printRatio(
      'Shift+Enter, against stock',
      presses.ours.flat(),
      presses.stock.flat()
    );

    const type = (lab: Lab) => async () => {
      await lab.edit(3, 'value = 1');
      return typeIn(lab, 3);
    };
    const keys = await rounds(
      { ours: type(ours), stock: type(stock) },
      2 * ROUNDS
    );
    printRatio('a key, against stock', keys.ours.flat(), keys.stock.flat());

    const marks = [];
    for (let edit = 1; edit <= 2 * ROUNDS; edit++) {
      const began = performance.now();
      ours.write('m0.py', moduleOf(1 + (edit % 2)));
      await expect
        .poll(() => ours.cell(2).locator('.nbwarden-Stale').count(), {
          intervals: [20]
        })
        .toBe(edit % 2);
      marks.push(performance.now() - began);
    }
    console.log(`the mark after an edit of a module: ${milliseconds(marks)}`);
  } finally {
    await Promise.all(servers.map(server => server.stop()));
  }
});
