// Says which output is worth a backup when a run fails over it. Both hosts ask here.
import { asObject, type JsonObject } from '../util/json';

type Outputs = readonly JsonObject[];

const isError = (output: JsonObject): boolean => output.output_type === 'error';

/** The error that `closingOutput` adds, and not one of the same name that the cell raised. */
function isClosingError({ ename, evalue }: JsonObject): boolean {
  return ename === 'TimeoutError' || ename === 'MemoryError'
    ? String(evalue).startsWith('This cell ')
    : ename === 'KernelDied' || ename === 'Blocked';
}

/** A file keeps text as a list of lines. */
const textOf = (value: unknown): string =>
  typeof value === 'string'
    ? value
    : Array.isArray(value) && value.every(line => typeof line === 'string')
      ? value.join('')
      : JSON.stringify(value);

/** All the text of each stream, and all the values of each MIME type. */
function contentsOf(outputs: Outputs): Map<string, string> {
  const contents = new Map<string, string>();
  for (const output of outputs) {
    const parts =
      output.output_type === 'stream'
        ? { [String(output.name)]: output.text }
        : asObject(output.data);
    for (const [kind, value] of Object.entries(parts)) {
      const end = output.output_type === 'stream' ? '' : '\0';
      contents.set(kind, (contents.get(kind) ?? '') + textOf(value) + end);
    }
  }
  return contents;
}

/** Anything beside errors, unless it is only what nbwarden itself cut short. */
export function isWorthKeeping(outputs: Outputs): boolean {
  return !outputs.every(isError) && !outputs.some(isClosingError);
}

/** For a cell that did not succeed. One that had failed before loses nothing if it shows as much again. */
export function losesOutput(before: Outputs, after: Outputs): boolean {
  if (!isWorthKeeping(before)) {
    return false;
  }
  if (!before.some(isError)) {
    return true;
  }
  const now = contentsOf(after);
  return [...contentsOf(before)].some(
    ([kind, text]) => !now.get(kind)?.startsWith(text)
  );
}
