// A notebook, as the engine sees it.
import { asObject, type JsonObject } from '../util/json';

export type CellType = 'code' | 'markdown' | 'raw';

/** One cell as it is at one moment. */
export interface Cell {
  /** Unique in its notebook, and stable while that stays open. */
  readonly key: string;
  /** The id in the file, which may be missing or shared with another cell. */
  readonly id: string | null;
  readonly type: CellType;
  readonly source: string;
  /** Anything may be in here, nonsense too. */
  readonly metadata: JsonObject;
  /** It holds only the values of a run's parameters, so it has no number and needs no approval. */
  readonly injected?: true;
}

/** An output in the notebook format. */
export interface Output {
  output_type: string;
  [field: string]: unknown;
}

/** What a cell showed before a run sent it. */
export interface SavedOutline {
  /** The names of its errors. */
  readonly errors: readonly string[];
  /** Whether it has any output that is no error. */
  readonly hasOutput: boolean;
}

export function outlineOf(
  outputs: readonly { output_type?: unknown; ename?: unknown }[]
): SavedOutline {
  const errors = outputs.filter(output => output.output_type === 'error');
  return {
    errors: errors.map(error => String(error.ename)),
    hasOutput: outputs.length > errors.length
  };
}

/** What the engine needs from a notebook, which may be edited during a run. */
export interface Notebook {
  /** The path to show in reports. */
  readonly path: string;
  /** Changes when a source, a cell's type or the list of cells does. */
  readonly revision: number;
  /** The cells whose type is from a later notebook format. */
  readonly unknownCells?: readonly { index: number; type: string }[];
  metadata(): JsonObject;
  cells(): readonly Cell[];
  /** In constant time; undefined once the cell is deleted. */
  cell(key: string): Cell | undefined;
  /** Sets one top-level key; undefined removes it. */
  setCellMetadata(key: string, name: string, value: unknown): void;
  savedOutline(key: string): SavedOutline;
  outputs(key: string): Output[];
  appendOutput(key: string, output: Output): void;
}

export function isRunnable(cell: Cell): boolean {
  return cell.type === 'code' && cell.source.trim() !== '';
}

/** Sets keys in one section of a cell's metadata. Undefined removes a key, and an emptied section goes too. */
export function patchMetadata(
  notebook: Notebook,
  key: string,
  section: string,
  changes: JsonObject
): void {
  const before = asObject(notebook.cell(key)?.metadata[section]);
  if (Object.keys(changes).every(name => before[name] === changes[name])) {
    return;
  }
  const after = Object.entries({ ...before, ...changes }).filter(
    ([, value]) => value !== undefined
  );
  notebook.setCellMetadata(
    key,
    section,
    after.length ? Object.fromEntries(after) : undefined
  );
}
