// Reads and sets a cell's limit and skip mark.
import { InputError } from '../../core/util/errors';
import { asObject, asStrings } from '../../core/util/json';
import {
  DEFAULT_TIMEOUT,
  limitOf,
  setCellLimit,
  type Limit
} from '../../core/run/limits';
import {
  directive,
  matchingTags,
  SKIP_TAG,
  skipMark
} from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { NotebookRuns } from './notebookRuns';

export function defaultOrigin({ env }: NotebookRuns): 'settings' | 'default' {
  return env.settings.current.timeout === DEFAULT_TIMEOUT
    ? 'default'
    : 'settings';
}

/** For one cell, or with null for any cell that has no limit of its own. */
export function limitInForce(runs: NotebookRuns, cell: Cell | null): Limit {
  return limitOf(cell, runs.notebook.metadata(), {
    timeout: runs.order?.timeout,
    defaultTimeout: runs.env.settings.current.timeout,
    defaultOrigin: defaultOrigin(runs)
  });
}

/** The limit saved in this section of metadata, if it is a number. */
export function savedLimit(section: unknown): number | undefined {
  const { timeout } = asObject(section);
  return typeof timeout === 'number' ? timeout : undefined;
}

/** Up to its value, which ends before a comment or the line's end. */
const TIMEOUT_LINE =
  /^(\s*(?:#|\/\/|--)[ \t]*\|[ \t]*timeout)(?![\w-])[^#\r\n]*?(?=[ \t]*(?:#|$))/im;

export const hasTimeoutLine = (cell: Cell): boolean =>
  directive(cell.source, 'timeout') !== undefined;

/** The limit that the cell itself states, in its metadata or in a line. */
export function ownLimit(runs: NotebookRuns, cell: Cell): number | undefined {
  const { origin, seconds } = limitInForce(runs, cell);
  return origin === 'cell' || origin === 'directive'
    ? (seconds ?? 0)
    : undefined;
}

/**
 * Puts the limit where the cell states one: in its `#| timeout:` line, or else
 * in its metadata. Undefined removes only the one in its metadata.
 */
export function rewriteCellLimit(
  { notebook }: NotebookRuns,
  key: string,
  seconds: number | undefined
): void {
  const cell = notebook.cell(key);
  const line = cell && hasTimeoutLine(cell) && TIMEOUT_LINE.exec(cell.source);
  // A limit in metadata would overrule the line.
  setCellLimit(notebook, key, line ? undefined : seconds);
  if (line && seconds !== undefined) {
    const start = line.index + line[1].length;
    const end = line.index + line[0].length;
    notebook.model(key)?.sharedModel.updateSource(start, end, `: ${seconds}`);
  }
}

export function setNotebookLimit(
  { panel }: NotebookRuns,
  timeout: number | undefined
): void {
  const { model } = panel.context;
  const execution = Object.entries({
    ...asObject(model.getMetadata('execution')),
    timeout
  }).filter(([, value]) => value !== undefined);
  if (execution.length) {
    model.setMetadata('execution', Object.fromEntries(execution));
  } else {
    model.deleteMetadata('execution');
  }
}

/** Tags a cell whose error is meant, which is then no failure to mark. */
export function allowError(
  { notebook, lastRuns }: NotebookRuns,
  key: string
): void {
  const tags = asStrings(notebook.cell(key)?.metadata.tags);
  lastRuns.clearOutcome(key);
  notebook.setCellMetadata(key, 'tags', [
    ...new Set([...tags, 'raises-exception'])
  ]);
}

export function isSkipped({ env }: NotebookRuns, cell: Cell): boolean {
  return skipMark(cell, env.settings.current.skipTags) !== null;
}

/** Whether its source skips the cell, whatever its tags. */
export function skipsItself(cell: Cell): boolean {
  return skipMark({ ...cell, metadata: {} }, []) !== null;
}

/** Throws `InputError` for a cell that no tag can bring back. */
export function setSkipped(
  { env, notebook }: NotebookRuns,
  cell: Cell,
  skipped: boolean
): void {
  if (!skipped && skipsItself(cell)) {
    throw new InputError(
      env.trans.__(
        'This cell is skipped by its "#| eval: false" line. Remove that line to run it.'
      )
    );
  }
  const { skipTags } = env.settings.current;
  const marks = matchingTags(cell, [SKIP_TAG, ...skipTags]);
  if (skipped === marks.length > 0) {
    return;
  }
  const others = asStrings(cell.metadata.tags).filter(
    tag => !marks.includes(tag)
  );
  const tags = skipped ? [...others, SKIP_TAG] : others;
  notebook.setCellMetadata(cell.key, 'tags', tags.length ? tags : undefined);
}
