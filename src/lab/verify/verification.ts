// The state of one check of one folder, which the view draws.
import { ReasonError } from '../../core/run/reasons';
import { PathExt } from '@jupyterlab/coreutils';
import type { ServiceManager } from '@jupyterlab/services';
import { InputError, messageOf } from '../../core/util/errors';
import {
  discover,
  ignoredFields,
  type Ignored,
  type IgnoredFields
} from '../../core/verify/discovery';
import { parseIgnore } from '../../core/verify/ignore';
import { verifyAll } from '../../core/verify/verification';
import {
  combineReports,
  type NotebookReport,
  type Report
} from '../../core/run/report';
import type { SafeMode } from '../safety/safeMode';
import { verifyNotebook } from './verifyNotebook';

/** The server may be shared, and does not say how many cores are ours. */
const KERNELS_AT_ONCE = 2;

type State =
  | { readonly kind: 'waiting' }
  /** `cells` is 0 until the kernel is there. */
  | {
      readonly kind: 'running';
      readonly position: number;
      readonly cells: number;
    }
  | { readonly kind: 'done'; readonly report: NotebookReport };

/** `name` is the path from the folder. */
export type Entry = { readonly name: string } & State;

export type Stage =
  | { readonly kind: 'searching' | 'running' | 'done' }
  | { readonly kind: 'refused'; readonly message: string };

/** One check of one folder. It starts when it is made. */
export class Verification {
  /** Settles when every kernel is gone, or given up on. Rejects if there was nothing to check. */
  readonly done: Promise<Report & IgnoredFields>;
  stage: Stage = { kind: 'searching' };
  /** Sorted by name. An entry is replaced when it changes. */
  entries: Entry[] = [];
  ignored: readonly Ignored[] = [];
  private readonly _abort = new AbortController();

  constructor(
    readonly folder: string,
    private readonly _services: ServiceManager.IManager,
    private readonly _safeMode: SafeMode,
    private readonly _onChange: () => void
  ) {
    this.done = this._conduct().catch(error => {
      this._enter({ kind: 'refused', message: messageOf(error) });
      throw error;
    });
  }

  get isActive(): boolean {
    return this.stage.kind === 'searching' || this.stage.kind === 'running';
  }

  get isCancelled(): boolean {
    return this._abort.signal.aborted;
  }

  cancel(): void {
    this._abort.abort(new ReasonError({ kind: 'check-cancelled' }));
    this._onChange();
  }

  private _enter(stage: Stage): void {
    this.stage = stage;
    this._onChange();
  }

  private _pathOf(name: string): string {
    return [this.folder, name].filter(Boolean).join('/');
  }

  private async _search(): Promise<string[]> {
    const { server } = this._safeMode;
    const { path, text } = await server.ignoreFile(this.folder);
    const scanned = this._services.contents.localPath(this.folder);
    const file = path && {
      name: path,
      text,
      wayDown: PathExt.relative(PathExt.dirname(path), scanned)
    };
    const { found, ignored } = await discover(
      async below =>
        this.isCancelled ? [] : server.entries(this._pathOf(below)),
      parseIgnore(file || null)
    );
    this.ignored = ignored;
    if (this.isCancelled) {
      throw new InputError('The check was cancelled before it began.');
    }
    if (!found.length) {
      throw new InputError(
        ignored.length
          ? 'Every notebook in this folder is ignored.'
          : 'There is no notebook in this folder.'
      );
    }
    return found;
  }

  private async _conduct(): Promise<Report & IgnoredFields> {
    const names = await this._search();
    this.entries = names.map(name => ({ name, kind: 'waiting' }));
    this._enter({ kind: 'running' });
    const places = new Map(names.map((name, at) => [this._pathOf(name), at]));
    const note = (path: string, state: State): void => {
      const at = places.get(path)!;
      this.entries[at] = { name: names[at], ...state };
      this._onChange();
    };
    const finish = (report: NotebookReport): void =>
      note(report.path, { kind: 'done', report });
    const reports = await verifyAll([...places.keys()], {
      jobs: KERNELS_AT_ONCE,
      signal: this._abort.signal,
      verify: path => this._verify(path, state => note(path, state)),
      onFinished: finish
    });
    // After Cancel, some never started.
    reports.forEach(finish);
    this._enter({ kind: 'done' });
    const ignored = this.ignored.map(({ path, rule }) => ({
      path: this._pathOf(path),
      rule
    }));
    return { ...combineReports(reports), ...ignoredFields(ignored) };
  }

  private _verify(
    path: string,
    note: (state: State) => void
  ): Promise<NotebookReport> {
    note({ kind: 'running', position: 0, cells: 0 });
    return verifyNotebook({
      services: this._services,
      safeMode: this._safeMode,
      path,
      signal: this._abort.signal,
      onProgress: ({ position, turns, current }) => {
        if (current !== null) {
          note({ kind: 'running', position, cells: turns.length });
        }
      }
    });
  }
}
