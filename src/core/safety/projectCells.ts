import { approvalHash, type CellApproval } from './approvals';
import { asEffects, type NotebookFacts } from '../facts/facts';
import { hashText } from '../util/hash';
import { asObject, asStrings, type JsonObject } from '../util/json';
import { isRunnable, type Cell } from '../notebook/notebook';
import type { ProjectFile } from './projectFile';

/** `cells` has the effects of each approved source; `cell_details` has what binds them. */
type Section = 'cells' | 'cell_details';

function entriesOf(
  file: ProjectFile,
  section: Section,
  notebook: string
): Map<string, unknown> {
  return new Map(Object.entries(asObject(asObject(file[section])[notebook])));
}

/** Edits one notebook's entries in both sections, and drops whatever that empties. */
function edit(
  file: ProjectFile,
  notebook: string,
  change: (cells: Map<string, unknown>, details: Map<string, unknown>) => void
): ProjectFile {
  const edited: Record<Section, Map<string, unknown>> = {
    cells: entriesOf(file, 'cells', notebook),
    cell_details: entriesOf(file, 'cell_details', notebook)
  };
  change(edited.cells, edited.cell_details);
  const result: JsonObject = { ...file };
  for (const [section, entries] of Object.entries(edited)) {
    const notebooks = { ...asObject(file[section]) };
    if (entries.size) {
      result[section] = {
        ...notebooks,
        [notebook]: Object.fromEntries(entries)
      };
    } else if (Object.hasOwn(notebooks, notebook)) {
      delete notebooks[notebook];
      result[section] = notebooks;
    }
  }
  return result;
}

export function projectCellApprovals(
  file: ProjectFile,
  notebook: string
): Map<string, CellApproval> {
  const details = entriesOf(file, 'cell_details', notebook);
  const approvals = new Map<string, CellApproval>();
  for (const [hash, effects] of entriesOf(file, 'cells', notebook)) {
    if (Array.isArray(effects)) {
      const { functions_hash: bound, targets } = asObject(details.get(hash));
      approvals.set(hash, {
        effects: asEffects(effects),
        targets: asStrings(targets),
        functionsHash: effects.length && typeof bound === 'string' ? bound : ''
      });
    }
  }
  return approvals;
}

/** Stores approvals by source hash; null revokes one. */
export function setProjectCells(
  file: ProjectFile,
  notebook: string,
  approvals: Iterable<readonly [string, CellApproval | null]>
): ProjectFile {
  return edit(file, notebook, (cells, details) => {
    for (const [hash, approval] of approvals) {
      cells.delete(hash);
      details.delete(hash);
      if (approval) {
        cells.set(hash, approval.effects);
      }
      if (approval?.effects.length) {
        details.set(hash, {
          functions_hash: approval.functionsHash,
          ...(approval.targets.length ? { targets: approval.targets } : {})
        });
      }
    }
  });
}

/** Records sources as seen, with no effect granted. One that has an entry keeps it. */
export function recordProjectCells(
  file: ProjectFile,
  notebook: string,
  sources: readonly string[]
): ProjectFile {
  return edit(file, notebook, cells => {
    for (const hash of sources.map(hashText)) {
      cells.set(hash, cells.get(hash) ?? []);
    }
  });
}

/** Prunes sources that are gone, and binds effects typed in by hand to the present functions. */
export function syncProjectCells(
  file: ProjectFile,
  notebook: string,
  notebookCells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  return edit(file, notebook, (cells, details) => {
    if (!cells.size && !details.size) {
      return;
    }
    const keys = new Map(
      notebookCells
        .filter(isRunnable)
        .map(cell => [hashText(cell.source), cell.key])
    );
    for (const hash of new Set([...cells.keys(), ...details.keys()])) {
      const key = keys.get(hash);
      const effects = asEffects(cells.get(hash));
      if (key === undefined) {
        cells.delete(hash);
      }
      if (key === undefined || !effects.length) {
        details.delete(hash);
      } else if (!details.has(hash)) {
        details.set(hash, {
          functions_hash: approvalHash(facts, key, effects)
        });
      }
    }
  });
}

export function boundCells(file: ProjectFile): ProjectFile {
  return Object.keys(asObject(file.cells)).reduce(
    (so, notebook) =>
      edit(so, notebook, (cells, details) => {
        for (const [hash, effects] of cells) {
          if (asStrings(effects).length && !details.has(hash)) {
            cells.delete(hash);
          }
        }
      }),
    file
  );
}
