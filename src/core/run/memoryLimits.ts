// Works out which memory limit applies to a cell, and reads and writes sizes.
import { directive } from '../notebook/marks';
import type { Cell } from '../notebook/notebook';
import type { RunOptions } from './host';

/** Bytes; `auto` for what the machine or container can give; or `none`. */
export type MemorySize = number | 'auto' | 'none';

export type MemoryOrigin =
  'directive' | 'run' | 'settings' | 'default' | 'ceiling';

export interface MemoryLimit {
  readonly size: MemorySize;
  readonly origin: MemoryOrigin;
  /** The value of a `#| memory:` line that was passed over because it is no size. */
  readonly unreadable?: string;
}

/** The limit that a cell passed: the one that it was given, or all that there is. */
export interface MemoryExcess {
  readonly limit: number;
  readonly scope: 'cell' | 'container' | 'machine';
}

export const MEGABYTE = 1e6;
export const SIZE_HINT =
  'Give a size such as 500MB or 2GB, or auto, or 0 for no limit.';

const PREFIXES = 'kmgt';

/** Undefined for anything else. Less than a megabyte is a unit left out, since no kernel fits in that. */
export function readMemorySize(value: unknown): MemorySize | undefined {
  const text = String(value).trim().toLowerCase();
  if (text === 'auto' || text === 'none') {
    return text;
  }
  const match = /^(\d+(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?))?b?$/.exec(text);
  if (!match) {
    return undefined;
  }
  const [, number, prefix, binary] = match;
  const power = prefix ? PREFIXES.indexOf(prefix) + 1 : 0;
  const bytes = Math.round(Number(number) * (binary ? 1024 : 1000) ** power);
  if (Number(number) === 0) {
    return 'none';
  }
  return bytes >= MEGABYTE && Number.isSafeInteger(bytes) ? bytes : undefined;
}

export function memoryLimitOf(
  cell: Cell,
  options: Pick<RunOptions, 'memoryLimit' | 'defaultMemoryLimit' | 'ceiling'>
): MemoryLimit {
  const { memoryLimit, defaultMemoryLimit = 'auto', ceiling } = options;
  const hasCeiling = ceiling !== undefined;
  const fallback = defaultMemoryLimit === 'auto' ? 'default' : 'settings';
  const general: MemoryLimit = {
    size: memoryLimit ?? defaultMemoryLimit,
    origin: hasCeiling ? 'ceiling' : memoryLimit ? 'run' : fallback
  };
  const line = directive(cell.source, 'memory');
  const size = readMemorySize(line);
  if (size === undefined) {
    return { ...general, unreadable: line?.slice(0, 40) };
  }
  return hasCeiling && rank(size) > rank(general.size)
    ? general
    : { size, origin: 'directive' };
}

function rank(size: MemorySize): number {
  return size === 'none' ? Infinity : size === 'auto' ? Number.MAX_VALUE : size;
}

export function formatBytes(bytes: number): string {
  const megabytes = Math.round(bytes / MEGABYTE);
  return megabytes < 1000
    ? `${megabytes}MB`
    : `${Number((megabytes / 1000).toFixed(2))}GB`;
}
