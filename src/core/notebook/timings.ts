// How long a cell took, according to the tool that last ran it.
import { asObject } from '../util/json';
import { patchMetadata, type Cell, type Notebook } from './notebook';

/** Where papermill, JupyterLab or nbclient, and the classic ExecuteTime keep a start and an end. */
const TIMINGS = [
  ['papermill', 'start_time', 'end_time'],
  ['execution', 'iopub.execute_input', 'shell.execute_reply'],
  ['ExecuteTime', 'start_time', 'end_time']
] as const;

/** In seconds; undefined if the cell's metadata does not say. */
export function recordedDuration({ metadata }: Cell): number | undefined {
  const spans = TIMINGS.map(([section, start, end]) => {
    const times = asObject(metadata[section]);
    return (Date.parse(`${times[end]}`) - Date.parse(`${times[start]}`)) / 1000;
  });
  return [asObject(metadata.papermill).duration, ...spans].find(
    (seconds): seconds is number => typeof seconds === 'number' && seconds >= 0
  );
}

export function clearRecordedDuration(notebook: Notebook, key: string): void {
  for (const [section, start, end] of TIMINGS) {
    patchMetadata(notebook, key, section, {
      [start]: undefined,
      [end]: undefined,
      duration: undefined
    });
  }
}
