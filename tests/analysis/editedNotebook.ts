import { expect } from 'vitest';
import type { Cell } from '../../src/core/notebook/notebook';
import { changedCells } from '../../src/core/stale/changedCells';
import { ExecutionLog } from '../../src/core/stale/executionLog';
import { staleCells } from '../../src/core/stale/staleCells';
import { analyzer } from './analyzer';
import { outputsOf } from './isolated';
import { modulesOf, writing } from './projects';
import { codeCell } from './sessions';

/** A notebook that is run and edited in plain Python, with its log. */
export class EditedNotebook {
  readonly cells: Cell[];
  private readonly executionLog = new ExecutionLog();
  private readonly ran: Cell[] = [];

  constructor(
    sources: string[],
    private readonly files: Record<string, string> = {}
  ) {
    this.cells = sources.map(codeCell);
  }

  /** What each cell showed last. */
  async run(cells: Cell[]): Promise<string[]> {
    this.ran.push(...cells);
    const outputs = await this.outputsOf(this.ran);
    cells.forEach(({ key, source }, at) => {
      const hasFailed = outputs.at(at - cells.length)!.includes('raised');
      this.executionLog.add({
        key,
        source,
        ending: hasFailed ? 'error' : 'ok'
      });
    });
    return this.cells.map(
      ({ key }) => outputs[this.ran.findLastIndex(one => one.key === key)]
    );
  }

  /** The numbers of the cells that ran, or null if one failed or was held. */
  async runChanged(): Promise<number[] | null> {
    const { cells, executionLog } = this;
    const subject = {
      cells,
      metadata: {},
      skipTags: [],
      analyzer: analyzer.withModules(modulesOf(this.files)),
      executionLog
    };
    const plan = await changedCells({ ...subject, isUnfinished: () => false });
    const chosen = cells.filter(({ key }) =>
      plan.cells.some(one => one.key === key)
    );
    const shown = await this.run(chosen);
    if (plan.undefinedNames.size || shown.join().includes('raised')) {
      return null;
    }
    const story = this.ran
      .map(({ key, source }) => `${key}: ${source}`)
      .join('\n');
    expect(shown, story).toEqual(await this.outputsOf(cells));
    expect(await staleCells(subject), story).toEqual([]);
    return chosen.map(cell => cells.indexOf(cell) + 1);
  }

  private async outputsOf(cells: Cell[]): Promise<string[]> {
    const sources = cells.map(({ source }) => source);
    return (await outputsOf([writing(this.files), ...sources])).slice(1);
  }

  edit(number: number, source: string): void {
    this.cells[number - 1] = { ...this.cells[number - 1], source };
  }
}
