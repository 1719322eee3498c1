// Keeps the output that a run replaces with a failure, until it is restored or the cell succeeds.
import type { ICell, INotebookContent, IOutput } from '@jupyterlab/nbformat';
import type { NotebookPanel } from '@jupyterlab/notebook';
import pLimit from 'p-limit';
import { patchMetadata } from '../../core/notebook/notebook';
import { isWorthKeeping, losesOutput } from '../../core/notebook/outputLoss';
import { asObject, asObjects, type JsonObject } from '../../core/util/json';
import type { LabNotebook } from '../common/labNotebook';
import type { WardenServer } from '../safety/server';
import { readBackup, writeBackup, type Backup } from './backups';
import { restoreResult, type SavedResult } from './savedResult';

interface Earlier {
  /** Null while it is being read, and if its backup is gone. */
  result: SavedResult | null;
  /** `BACKUP@N`: a backup's name and the cell's number in it. Null if no backup has it. */
  place: string | null;
  readonly loading?: Promise<void>;
  /** The name of its backup, if that was looked for in vain. */
  missing?: string;
}

interface Snapshot {
  readonly backup: Backup;
  /** By key. The count tells whether the cell has run again since. */
  readonly cells: ReadonlyMap<string, { place: string; count: unknown }>;
}

/** A file in the folder could hold anything, so its outputs are not trusted. */
function resultOf(cell: JsonObject): SavedResult | null {
  const outputs = asObjects(cell.outputs) as IOutput[];
  const count = cell.execution_count;
  return isWorthKeeping(outputs)
    ? {
        outputs,
        count: typeof count === 'number' ? count : null,
        trusted: false,
        timing: asObject(cell.metadata).execution
      }
    : null;
}

/**
 * A run writes a backup before its first cell, since autosave or a closed page
 * may come at any later moment, and removes it if nothing was lost. A cell that
 * lost its output names the backup in its metadata, so any page can find it.
 * Each backup takes over the outputs that wait in older ones.
 */
export class EarlierOutputs {
  private readonly _byKey = new Map<string, Earlier>();
  /** The backups that are being read, each once for all of its cells. */
  private readonly _reading = new Map<string, Promise<JsonObject[]>>();
  private _snapshot: Snapshot | null = null;
  /** The cells whose output the present run has taken. */
  private readonly _taken = new Set<string>();
  private readonly _queue = pLimit(1);

  constructor(
    private readonly _context: NotebookPanel['context'],
    private readonly _notebook: LabNotebook,
    private readonly _server: WardenServer,
    private readonly _onLoaded: (key: string) => void
  ) {
    // A backup beside the notebook is the first to be found, and outlasts the old folder.
    _context.pathChanged.connect(() =>
      this._inTurn(async () => {
        if (this._waiting().length) {
          await this._keep(await this._write());
        }
      })
    );
  }

  /** Call it before a run sends any of these cells. Rejects if no backup can be written. */
  backUp(keys: readonly string[]): Promise<unknown> {
    return this._inTurn(async () => {
      await this._loadAll();
      const isAtRisk = (key: string): boolean =>
        !this.canRestore(key) && isWorthKeeping(this._notebook.outputs(key));
      this._snapshot = keys.some(isAtRisk) ? await this._write() : null;
    });
  }

  /** Call it when a run has ended. */
  settle(): void {
    void this._inTurn(async () => {
      const snapshot = this._snapshot;
      const lost = [...this._taken].flatMap(key => this._byKey.get(key) ?? []);
      this._snapshot = null;
      this._taken.clear();
      if (
        lost.some(({ place }) => place === null) &&
        !this._context.isDisposed
      ) {
        // That output came after the run's own backup, or the backup failed.
        await this._keep(await this._write());
      } else if (lost.length && snapshot) {
        await this._keep(snapshot);
        return;
      }
      await snapshot?.backup.remove();
    });
  }

  /**
   * Notes what a cell shows as it is sent. Of several attempts that do not
   * finish, only the first replaces a whole result: false for the others.
   */
  take(key: string, result: SavedResult): boolean {
    if (this.canRestore(key) || !isWorthKeeping(result.outputs)) {
      return false;
    }
    const saved = this._snapshot?.cells.get(key);
    const place = saved?.count === result.count ? saved.place : null;
    this._byKey.set(key, { result, place });
    this._taken.add(key);
    return true;
  }

  /** Call it as the cell's output is cleared, so that no save has one without the other. */
  notePlace(key: string): void {
    const earlier = this._byKey.get(key);
    if (earlier && this._taken.has(key)) {
      this._setPlace(key, earlier.place);
    }
  }

