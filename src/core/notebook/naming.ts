// Finds a cell by its id or position.
import { InputError } from '../util/errors';
import type { Cell } from './notebook';

const MOST_CANDIDATES = 30;

/** An error that shows what could have been meant. */
export function withCandidates(
  problem: string,
  candidates: readonly string[]
): InputError {
  const lines = candidates.slice(0, MOST_CANDIDATES).map(line => `  ${line}`);
  if (candidates.length > lines.length) {
    lines.push(`  and ${candidates.length - lines.length} more`);
  }
  return new InputError([problem, ...lines].join('\n'));
}

export function firstLine(source: string, width = 60): string {
  const line = /\S.*/.exec(source)?.[0].trimEnd() ?? '';
  return line.length > width ? `${line.slice(0, width - 1)}…` : line;
}

function describe(cell: Cell, index: number): string {
  return [`@${index + 1}`, cell.id, firstLine(cell.source)]
    .filter(Boolean)
    .join('  ');
}

/** The index of the cell with this id or `@N`, if there is one. */
export function lookUpCell(
  cells: readonly Cell[],
  name: string
): number | undefined {
  const wanted = name.trim();
  const position = /^@\s*(\d+)$/.exec(wanted);
  if (position) {
    const index = Number(position[1]) - 1;
    return index in cells ? index : undefined;
  }
  const matches = cells.flatMap((cell, index) =>
    cell.id === wanted ? [index] : []
  );
  if (matches.length > 1) {
    throw withCandidates(
      `Several cells have the id "${wanted}". Name one by its position:`,
      matches.map(index => describe(cells[index], index))
    );
  }
  return matches[0];
}

/** Like `lookUpCell`, but an unknown cell is an error. */
export function findCell(cells: readonly Cell[], name: string): number {
  const index = lookUpCell(cells, name);
  if (index === undefined) {
    throw withCandidates(
      `There is no cell "${name}". Name one by its id or position:`,
      cells.map(describe)
    );
  }
  return index;
}
