// Finds the executions whose files or modules have changed since they ran.
import type { Flow } from '../facts/lineage';
import type { FullRun } from './fullRun';
import {
  hasChanges,
  type DiskState,
  type ModuleChange,
  type Writer
} from './inputs';
import { isSameSource, type LoggedExecution } from './executionLog';

export interface InputChange {
  readonly kind: 'file';
  readonly path: string;
  /** The functions and constants in it that changed, if that is all. */
  readonly members: readonly string[];
  /** Set if it is the code or the state of a module. */
  readonly module?: 'edited' | 'obsolete' | 'renewed';
}

type Uses = Map<string, ReadonlySet<string> | null>;
type Versions = ReadonlyMap<string, number>;

/** These find a module by a name that analysis does not follow. */
const IMPORTS_BY_NAME = /\b(import_module|__import__)\b/;

export class ChangedInputs {
  /** By position in the log. */
  readonly found = new Map<number, InputChange>();
  private readonly _positions = new Map<number, number>();

  /** `renewed` are modules that a plan will import afresh, although their files are the same. */
  constructor(
    private readonly _state: DiskState,
    private readonly _run: FullRun,
    private readonly _executions: readonly LoggedExecution[],
    private readonly _flows: readonly Flow[],
    private readonly _renewed: ReadonlySet<string>
  ) {
    if (hasChanges(_state) || _renewed.size) {
      _executions.forEach(({ observed }, at) => {
        if (observed) {
          this._positions.set(observed.number, at);
        }
      });
      this._findByFile();
      this._positions.forEach(at => this._findByModule(at));
    }
  }

  private _findByFile(): void {
    for (const { path, readers, writers, makers } of this._state.files) {
      const culprits = makers.filter(maker => this._wrote(maker));
      const outdated = [
        ...readers.filter(reader => !this._comesAfter(writers, reader)),
        // A full run would write it again.
        ...culprits.map(([number]) => number)
      ];
      for (const at of outdated.map(number => this._positions.get(number))) {
        if (at !== undefined && !this.found.has(at)) {
          this.found.set(at, { kind: 'file', path, members: [] });
        }
      }
    }
  }

  private _wrote([number, isSure]: Writer): boolean {
    const at = this._positions.get(number);
    return at !== undefined && (isSure || this._flows[at].writesFiles);
  }

  /** What a cell itself or one below it writes, as into a log, is part of any full run. */
  private _comesAfter(
    writers: readonly Writer[] | null,
    reader: number
  ): boolean {
    const cell = this._cellOf(this._positions.get(reader)) ?? Infinity;
    return (
      writers !== null &&
      writers.every(
        writer =>
          this._wrote(writer) &&
          (this._cellOf(this._positions.get(writer[0])) ?? -1) >= cell
      )
    );
  }

  private _cellOf(at: number | undefined): number | undefined {
    return this._run.positions.get(this._executions[at ?? -1]?.key ?? '');
  }

  private _findByModule(at: number): void {
    const { source, observed } = this._executions[at];
    const versions = observed!.modules;
    let edit: InputChange | undefined;
    for (const [name, used] of this._usesOf(at, versions)) {
      const number = versions.get(name) ?? -1;
      const change: ModuleChange | undefined = this._state.modules[number];
      if (
        change?.members === null ||
        (number >= 0 && this._renewed.has(name))
      ) {
        const { path } = change ?? this._state.versions[number];
        const module = change?.members === null ? 'obsolete' : 'renewed';
        this.found.set(at, { kind: 'file', path, members: [], module });
        return;
      }
      const members = change ? membersFelt(change, used, source) : [];
      if (change && members.length) {
        edit ??= { kind: 'file', path: change.path, members, module: 'edited' };
      }
    }
    if (edit) {
      this.found.set(at, edit);
    }
  }

  /** With the module as it was and as it is, since a new function can hide a builtin. */
  private _usesOf(at: number, versions: Versions): Uses {
    const { source, observed } = this._executions[at];
    const flows = [this._flows[at]];
    const cell = this._cellOf(at);
    if (
      cell !== undefined &&
      isSameSource(this._run.cells[cell].source, source)
    ) {
      flows.push(this._run.flows[cell]);
    }
    if (flows[0].needsAll || IMPORTS_BY_NAME.test(source)) {
      return new Map([...versions.keys()].map(name => [name, null]));
    }
    const uses: Uses = new Map();
    for (const [name, used] of flows.flatMap(({ modules }) => [...modules])) {
      const known = uses.has(name) ? uses.get(name) : [];
      uses.set(name, known && used ? new Set([...known, ...used]) : null);
    }
    for (const name of [...observed!.loaded, ...observed!.unpickled]) {
      uses.set(name, uses.get(name) ?? null);
    }
    const opaque = [...uses.keys()].filter(name => uses.get(name) === null);
    withImported(this._state, versions, opaque).forEach(name =>
      uses.set(name, null)
    );
    return uses;
  }
}

function membersFelt(
  { members, users = [], exports = [] }: ModuleChange,
  used: ReadonlySet<string> | null,
  source: string
): readonly string[] {
  if (!used) {
    return members!;
  }
  const words = new Set(exports.length ? source.match(/[\p{L}\d_]+/gu) : []);
  const feelsExports = used.has('*') || users.some(name => used.has(name));
  return members!.filter(
    name =>
      used.has(name) ||
      (exports.includes(name) && (feelsExports || words.has(name)))
  );
}

function mayImport(state: DiskState, importer: number, name: string): boolean {
  const { imports, name: own } = state.versions[importer];
  return (
    imports.includes(name.slice(name.lastIndexOf('.') + 1)) ||
    own.startsWith(`${name}.`)
  );
}

/** These modules, and those that they may import or have as parts, at any depth. */
function withImported(
  state: DiskState,
  versions: Versions,
  names: readonly string[]
): Set<string> {
  const found = new Set(names);
  for (const name of found) {
    const own = versions.get(name);
    for (const other of versions.keys()) {
      if (
        other.startsWith(`${name}.`) ||
        (own !== undefined && mayImport(state, own, other))
      ) {
        found.add(other);
      }
    }
  }
  return found;
}

/** These modules, and the loaded ones that may import them, at any depth. */
export function withImporters(
  state: DiskState,
  names: Iterable<string>
): Set<string> {
  const found = new Set(names);
  for (const name of found) {
    state.disk
      .filter(number => mayImport(state, number, name))
      .forEach(number => found.add(state.versions[number].name));
  }
  return found;
}
