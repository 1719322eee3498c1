// The latest result of each cell that ran on one kernel, and how it gets into a later version of the file.
import { injectedKey } from '../../core/notebook/injected';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport } from '../../core/run/report';
import { emptyReport } from '../../core/run/reportBuilder';
import { isSameSource } from '../../core/stale/executionLog';
import { asObject, asObjects, type JsonObject } from '../../core/util/json';
import type { NotebookFile } from '../notebook/file';
import { Recording, type Result } from '../notebook/recording';
import { Destination, type Saved } from '../notebook/save';
import { CellKeys, KeyedNotebook } from './cellKeys';

export interface KeptResult {
  /** The source that ran. */
  readonly source: string;
  readonly result: Result;
  /** The keys of the cell's metadata that its run set or removed. */
  readonly metadata: JsonObject;
  /** Absent until its run has ended. */
  readonly report?: CellReport;
}

function changesOf(before: JsonObject, after: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.keys({ ...before, ...after })
      .filter(name => before[name] !== after[name])
      .map(name => [name, after[name]])
  );
}

export class Results {
  private readonly _keys = new CellKeys();
  private readonly _kept = new Map<string, KeptResult>();
  private _running: KeyedNotebook | undefined;
  private _latest: Recording | undefined;

  /** A version of the notebook, under the keys by which its results are known. */
  keyed(recording: Recording): KeyedNotebook {
    return new KeyedNotebook(recording, this._keys);
  }

  /** Follows a run, until `end`. */
  begin(recording: Recording): KeyedNotebook {
    if (this._latest) {
      recording.continueFrom(this._latest);
    }
    this._latest = recording;
    return (this._running = this.keyed(recording));
  }

  end(reports: readonly CellReport[]): void {
    const byIndex = new Map(
      reports.map(report => [
        report.injected ? injectedKey(report.index) : String(report.index),
        report
      ])
    );
    for (const [key, kept] of this._ofRun()) {
      this._kept.set(key, { ...kept, report: byIndex.get(kept.result.key) });
    }
    this._running = undefined;
  }

  clear(): void {
    this._kept.clear();
    this._latest = undefined;
  }

  /** By key, whatever each cell's source is by now. A running cell counts once it shows something. */
  all(): Map<string, KeptResult> {
    const running = this._ofRun().filter(
      ([, { result }]) => result.succeeded || result.area.outputs().length
    );
    return new Map([...this._kept, ...running]);
  }

  /** The cells of this version whose source has a result, under the recording's keys. */
  standing(recording: Recording): [Cell, KeptResult][] {
    const all = this.all();
    return this.keyed(recording)
      .cells()
      .flatMap(({ key, source }, at) => {
        const kept = all.get(key);
        return kept && isSameSource(kept.source, source)
          ? [[recording.cells()[at], kept]]
          : [];
      });
  }

  /** Give it the file as it is now, so that an edit made since the run began stays. */
  save(file: NotebookFile, dest?: string): Saved | undefined {
    const recording = new Recording(file);
    const cells: CellReport[] = [];
    for (const [{ key }, { result, metadata, report }] of this.standing(
      recording
    )) {
      if (report || result.succeeded) {
        recording.results.set(key, { ...result, key });
        Object.entries(metadata).forEach(([name, value]) =>
          recording.setCellMetadata(key, name, value)
        );
        cells.push(
          ...(report && !report.injected
            ? [{ ...report, index: Number(key) }]
            : [])
        );
      }
    }
    if (this._latest) {
      recording.continueFrom(this._latest);
    }
    const report = { ...emptyReport(recording.path, 'passed'), cells };
    return new Destination(file, dest).save(recording, report);
  }

  private _ofRun(): [string, KeptResult][] {
    const notebook = this._running;
    const stored = asObjects(notebook?.recording.file.content.cells);
    return (notebook?.cells() ?? []).flatMap(({ key, source, metadata }) => {
      const result = notebook!.recording.results.get(notebook!.storedKey(key));
      if (!result) {
        return [];
      }
      const before = asObject(stored[Number(result.key)]?.metadata);
      return [[key, { source, result, metadata: changesOf(before, metadata) }]];
    });
  }
}
