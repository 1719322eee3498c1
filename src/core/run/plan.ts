// Which cells a choice comes to, and why each of them.
import { findChapter } from '../notebook/chapters';
import { InputError } from '../util/errors';
import type { Analyzer, Dependency, Graph } from '../facts/facts';
import type { Choice } from './host';
import { numberedCells, withInjected } from '../notebook/injected';
import { skipMark } from '../notebook/marks';
import type { RunState } from './runState';
import { cellsToResume } from './resume';
import { findCell } from '../notebook/naming';
import { taggedCells } from '../notebook/tags';
import { isRunnable, type Cell } from '../notebook/notebook';

function chosenCells(
  cells: readonly Cell[],
  choice: Choice,
  runState?: RunState
): { cells: readonly Cell[]; where: string } {
  switch (choice.kind) {
    case 'all':
      return { cells, where: 'in the notebook' };
    case 'to-cell': {
      const end = findCell(cells, choice.cell) + 1;
      return { cells: cells.slice(0, end), where: `up to cell ${end}` };
    }
    case 'first':
      if (!Number.isInteger(choice.count) || choice.count < 1) {
        throw new InputError(
          `The number of cells must be a whole number from 1 up, not ${choice.count}.`
        );
      }
      return {
        cells: cells.slice(0, choice.count),
        where: `among the first ${choice.count}`
      };
    case 'through-chapter': {
      const { end, title } = findChapter(cells, choice.chapter);
      return {
        cells: cells.slice(0, end),
        where: `up to the end of "${title}"`
      };
    }
    case 'chapter': {
      const { start, end, title } = findChapter(cells, choice.chapter);
      return { cells: cells.slice(start, end), where: `in "${title}"` };
    }
    case 'tag':
      return { cells: taggedCells(cells, choice.tags), where: 'with that tag' };
    case 'needed':
    case 'cell': {
      const index = findCell(cells, choice.cell);
      return { cells: [cells[index]], where: `at cell ${index + 1}` };
    }
    case 'changed':
      // Analysis will say which of these must run.
      return chosenCells(
        cells,
        choice.cell === undefined
          ? { kind: 'all' }
          : { kind: 'cell', cell: choice.cell }
      );
    case 'cells': {
      const named = new Set(choice.cells.map(name => findCell(cells, name)));
      return {
        cells: cells.filter((_, index) => named.has(index)),
        where: 'among those named'
      };
    }
    case 'resume':
      return {
        cells: runState ? cellsToResume(cells, runState) : [],
        where: 'left to resume'
      };
  }
}

/**
 * The code cells that a choice names, in the order of their turns, without
 * the cells that they need. Throws `InputError` for a choice that cannot be met.
 */
export function plan(
  cells: readonly Cell[],
  choice: Choice,
  runState?: RunState
): Cell[] {
  const numbered = numberedCells(cells);
  const chosen = chosenCells(numbered, choice, runState);
  const runnable = chosen.cells.filter(isRunnable);
  const whole =
    choice.kind === 'all' ||
    (choice.kind === 'changed' && choice.cell === undefined) ||
    (choice.kind === 'first' && choice.count >= numbered.length);
  if (!runnable.length && !whole) {
    throw new InputError(`There is no code cell ${chosen.where}.`);
  }
  return withInjected(cells, runnable);
}

export function wantsNeeded(choice: Choice): boolean {
  return (
    choice.kind === 'needed' ||
    ('withNeeded' in choice && choice.withNeeded === true)
  );
}

/** The graph of a full run, in which a cell that its author skips defines nothing. */
export function graphOfRun(
  analyzer: Analyzer,
  cells: readonly Cell[],
  skipTags: readonly string[]
): Promise<Graph> {
  return analyzer.graph(
    cells.filter(cell => isRunnable(cell) && !skipMark(cell, skipTags))
  );
}

/** The dependencies that must run for a cell to give its result. */
function inputsOf(graph: Graph, key: string): Dependency[] {
  return graph.dependencies(key).filter(({ orderOnly }) => !orderOnly);
}

/** These cells and all that they depend on, in notebook order. */
export function withNeeded(
  cells: readonly Cell[],
  graph: Graph,
  keys: Iterable<string>
): Cell[] {
  const needed = new Set(keys);
  // A set's iterator also visits what is added on the way.
  for (const key of needed) {
    inputsOf(graph, key).forEach(dependency => needed.add(dependency.key));
  }
  return cells.filter(cell => needed.has(cell.key));
}

export interface Need {
  /** The cell that needs another. */
  readonly by: string;
  /** What it takes from that one; null if analysis cannot know. */
  readonly name: string | null;
}

/** For each of these cells, which of the others need it, and for what. */
export function needsAmong(
  cells: readonly Cell[],
  graph: Graph
): Map<string, Need[]> {
  const needs = new Map(cells.map(cell => [cell.key, [] as Need[]]));
  for (const { key: by } of cells) {
    inputsOf(graph, by).forEach(({ key, name }) =>
      needs.get(key)?.push({ by, name })
    );
  }
  return needs;
}
