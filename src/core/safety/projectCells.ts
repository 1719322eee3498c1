// The project file's approvals of cells.
import {
  approvalHash,
  cellNeeds,
  hasSameFunctions,
  missingModulesHash,
  type CellApproval
} from './approvals';
import { asEffects, type NotebookFacts } from '../facts/facts';
import { storedHashes } from '../notebook/cacheLine';
import { asObject, asStrings, type JsonObject } from '../util/json';
import { isRunnable, type Cell } from '../notebook/notebook';
import { withTargets } from './migration';
import type { ProjectFile } from './projectFile';
import { asRights } from './rights';

/** `cells` has the effects of each approved source; `cell_details` has their targets, and what binds them. */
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

function approvalIn(effects: unknown, details: unknown): CellApproval {
  const {
    functions_hash: bound,
    modules_hash: modulesHash,
    rights,
    targets
  } = asObject(details);
  const named = asEffects(effects);
  return {
    effects: named,
    rights: asRights(rights).filter(({ effect }) => named.includes(effect)),
    targets: asStrings(targets),
    functionsHash: named.length && typeof bound === 'string' ? bound : '',
    ...(typeof modulesHash === 'string' && { modulesHash })
  };
}

export function projectCellApprovals(
  file: ProjectFile,
  notebook: string
): Map<string, CellApproval> {
  const details = entriesOf(file, 'cell_details', notebook);
  const approvals = new Map<string, CellApproval>();
  for (const [hash, effects] of entriesOf(file, 'cells', notebook)) {
    if (Array.isArray(effects)) {
      approvals.set(hash, approvalIn(effects, details.get(hash)));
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
          ...(approval.modulesHash && { modules_hash: approval.modulesHash }),
          rights: approval.rights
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
    for (const hashes of sources.map(storedHashes)) {
      if (!hashes.some(hash => cells.has(hash))) {
        cells.set(hashes[0], []);
      }
    }
  });
}

const keysByHash = (cells: readonly Cell[]): Map<string, string> =>
  new Map(
    cells
      .filter(isRunnable)
      .flatMap(({ key, source }) =>
        storedHashes(source).map(hash => [hash, key] as const)
      )
  );

/** Binds effects that name no target, such as those typed in by hand, to the present functions and targets. */
export function bindProjectCells(
  file: ProjectFile,
  notebook: string,
  notebookCells: readonly Cell[],
  facts: NotebookFacts
): ProjectFile {
  return edit(file, notebook, (cells, details) => {
    for (const [hash, key] of cells.size ? keysByHash(notebookCells) : []) {
      const effects = asEffects(cells.get(hash));
      const stored = details.get(hash) ?? {
        functions_hash: approvalHash(facts, key, effects)
      };
      const approval = approvalIn(effects, stored);
      const { rights } = withTargets(approval, cellNeeds(facts, key));
      const modulesHash = missingModulesHash(approval, facts, key);
      if (effects.length) {
        details.set(hash, {
          ...asObject(stored),
          ...(rights !== approval.rights &&
            hasSameFunctions(approval, facts, key) && { rights }),
          ...(modulesHash && { modules_hash: modulesHash })
        });
      }
    }
  });
}

/** Drops the entries of sources that are gone. */
export function pruneProjectCells(
  file: ProjectFile,
  notebook: string,
  notebookCells: readonly Cell[]
): ProjectFile {
  return edit(file, notebook, (cells, details) => {
    const hashes = new Set([...cells.keys(), ...details.keys()]);
    const present = keysByHash(hashes.size ? notebookCells : []);
    for (const hash of hashes) {
      if (!present.has(hash)) {
        cells.delete(hash);
      }
      if (!asEffects(cells.get(hash)).length) {
        details.delete(hash);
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
