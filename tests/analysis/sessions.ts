import fc from 'fast-check';
import type { Cell } from '../../src/core/notebook/notebook';
import {
  branchingCell,
  branchingNotebooks,
  cell,
  notebooks
} from './notebooks';

const place = fc.noBias(fc.nat(999));

/** What a person does between two uses of Run Changed. `at` and `to` are taken modulo the number of cells. */
export interface Action {
  kind: string;
  at: number;
  to: number;
  source: string;
}

/** A notebook, and rounds of actions, each of which ends with Run Changed. */
function sessionsOf(sources: typeof notebooks, source: typeof cell) {
  const kind = fc.noBias(
    fc.constantFrom(...'edit edit+run move insert delete run run'.split(' '))
  );
  const action = fc.record({ kind, at: place, to: place, source });
  return fc.record({
    sources,
    rounds: fc.array(fc.array(action, { minLength: 1, maxLength: 4 }), {
      minLength: 1,
      maxLength: 3
    })
  });
}

export const sessions = sessionsOf(notebooks, cell);
export const branchingSessions = sessionsOf(branchingNotebooks, branchingCell);

let made = 0;

export function codeCell(source: string): Cell {
  return { key: `c${++made}`, id: null, type: 'code', source, metadata: {} };
}

/** Changes `cells` in place, but for the imports in the first. Returns the cell to run by hand, if any. */
export function act(cells: Cell[], action: Action): Cell | undefined {
  const [at, to] = [action.at, action.to].map(
    n => 1 + (n % (cells.length - 1))
  );
  switch (action.kind) {
    case 'edit':
    case 'edit+run':
      cells[at] = { ...cells[at], source: action.source };
      return action.kind === 'edit' ? undefined : cells[at];
    case 'move':
      cells.splice(to, 0, ...cells.splice(at, 1));
      return;
    case 'insert':
      cells.splice(at, 0, codeCell(action.source));
      return;
    case 'delete':
      cells.splice(at, 1);
      return;
    default:
      return cells[at];
  }
}