  /** Call it when the cell has had its turn, and shows what that gave. */
  ended(key: string, hasSucceeded: boolean): void {
    const before = this._byKey.get(key)?.result?.outputs;
    if (
      hasSucceeded ||
      (before && !losesOutput(before, this._notebook.outputs(key)))
    ) {
      this.forget(key);
    }
  }

  forget(key: string): void {
    this._byKey.delete(key);
    this._taken.delete(key);
    this._setPlace(key, null);
  }

  /** False until the backup is read, which `onLoaded` tells. */
  canRestore(key: string): boolean {
    return Boolean(this._earlier(key)?.result);
  }

  /** The name of the backup that has the cell's earlier output, if it cannot be found. */
  missingBackup(key: string): string | undefined {
    return this._earlier(key)?.missing;
  }

  restore(key: string): void {
    const model = this._notebook.codeModel(key);
    const result = this._earlier(key)?.result;
    if (model && result) {
      this.forget(key);
      restoreResult(model, result);
    }
  }

  /** The cell's metadata decides, since a reload or a collaborator may have changed it. */
  private _earlier(key: string): Earlier | undefined {
    const named = asObject(
      this._notebook.cell(key)?.metadata.nbwarden
    ).earlier_output;
    const known = this._byKey.get(key);
    if (
      known &&
      (this._taken.has(key) || [null, named].includes(known.place))
    ) {
      return known;
    }
    return typeof named === 'string' ? this._load(key, named) : undefined;
  }

  private _load(key: string, place: string): Earlier {
    const [, name = '', number] = /^([^/\\]+)@(\d+)$/.exec(place) ?? [];
    // Another program may have run the cell since, and left the metadata.
    const hasSucceeded =
      typeof this._notebook.codeModel(key)?.executionCount === 'number' &&
      !this._notebook.savedOutline(key).errors.length;
    const read = async (): Promise<void> => {
      const cells = await this._read(name);
      earlier.result = resultOf(cells[Number(number) - 1] ?? {});
      earlier.missing = cells.length ? undefined : name;
      this._onLoaded(key);
    };
    const earlier: Earlier = {
      result: null,
      place,
      loading: name && !hasSucceeded ? read() : undefined
    };
    this._byKey.set(key, earlier);
    return earlier;
  }

  private _read(name: string): Promise<JsonObject[]> {
    const reading =
      this._reading.get(name) ??
      readBackup(this._server, this._notebook.path, name)
        .then((text = '{}') => asObjects(asObject(JSON.parse(text)).cells))
        .catch(error => {
          console.warn(`nbwarden could not read ${name}.`, error);
          return [];
        })
        .finally(() => this._reading.delete(name));
    this._reading.set(name, reading);
    return reading;
  }

  private _loadAll(): Promise<unknown> {
    return Promise.all(
      this._notebook.cells().map(({ key }) => this._earlier(key)?.loading)
    );
  }

  /** The keys of the cells that have output to restore. */
  private _waiting(): string[] {
    return [...this._byKey.keys()].filter(key => this.canRestore(key));
  }

  private async _write(): Promise<Snapshot> {
    const content = this._context.model.toJSON() as INotebookContent;
    const keys = this._notebook.cells().map(cell => cell.key);
    const cells = content.cells.map((cell, index) => {
      const result = this._earlier(keys[index])?.result;
      return result
        ? { ...cell, outputs: result.outputs, execution_count: result.count }
        : cell;
    }) as ICell[];
    const text = JSON.stringify({ ...content, cells });
    const backup = await writeBackup(this._server, this._notebook.path, text);
    const places = cells.map(({ execution_count: count }, index) => {
      const place = `${backup.name}@${index + 1}`;
      return [keys[index], { place, count }] as const;
    });
    return { backup, cells: new Map(places) };
  }

  private _keep({ backup, cells }: Snapshot): Promise<unknown> {
    for (const key of this._waiting()) {
      const earlier = this._byKey.get(key)!;
      const saved = cells.get(key);
      if (saved && saved.count === earlier.result?.count) {
        earlier.place = saved.place;
        this._setPlace(key, saved.place);
      }
    }
    return backup.keep();
  }

  private _setPlace(key: string, place: string | null): void {
    patchMetadata(this._notebook, key, 'nbwarden', {
      earlier_output: place ?? undefined
    });
  }

  private _inTurn(work: () => Promise<unknown>): Promise<unknown> {
    const done = this._queue(work);
    done.catch(error =>
      console.warn('nbwarden could not keep a backup.', error)
    );
    return done;
  }
}
