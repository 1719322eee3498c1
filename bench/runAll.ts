// Times Run All from inside the page: until its command resolves, and to the last frame.
import { expect } from '@playwright/test';
import type { Lab } from '../ui-tests/support/lab';
import { printRatio } from './figures';
import { settle } from './labs';

declare const jupyterapp: any;

export interface RunTimes {
  readonly resolved: number;
  /** The frame that shows the last change to any output or prompt. */
  readonly lastFrame: number;
}

/** Runs a notebook that has just been opened, on a kernel that has just started. */
export async function timeRunAll(
  lab: Lab,
  cells: string[],
  command: string
): Promise<RunTimes> {
  await lab.open(cells);
  await settle(lab);
  const times = await lab.page.evaluate(async command => {
    const { model } = jupyterapp.shell.currentWidget;
    const frame = (): Promise<number> =>
      new Promise(done =>
        requestAnimationFrame(() => setTimeout(() => done(performance.now())))
      );
    const isComplete = (): boolean =>
      [...model.cells].every(
        cell => cell.executionCount && cell.outputs.length
      );
    const began = performance.now();
    await jupyterapp.commands.execute(command);
    const resolved = performance.now() - began;
    while (!isComplete()) {
      await frame();
    }
    return { resolved, lastFrame: (await frame()) - began };
  }, command);
  const outputs = (await lab.cells()).flatMap(cell => cell.outputs);
  expect(outputs.filter(output => output.ename)).toEqual([]);
  await lab.reset();
  return times;
}

export function printRunRatios(
  name: string,
  ours: readonly RunTimes[],
  peer: readonly RunTimes[]
): void {
  const ends = {
    resolved: 'until it resolves',
    lastFrame: 'to the last frame'
  };
  for (const end of ['resolved', 'lastFrame'] as const) {
    printRatio(
      `${name}, ${ends[end]}`,
      ours.map(times => times[end]),
      peer.map(times => times[end])
    );
  }
}
