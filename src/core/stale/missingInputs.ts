// Finds the cells that must run first, when some are chosen whose inputs the kernel lacks or has from an old module.
import {
  changedCells,
  type ChangedPlan,
  type ChangedRequest
} from './changedCells';
import type { InputChange } from './changedInputs';
import { Comparison } from './comparison';
import { hasModuleChanges } from './inputs';

export interface PartialRequest extends ChangedRequest {
  readonly targets: readonly string[];
  /** The kernel has no result of this cell as it is now. */
  lacksResult(key: string): boolean;
}

/** Whether a cell that the targets need has no result, or a variable that they read is gone. */
export async function isInputMissing(
  request: PartialRequest
): Promise<boolean> {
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

/** The change to a module that has outdated a cell which the targets need, if there is one. */
export async function oldModuleBehind(
  request: ChangedRequest & Pick<PartialRequest, 'targets'>
): Promise<InputChange | undefined> {
  if (!hasModuleChanges(request.executionLog.disk)) {
    return undefined;
  }
  const comparison = await Comparison.of(request);
  const { run } = comparison;
  const targets = new Set(
    request.targets.flatMap(key => run.positions.get(key) ?? [])
  );
  const changes = [...run.addWithInputs(new Set(), targets)].flatMap(cell =>
    targets.has(cell) ? [] : (comparison.changedInput(cell) ?? [])
  );
  return changes.find(({ module }) => module !== undefined);
}

/** The plan of Run Changed for the targets, which never mixes old values with new. */
export function planForTargets(
  request: ChangedRequest & Pick<PartialRequest, 'targets'>
): Promise<ChangedPlan> {
  const targets = new Set(request.targets);
  return changedCells({
    ...request,
    isUnfinished: key => targets.has(key) || request.isUnfinished(key)
  });
}
