// Makes the engine's report one about the file: without secrets or the injected cell, and with a text's own lines.
import { dirname, join } from 'node:path';
import { faultOf } from '../../core/run/reasons';
import type { CellReport, NotebookReport } from '../../core/run/report';
import { withWarnings } from '../../core/run/reportBuilder';
import { shown } from '../system/files';
import type { NotebookFile } from './file';

/** Our own words, which programs read. Outputs were hidden as they came. */
const SPARED = ['status', 'kind', 'skipped', 'effect', 'refusal', 'outputs'];

const UNTAGGED = faultOf(
  'no cell is tagged "parameters", so their values were set before the first cell'
);

export function hiddenIn<T>({ secrets }: NotebookFile, value: T): T {
  return secrets?.hideIn(value, SPARED) ?? value;
}

function placeInText(
  file: NotebookFile,
  { index, injected, failure }: CellReport
): Pick<CellReport, 'fileLine' | 'included'> {
  const lines = injected ? undefined : file.text?.lines[index];
  if (!lines?.length) {
    return {};
  }
  const [fileLine, name, line] = lines[(failure?.line ?? 1) - 1] ?? lines[0];
  const path = name && shown(join(dirname(file.path), name));
  return { fileLine, ...(path && { included: { path, line: line! } }) };
}

/** Nobody chose to print these values, so no piece of a secret may show in them. */
function hiddenInVariables(
  { secrets }: NotebookFile,
  { failure }: CellReport
): Pick<CellReport, 'failure'> {
  if (!secrets || !failure?.variables) {
    return {};
  }
  const variables = failure.variables.map(each =>
    each.value ? { ...each, value: secrets.hidePieces(each.value) } : each
  );
  return { failure: { ...failure, variables } };
}

/** Null for the injected cell, unless it went wrong. */
export function reportedCell(
  file: NotebookFile,
  cell: CellReport
): CellReport | null {
  if (cell.injected && (cell.status === 'ok' || cell.status === 'not-run')) {
    return null;
  }
  return hiddenIn(file, {
    ...cell,
    ...placeInText(file, cell),
    ...hiddenInVariables(file, cell)
  });
}

export function reported<T extends NotebookReport>(
  file: NotebookFile,
  report: T
): T {
  const { injection, secrets } = file;
  const hidden = secrets?.hideIn(report, [...SPARED, 'path', 'cells']);
  return withWarnings(
    {
      ...(hidden ?? report),
      ...(injection && { parameters: injection.values }),
      cells: report.cells.flatMap(cell => reportedCell(file, cell) ?? [])
    },
    injection?.isUntagged ? [UNTAGGED] : []
  );
}
