// Works out which time limit applies to a cell.
import type { RunOptions } from './host';
import { asObject, type JsonObject } from '../util/json';
import type { Translator } from '../util/translator';
import { directive } from '../notebook/marks';
import { patchMetadata, type Cell, type Notebook } from '../notebook/notebook';

export const DEFAULT_TIMEOUT = 30;

export type LimitOrigin =
  | 'cell'
  | 'directive'
  | 'notebook'
  | 'run'
  | 'settings'
  | 'default'
  | 'ceiling';

export interface Limit {
  /** Null for none. */
  readonly seconds: number | null;
  readonly origin: LimitOrigin;
  /** More specific limits that were passed over because they are no numbers. */
  readonly unreadable: readonly { origin: LimitOrigin; value: string }[];
}

export type LimitOptions = Pick<
  RunOptions,
  'timeout' | 'defaultTimeout' | 'defaultOrigin' | 'ceiling'
>;

function readSeconds(value: unknown): number | undefined {
  const number =
    typeof value === 'string' ? /^\s*(\S+?)\s*s?\s*$/i.exec(value)?.[1] : value;
  const seconds = typeof number === 'string' ? Number(number) : number;
  return typeof seconds === 'number' && Number.isFinite(seconds)
    ? seconds
    : undefined;
}

/** The limit in force: for one cell, or with null for any cell that has none of its own. */
export function limitOf(
  cell: Cell | null,
  notebookMetadata: JsonObject,
  options: LimitOptions
): Limit {
  const stated: [LimitOrigin, unknown][] = [
    ['cell', asObject(cell?.metadata.nbwarden).timeout],
    ['directive', cell && directive(cell.source, 'timeout')],
    ['notebook', asObject(notebookMetadata.execution).timeout],
    ['run', options.timeout]
  ];
  const unreadable: Limit['unreadable'][number][] = [];
  let chosen: [LimitOrigin, number] = [
    options.defaultOrigin ?? 'default',
    options.defaultTimeout
  ];
  for (const [origin, value] of stated) {
    const seconds = readSeconds(value);
    if (seconds !== undefined) {
      chosen = [origin, seconds];
      break;
    }
    if (value !== undefined && value !== null) {
      unreadable.push({ origin, value: JSON.stringify(value).slice(0, 40) });
    }
  }
  const [origin, seconds] = chosen;
  const { ceiling } = options;
  if (ceiling && ceiling > 0 && (seconds <= 0 || seconds > ceiling)) {
    return { seconds: ceiling, origin: 'ceiling', unreadable };
  }
  return { seconds: seconds > 0 ? seconds : null, origin, unreadable };
}

/** Saves a cell's own limit. Zero means none; undefined removes it. */
export function setCellLimit(
  notebook: Notebook,
  key: string,
  seconds: number | undefined
): void {
  patchMetadata(notebook, key, 'nbwarden', { timeout: seconds });
}

export function describeOrigin(trans: Translator, origin: LimitOrigin): string {
  return {
    cell: trans.__("the cell's own limit"),
    directive: trans.__("the cell's #| timeout line"),
    notebook: trans.__("the notebook's limit"),
    run: trans.__("this run's limit"),
    settings: trans.__('the limit in your settings'),
    default: trans.__('the default limit'),
    ceiling: trans.__('the highest limit allowed')
  }[origin];
}

/** For a time that was measured. */
export function formatDuration(seconds: number): string {
  return formatSeconds(Number(seconds.toFixed(seconds < 1 ? 2 : 1)) || 0.01);
}

/** For a time that outlasted a limit, and so must not be rounded down to it. */
export function formatOverrun(seconds: number, limit: number): string {
  const step = seconds < 1 ? 0.01 : 0.1;
  return formatDuration(Math.max(seconds, limit + step));
}

/** For a limit, as it was typed. */
export function formatSeconds(seconds: number): string {
  return `${Number(seconds.toFixed(seconds < 10 ? 3 : 1))}s`;
}
