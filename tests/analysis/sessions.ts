import fc from 'fast-check';
import type { Cell } from '../../src/core/notebook/notebook';
import { cell, notebooks } from './notebooks';

const place = fc.noBias(fc.nat(999));

/** What a person does between two uses of Run Changed. `at` and `to` are taken modulo the number of cells. */
const action = fc.record({
  kind: fc.noBias(
    fc.constantFrom('edit', 'edit', 'move', 'insert', 'delete', 'run', 'run')
  ),
  at: place,
  to: place,
  source: cell
});
export type Action = typeof action extends fc.Arbitrary<infer T> ? T : never;

/** A notebook, and rounds of actions, each of which ends with Run Changed. */
export const sessions = fc.record({
  sources: notebooks,
  rounds: fc.array(fc.array(action, { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 3
  })
});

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
      cells[at] = { ...cells[at], source: action.source };
      return;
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
