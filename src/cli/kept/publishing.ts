// Brings a run's outputs to where the notebook is by then: the JupyterLab that has it open, or else a file.
import type { Cell } from '../../core/notebook/notebook';
import { messageOf } from '../../core/util/errors';
import { asObjects } from '../../core/util/json';
import type { NotebookFile } from '../notebook/file';
import { Recording, type Result } from '../notebook/recording';
import type { Saved } from '../notebook/save';
import type { OpenNotebook } from './document';
import type { KeptResult, Results } from './results';

const SHOW_EVERY_MS = 1000;
/** During a run, so that a kill loses little. */
const SAVE_EVERY_MS = 5000;

/** Asked anew each time: a person may edit, open or close the notebook during a run. */
export interface Outlet {
  findOpen(): Promise<OpenNotebook | null>;
  /** Cells that were cleared get their results again, as after Run Changed. */
  readonly refills?: boolean;
  read(): Promise<{ file: NotebookFile; dest?: string }>;
}

/** Results that have reached JupyterLab whole. Sent again, they would replace what the person ran since. */
const shown = new WeakSet<Result>();

async function show(
  results: Results,
  open: OpenNotebook,
  file: NotebookFile,
  refills: boolean
): Promise<Saved | undefined> {
  const content = await open.read();
  const standing = results.standing(new Recording({ ...file, content }));
  const stored = asObjects(content.cells);
  const wasCleared = ({ key }: Cell): boolean =>
    stored[Number(key)].execution_count === null;
  const news = standing.filter(
    ([cell, { result }]) => !shown.has(result) || (refills && wasCleared(cell))
  );
  const isStillShown = ([{ key }, { result }]: [Cell, KeptResult]): boolean =>
    stored[Number(key)].execution_count === result.executionCount;
  // The person has edited, cleared or run those cells since, so there is nothing of ours to save.
  if (!news.length && !standing.some(isStillShown)) {
    return undefined;
  }
  const isSaved = await open.show(
    news.map(([{ key, id, source }, { result }]) => ({
      cell: { index: Number(key), id, source },
      outputs: result.area.outputs(),
      executionCount: result.executionCount
    }))
  );
  news.forEach(([, { result, report }]) => report && shown.add(result));
  return isSaved ? { kind: 'written', path: file.path } : { kind: 'shown' };
}

/** Publishes while the run lasts, and once more at its end. Undefined if there is no result. */
export async function publishDuring(
  running: Promise<unknown>,
  results: Results,
  recording: Recording,
  outlet: Outlet
): Promise<Saved | undefined> {
  let savedAt = performance.now();
  const publish = async (isLast: boolean): Promise<Saved | undefined> => {
    try {
      const open = await outlet.findOpen();
      if (open) {
        return await show(
          results,
          open,
          recording.file,
          Boolean(outlet.refills)
        );
      }
      if (!isLast && performance.now() < savedAt + SAVE_EVERY_MS) {
        return undefined;
      }
      savedAt = performance.now();
      const { file, dest } = await outlet.read();
      return results.save(file, dest);
    } catch (error) {
      const why = messageOf(error).replace(/\.$/, '');
      return { kind: 'lost', why: `The outputs were not saved: ${why}` };
    }
  };
  let published = recording.changes;
  let pending: Promise<void> | undefined;
  const timer = setInterval(() => {
    const { changes } = recording;
    if (changes !== published) {
      pending ??= publish(false).then(saved => {
        published = saved ? changes : published;
        pending = undefined;
      });
    }
  }, SHOW_EVERY_MS);
  await running.finally(() => clearInterval(timer));
  await pending;
  return results.all().size ? publish(true) : undefined;
}
