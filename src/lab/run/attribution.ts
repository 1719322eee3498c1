// Finds the cell that each entry in a kernel's history came from.
import type { Cell } from '../../core/notebook/notebook';
import { type Execution, isSameSource } from '../../core/stale/executionLog';
import type { LogEntry } from '../../kernel/kernelLog';
import type { LabNotebook } from '../common/labNotebook';

/**
 * An id is not enough: early entries have none, nor may those that a server sends, a file without ids gets new ones at each
 * opening, and so does a pasted cell. What was once found stays, since the cell may be edited.
 */
export class Attribution {
  private readonly _byEntry = new WeakMap<LogEntry, string>();
  private readonly _byOldId = new Map<string, string>();

  constructor(private readonly _notebook: LabNotebook) {}

  of(entries: readonly LogEntry[]): Execution[] {
    const { _notebook: notebook } = this;
    const byCount = new Map<number | null, Cell[]>();
    /** Null where several cells have that source. */
    const bySource = new Map<string, Cell | null>();
    for (const cell of notebook.cells()) {
      const count = notebook.codeModel(cell.key)?.executionCount;
      if (count) {
        byCount.set(count, [...(byCount.get(count) ?? []), cell]);
      }
      if (cell.type === 'code') {
        const source = cell.source.trimEnd();
        bySource.set(source, bySource.has(source) ? null : cell);
      }
    }
    const ran = new Set(entries.map(({ source }) => source.trimEnd()));
    const showing = ({ count, source }: LogEntry): Cell | undefined =>
      byCount.get(count)?.find(cell => isSameSource(cell.source, source));

    // A cell that only shows its count has been edited since.
    const early = ({ count, source }: LogEntry): Cell | undefined =>
      bySource.get(source.trimEnd()) ??
      byCount.get(count)?.find(({ source }) => !ran.has(source.trimEnd()));

    for (const entry of entries) {
      const { id, isEarly } = entry;
      const cell = showing(entry) ?? (isEarly && early(entry));
      if (!cell) {
        continue;
      }
      if (
        isEarly || id === null
          ? !this._present(this._byEntry.get(entry))
          : notebook.model(cell.key)?.id === id
      ) {
        this._byEntry.set(entry, cell.key);
      } else if (id !== null && !this._present(this._byOldId.get(id))) {
        this._byOldId.set(id, cell.key);
      }
    }
    return entries.map(entry => {
      const { id, source, bindings, observed, shows } = entry;
      const key =
        this._present(this._byEntry.get(entry)) ??
        this._present(id) ??
        this._byOldId.get(id ?? '') ??
        id;
      const cell = entry.ending === null ? showing(entry) : undefined;
      const hasError =
        cell && notebook.savedOutline(cell.key).errors.length > 0;
      return {
        key,
        source,
        bindings,
        observed,
        shows,
        ending: entry.ending ?? (hasError ? 'error' : 'ok')
      };
    });
  }

  private _present(key: string | null | undefined): string | undefined {
    return this._notebook.cell(key ?? '')?.key;
  }
}
