// Explains a missing package where nbwarden is installed as a tool, apart from the user's packages.
import * as fs from 'node:fs';
import * as path from 'node:path';
import type { NotebookReport } from '../../core/run/report';
import { ownPython } from '../kernels/relay';

/** `uv tool install` and pipx leave a receipt, and `uvx` runs from uv's cache. */
function isToolEnvironment(folder: string): boolean {
  return (
    ['uv-receipt.toml', 'pipx_metadata.json'].some(receipt =>
      fs.existsSync(path.join(folder, receipt))
    ) || /^archive-v\d+$/.test(path.basename(path.dirname(folder)))
  );
}

/** '' unless a notebook missed a package in such an environment. */
export function toolEnvironmentHint(
  reports: readonly (NotebookReport & { kernel?: string })[]
): string {
  const python = ownPython();
  const missedPackage = reports.some(
    ({ kernel, cells }) =>
      kernel === python &&
      cells.some(
        ({ status, reason }) =>
          status === 'error' &&
          reason?.kind === 'raised' &&
          reason.name === 'ModuleNotFoundError'
      )
  );
  return missedPackage && isToolEnvironment(path.join(python, '..', '..'))
    ? "The notebook ran in nbwarden's own environment, which does not have your packages. Name yours with --python PATH. It needs ipykernel."
    : '';
}
