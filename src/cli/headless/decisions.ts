// Turns `--approve`, `--approve-all` and `--revoke` into one change of the project file.
import type { FunctionFacts } from '../../core/facts/facts';
import { lookUpCell, withCandidates } from '../../core/notebook/naming';
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import { cellApproval } from '../../core/safety/approvals';
import { setProjectCells } from '../../core/safety/projectCells';
import { setProjectFunctions } from '../../core/safety/projectFunctions';
import { awaitsApproval, type Review } from '../../core/safety/review';
import { distinctRights, type GrantedRight } from '../../core/safety/rights';
import { InputError } from '../../core/util/errors';
import { hashCode, storedHashes } from '../../core/notebook/cacheLine';
import type { Decision } from '../flags/flags';
import type { NotebookReview } from './notebookReview';
import type { ProjectChange } from './project';

export interface DecisionFlags {
  readonly approve?: readonly Decision[];
  readonly approveAll?: boolean;
  readonly revoke?: readonly string[];
}

type Code = Cell | FunctionFacts;

/** `rights` are those of a `Decision`, or null to revoke. */
interface Wish<T extends Code> {
  readonly code: T;
  readonly rights: Decision['rights'] | null;
}

const isFunction = (code: Code): code is FunctionFacts => 'findings' in code;

function lookUp({ cells, facts }: NotebookReview, name: string): Code {
  const index = lookUpCell(cells, name);
  const definition = facts.functions.get(name.trim());
  if (index !== undefined && definition) {
    throw new InputError(
      `"${name}" names both a function and a cell. Name the cell as @${index + 1}, or the function as "${name}()".`
    );
  }
  if (index !== undefined && !isRunnable(cells[index])) {
    throw new InputError(`Cell ${index + 1} has no code.`);
  }
  const found =
    cells[index ?? -1] ?? facts.functions.get(name.trim().replace(/\(\)$/, ''));
  if (!found) {
    throw withCandidates(
      `There is no cell or function "${name}". Name a cell by its id or as @N, or a function:`,
      [...facts.functions.keys()]
    );
  }
  return found;
}

/** The rights that the code has after a wish, given those that it has before. */
function granted(
  review: Review,
  { code, rights }: Wish<Code>,
  before: readonly GrantedRight[]
): GrantedRight[] | null {
  if (rights === null) {
    return null;
  }
  if (!rights) {
    const found = isFunction(code)
      ? review.wantedByFunction(code)
      : review.wanted(code);
    return distinctRights([...before, ...found]);
  }
  const named = rights.filter(({ target }) => target !== null);
  const effects = rights.flatMap(({ effect, target }) =>
    target === null ? effect : []
  );
  // A list of effects says all that is granted. A target is added to it.
  return distinctRights([
    ...(named.length ? before : []),
    ...named,
    ...review.rightsOfEffects(code, effects)
  ]);
}

function decideFunctions(
  review: Review,
  wishes: readonly Wish<FunctionFacts>[]
): Map<FunctionFacts, GrantedRight[] | null> {
  const decided = new Map<FunctionFacts, GrantedRight[] | null>();
  for (const wish of wishes) {
    const before =
      decided.get(wish.code) ??
      review.functionApproval(wish.code, 'project', []).rights;
    decided.set(wish.code, granted(review, wish, before));
  }
  return decided;
}

/** By the hash of the source, which twin cells share. */
function decideCells(
  review: Review,
  wishes: readonly Wish<Cell>[],
  approvesAll: boolean
): Map<string, { cell: Cell; rights: GrantedRight[] | null }> {
  const decided = new Map<
    string,
    { cell: Cell; rights: GrantedRight[] | null }
  >();
  const before = (cell: Cell): readonly GrantedRight[] =>
    decided.get(hashCode(cell.source))?.rights ??
    review.approval(cell, 'project', []).rights;
  for (const cell of approvesAll ? review.cells.filter(isRunnable) : []) {
    const reviewed = review.cell(cell);
    if (awaitsApproval(reviewed)) {
      // Any file, host or program is granted only to a cell that is named.
      const known = review.wanted(cell).filter(({ target }) => target !== null);
      decided.set(reviewed.hash, { cell, rights: [...before(cell), ...known] });
    }
  }
  for (const wish of wishes) {
    const { code: cell } = wish;
    decided.set(hashCode(cell.source), {
      cell,
      rights: granted(review, wish, before(cell))
    });
  }
  return decided;
}

/** `key` is the notebook's name in the file. Throws for an unknown name at once, before anything is changed. */
export function changeFor(
  notebook: NotebookReview,
  key: string,
  { approve = [], revoke = [], approveAll = false }: DecisionFlags
): ProjectChange {
  const wishes = [
    ...approve.map(({ name, rights }) => ({
      code: lookUp(notebook, name),
      rights
    })),
    ...revoke.map(name => ({ code: lookUp(notebook, name), rights: null }))
  ];
  const ofFunctions = wishes.filter(
    (wish): wish is typeof wish & Wish<FunctionFacts> => isFunction(wish.code)
  );
  const ofCells = wishes.filter(
    (wish): wish is typeof wish & Wish<Cell> => !isFunction(wish.code)
  );
  return stored => {
    const synced = notebook.synced(stored);
    // A cell needs no right of its own for what an approved function does.
    const file = setProjectFunctions(
      synced,
      key,
      decideFunctions(notebook.review(synced), ofFunctions)
    );
    const cells = decideCells(notebook.review(file), ofCells, approveAll);
    return setProjectCells(
      file,
      key,
      [...cells].flatMap(([hash, { cell, rights }]) => [
        ...storedHashes(cell.source).map(each => [each, null] as const),
        [
          hash,
          rights && cellApproval(notebook.facts, cell.key, rights)
        ] as const
      ])
    );
  };
}
