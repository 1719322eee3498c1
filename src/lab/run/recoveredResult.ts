// Puts recovered output in a cell, and changes no more than it must, so that a running cell does not flicker.
import { CodeCell, type Cell, type ICodeCellModel } from '@jupyterlab/cells';
import type { IOutput } from '@jupyterlab/nbformat';
import { JSONExt } from '@lumino/coreutils';
import type { Recovered } from '../recovery/host';

/** What to add to `shown` to get `wanted`; null if adding will not do. */
function additions(shown: IOutput[], wanted: IOutput[]): IOutput[] | null {
  const differs = shown.findIndex(
    (output, at) => !wanted[at] || !JSONExt.deepEqual(output, wanted[at])
  );
  const rest = wanted.slice(shown.length);
  if (differs < 0) {
    return rest;
  }
  const [old, now] = [shown[differs], wanted[differs]];
  const hasGrown =
    differs === shown.length - 1 &&
    old.output_type === 'stream' &&
    now?.name === old.name &&
    String(now.text).startsWith(String(old.text));
  return hasGrown
    ? [
        { ...now, text: String(now.text).slice(String(old.text).length) },
        ...rest
      ]
    : null;
}

/** Keeps a request that this page sent from writing to the cell again. */
export function detachRequest(widget: Cell | undefined): void {
  const future = widget instanceof CodeCell && widget.outputArea.future;
  if (future && !future.isDisposed) {
    // An output area cannot be left without a request.
    widget.outputArea.future = {
      msg: future.msg,
      done: Promise.resolve(),
      isDisposed: true,
      dispose: () => undefined,
      registerMessageHook: () => undefined,
      removeMessageHook: () => undefined
    } as never;
  }
}

export function showRecovered(
  model: ICodeCellModel,
  { outputs, count, isRunning }: Recovered
): void {
  const wanted = outputs as IOutput[];
  // Running a cell makes it trusted. That must not extend to what came with the file.
  const more =
    model.trusted || !model.outputs.length
      ? additions(model.outputs.toJSON(), wanted)
      : null;
  if (!more) {
    model.clearExecution();
  }
  if (!model.trusted) {
    model.trusted = true;
  }
  (more ?? wanted).forEach(output => model.outputs.add(output));
  if (model.executionCount !== count) {
    model.executionCount = count;
  }
  model.executionState = isRunning ? 'running' : 'idle';
}
