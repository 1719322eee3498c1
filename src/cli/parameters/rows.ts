// Reads the file of `--each`: one set of values for each run.
import { firstLine } from '../../core/notebook/naming';
import { InputError } from '../../core/util/errors';
import type { NotebookFile } from '../notebook/file';
import { givenOf, readParameterFile, type Given } from './given';
import { inject } from './inject';
import { Signature } from './signature';
import { isList, isMapping, textOf, type Values } from './values';

export interface RowRun {
  /** With the row's values. */
  readonly file: NotebookFile;
  readonly given: Given;
  /** Such as `row 2: region=south`. */
  readonly label: string;
}

const LONGEST_LABEL = 80;

async function yamlRows(text: string, file: string): Promise<Values[]> {
  const { parseYaml } = await import('./yaml');
  const rows = parseYaml(text, file) ?? [];
  if (!isList(rows) || !rows.every(row => isMapping(row) && row.size)) {
    throw new InputError(
      `${file} must hold a list in which each item has names with values, such as "- region: north".`
    );
  }
  return rows as Values[];
}

async function readRows(file: string, signature: Signature): Promise<Values[]> {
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
  shared: Given
): Promise<RowRun[]> {
  const signature = await Signature.of(notebook);
  return (await readRows(rowsFile, signature)).map((row, at) => {
    const given = givenOf(new Map([...shared.values, ...row]), shared.secrets);
    const file = inject(notebook, signature, given);
    const values = [...row]
      .filter(([name]) => given.values.has(name))
      .map(([name, value]) => `${name}=${textOf(value)}`)
      .join(', ');
    const label = `row ${at + 1}: ${file.secrets?.hide(values) ?? values}`;
    return {
      file,
      given,
      label: firstLine(label.replace(/\s+/g, ' '), LONGEST_LABEL)
    };
  });
}
