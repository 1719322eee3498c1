// Finds the cells that must run first, when some are chosen whose inputs the kernel lacks.
import { changedCells, type ChangedRequest } from './changedCells';
import { Comparison } from './comparison';

export interface PartialRequest extends ChangedRequest {
  readonly targets: readonly string[];
  /** The kernel has no result of this cell as it is now. */
  lacksResult(key: string): boolean;
}

/** Whether a cell that the targets need has no result, or a variable that they read is gone. */
async function isInputMissing(request: PartialRequest): Promise<boolean> {
  const comparison = await Comparison.of(request);
  const { run } = comparison;
  const targets = new Set(
    request.targets.flatMap(key => run.positions.get(key) ?? [])
  );
  const lacksResult = (cell: number): boolean =>
    !targets.has(cell) && request.lacksResult(run.cells[cell].key);
  if ([...run.addWithInputs(new Set(), targets)].some(lacksResult)) {
    return true;
  }
  const { lineage: kernel } = comparison.now();
  const isBoundBefore = (cell: number): boolean =>
    !targets.has(cell) && comparison.latest[cell]?.ending === 'ok';
  return [...targets].some(cell =>
    [...run.flows[cell].inputs].some(
      ([name, { binders }]) =>
        binders.length > 0 &&
        binders.every(isBoundBefore) &&
        kernel.origin(name).binding === 'none'
    )
  );
}

/**
 * None while the kernel has every input, whatever has changed it since. Otherwise
 * the plan of Run Changed for the targets, which never mixes old values with new.
 */
export async function cellsForMissingInputs(
  request: PartialRequest
): Promise<string[]> {
  if (!(await isInputMissing(request))) {
    return [];
  }
  const targets = new Set(request.targets);
  const { cells } = await changedCells({
    ...request,
    isUnfinished: key => targets.has(key) || request.isUnfinished(key)
  });
  return cells.map(({ key }) => key).filter(key => !targets.has(key));
}
