// Reads rows of values from CSV. A field has no type, so it takes that of its parameter.
import { parse, type Info } from 'csv-parse/sync';
import { InputError, messageOf } from '../../core/util/errors';
import type { Signature } from './signature';
import { numberIn, typed, type Value, type Values } from './values';

interface Line {
  readonly record: string[];
  readonly info: Info;
}

const TRUTH = new Map([
  ...['true', 'yes', '1'].map(word => [word, true] as const),
  ...['false', 'no', '0'].map(word => [word, false] as const)
]);

/** Throws an error that says what was expected. */
async function valueOf(text: string, declared: string | null): Promise<Value> {
  const type = declared?.replace(/^Optional\[|\s*\|\s*None$/, '') ?? '';
  const expected = (what: string): never => {
    throw new Error(what);
  };
  if (/^(str|character)\b/.test(type)) {
    return text;
  }
  if (text === 'None') {
    return null;
  }
  if (/^(bool|logical)\b/.test(type)) {
    return TRUTH.get(text.toLowerCase()) ?? expected('true or false');
  }
  if (/^(int|integer|float|numeric)\b/.test(type)) {
    // A spreadsheet may write a thousand so.
    if (type.startsWith('int') && /^[+-]?[1-9]\d{0,2}\.\d{3}$/.test(text)) {
      expected('a whole number without separators');
    }
    const number = type.startsWith('int') ? text.replace(/\.0+$/, '') : text;
    return numberIn(number) ?? expected('a number, such as 1200 or 0.5');
  }
  if (/^(list|tuple|dict)\b/i.test(type)) {
    return /^[[{]/.test(text)
      ? (await import('./yaml')).parseYaml(text, 'the field')
      : expected('a list or a mapping, such as [1, 2] or {a: 1}');
  }
  // A code such as 007 is no number.
  return /^0\d/.test(text) ? text : typed(text);
}

function linesOf(text: string, file: string): Line[] {
  // Excel's `sep=;` line. No name holds a delimiter, so the header shows which one it is.
  const table = text.replace(/^"?sep=."?(?=[\r\n])/i, '');
  const header = /^.*[^\s,;|"].*$/m.exec(table)?.[0] ?? '';
  try {
    return parse(table.replace(/\r\n?/g, '\n'), {
      delimiter: /[,;|]/.exec(header)?.[0] ?? (/\t/.test(header) ? '\t' : ','),
      info: true,
      trim: true,
      relax_column_count: true,
      skip_records_with_empty_values: true
    }) as unknown as Line[];
  } catch (error) {
    throw new InputError(`${file} is not valid CSV: ${messageOf(error)}.`);
  }
}

function namesOf(header: Line, file: string, signature: Signature): string[] {
  const declared = [...signature.parameters.keys()];
  const names = header.record.map(title =>
    declared.includes(title)
      ? title
      : (declared.find(name => name.toLowerCase() === title.toLowerCase()) ??
        title)
  );
  for (const name of names.filter(Boolean)) {
    try {
      signature.check(name);
      if (names.indexOf(name) !== names.lastIndexOf(name)) {
        throw new Error(`"${name}" is there twice.`);
      }
    } catch (error) {
      throw new InputError(
        `${file}, line ${header.info.lines}, must name the parameters: ${messageOf(error)}`
      );
    }
  }
  return names;
}

/** An empty field gives no value. */
export async function csvRows(
  text: string,
  file: string,
  signature: Signature
): Promise<Values[]> {
  const [header, ...lines] = linesOf(text, file);
  const names = header ? namesOf(header, file, signature) : [];
  const width = names.findLastIndex(Boolean) + 1;
  const rows: Values[] = [];
  for (const { record, info } of lines) {
    const where = `${file}, line ${info.lines}`;
    if (record.length < width || record.some((it, at) => it && !names[at])) {
      throw new InputError(
        `${where}, does not have one field for each of ${names.filter(Boolean).join(', ')}. Put quotes around a value that holds the delimiter.`
      );
    }
    const row = new Map<string, Value>();
    for (const [at, field] of [...record.entries()].filter(([, it]) => it)) {
      const name = names[at];
      const type = signature.parameters.get(name)?.type ?? null;
      const value = await valueOf(field, type).catch(error => {
        throw new InputError(
          error instanceof InputError
            ? `${where}, ${name}: ${error.message}`
            : `${where}: ${name} is "${field}", but must be ${messageOf(error)}.`
        );
      });
      row.set(name, value);
    }
    rows.push(row);
  }
  return rows;
}
