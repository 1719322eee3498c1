// What the browser remembers of a notebook between page loads.
import { PageConfig } from '@jupyterlab/coreutils';
import { hashCode } from '../../core/notebook/cacheLine';
import { asObject, type JsonObject } from '../../core/util/json';
import type { SavedSteps } from '../recovery/host';

const PREFIX = 'nbwarden:notebook:';
const MOST_NOTEBOOKS = 100;
const MOST_DURATIONS = 200;
/** A result that comes quicker than this is not worth a question. */
const LEAST_SECONDS = 0.5;

function read(name: string): JsonObject {
  try {
    return asObject(JSON.parse(localStorage.getItem(name) ?? '{}'));
  } catch {
    return {};
  }
}

function makeRoom(): void {
  const names = Object.keys(localStorage).filter(name =>
    name.startsWith(PREFIX)
  );
  names
    .map(name => ({ name, at: Number(read(name).at) || 0 }))
    .sort((a, b) => b.at - a.at)
    .slice(MOST_NOTEBOOKS - 1)
    .forEach(({ name }) => localStorage.removeItem(name));
}

/**
 * What the browser remembers of one notebook. Unlike JupyterLab's workspace,
 * local storage can be written as the page closes, and Notebook 7 has it too.
 */
export class NotebookStore {
  constructor(private _path: string) {}

  /** What marks, holds and Resume need after a reload. */
  get unfinished(): unknown {
    return read(this._name).unfinished;
  }

  set unfinished(value: unknown) {
    this._write({ unfinished: value });
  }

  /** What waits in the approvals panel because an agent's run was blocked. */
  get agentBlocks(): unknown {
    return read(this._name).agentBlocks;
  }

  set agentBlocks(value: unknown) {
    this._write({ agentBlocks: value });
  }

  get savedSteps(): SavedSteps | undefined {
    return read(this._name).savedSteps as SavedSteps | undefined;
  }

  set savedSteps(savedSteps: SavedSteps | undefined) {
    if (savedSteps) {
      this._write({ savedSteps });
    }
  }

  /** How long each source last took to finish, as known now. */
  durations(): (source: string) => number | undefined {
    const known = this._durations();
    return source => {
      const seconds = known.size ? known.get(hashCode(source)) : undefined;
      return typeof seconds === 'number' ? seconds : undefined;
    };
  }

  noteDuration(source: string, seconds: number): void {
    const known = this._durations();
    const wasKnown = known.size > 0 && known.delete(hashCode(source));
    if (seconds >= LEAST_SECONDS) {
      known.set(hashCode(source), seconds);
    } else if (!wasKnown) {
      return;
    }
    const latest = [...known].slice(-MOST_DURATIONS);
    this._write({ durations: Object.fromEntries(latest) });
  }

  /** The old name keeps its record, since Save As leaves the old file too. */
  renamed(path: string): void {
    const record = read(this._name);
    this._path = path;
    if (record.at) {
      this._write(record);
    }
  }

  private get _name(): string {
    const server = PageConfig.getBaseUrl() + PageConfig.getOption('serverRoot');
    return `${PREFIX}${server}:${this._path}`;
  }

  private _durations(): Map<string, unknown> {
    return new Map(Object.entries(asObject(read(this._name).durations)));
  }

  private _write(changes: JsonObject): void {
    const record = read(this._name);
    try {
      if (!record.at) {
        makeRoom();
      }
      const text = JSON.stringify({ ...record, ...changes, at: Date.now() });
      localStorage.setItem(this._name, text);
    } catch (error) {
      console.warn('nbwarden cannot use local storage.', error);
    }
  }
}
