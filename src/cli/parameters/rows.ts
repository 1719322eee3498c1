// Reads the file of `--each`: one set of values for each run.
import { firstLine } from '../../core/notebook/naming';
import { InputError } from '../../core/util/errors';
import type { NotebookFile } from '../notebook/file';
import { givenOf, readParameterFile, type Given } from './given';
import { inject, type WithValues } from './inject';
import { Signature } from './signature';
import type { TypedValue, TypedValues } from './typedValue';
import { textOf } from './values';

export interface RowRun extends WithValues {
  /** Its place among the file's rows, from 1. */
  readonly number: number;
  /** Such as `row 2: region=south`. */
  readonly label: string;
}

const LONGEST_LABEL = 80;

async function yamlRows(text: string, file: string): Promise<TypedValues[]> {
  const { parseYaml } = await import('./yaml');
  const rows = parseYaml(text, file) ?? [];
  if (
    !Array.isArray(rows) ||
    !rows.every(row => row instanceof Map && row.size)
  ) {
    throw new InputError(
      `${file} must hold a list in which each item has names with values, such as "- region: north".`
    );
  }
  return rows;
}

async function readRows(
  file: string,
  signature: Signature
): Promise<TypedValues[]> {
  const text = readParameterFile(file);
  const rows = /\.(ya?ml|json)$/i.test(file)
    ? await yamlRows(text, file)
    : await (await import('./csv')).csvRows(text, file, signature);
  if (!rows.length) {
    throw new InputError(`${file} has no row of values.`);
  }
  return rows;
}

/**
 * A row's values go before those that all rows share.
 * Throws `InputError` for a file with no row, or with one that is not clear.
 */
export async function runsOfRows(
  notebook: NotebookFile,
  rowsFile: string,
  shared: Given<TypedValue>
): Promise<RowRun[]> {
  const signature = await Signature.of(notebook);
  return (await readRows(rowsFile, signature)).map((row, at) => {
    const { file, given } = inject(
      notebook,
      signature,
      givenOf(new Map([...shared.values, ...row]), shared.secrets)
    );
    const values = [...row.keys()]
      .filter(name => given.values.has(name))
      .map(name => `${name}=${textOf(given.values.get(name)!)}`)
      .join(', ');
    const label = `row ${at + 1}: ${file.secrets?.hide(values) ?? values}`;
    return {
      file,
      given,
      number: at + 1,
      label: firstLine(label.replace(/\s+/g, ' '), LONGEST_LABEL)
    };
  });
}
