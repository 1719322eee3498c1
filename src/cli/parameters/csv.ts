// Reads rows of values from CSV. A field has no type, so it takes that of its parameter.
import { parse, type Info } from 'csv-parse/sync';
import { InputError, messageOf } from '../../core/util/errors';
import type { Declaration } from './declaration';
import { plainType, UNKNOWN, type Shape } from './shape';
import type { Signature } from './signature';
import { valueFor, type Unquoted } from './typedValue';
import { numberIn, typed, type Value, type Values } from './values';

interface Line {
  readonly record: string[];
  readonly info: Info;
}

const TRUTH = new Map([
  ...['true', 'yes', '1'].map(word => [word, true] as const),
  ...['false', 'no', '0'].map(word => [word, false] as const)
]);

/** A spreadsheet may write a thousand so. */
const GROUPED = /^[+-]?[1-9]\d{0,2}\.\d{3}$/;

/** A code such as 007 is no number. */
const untypedValue = (text: string): Value =>
  /^0\d/.test(text) ? text : typed(text);

/** An item of a list is read as a field would be, and not by YAML's rules for `NO`, `010` and `12:30`. */
function itemValue({ text, value, isFaithful }: Unquoted, shape: Shape): Value {
  if (shape.kind === 'number') {
    return numberIn(text) ?? value;
  }
  return isFaithful ? value : untypedValue(text);
}

/** Throws an error that says what was expected. */
async function valueOf(
  field: string,
  declared: Declaration | undefined,
  delimiter: string
): Promise<Value> {
  const type = plainType(declared?.type ?? '');
  const shape = declared?.shape ?? UNKNOWN;
  const expected = (what: string): never => {
    throw new Error(what);
  };
  if (/^(str|character)\b/.test(type)) {
    return field;
  }
  // A spreadsheet keeps the spaces that were typed or pasted.
  const text = field.trim().replace(/(?<=[,:[{])\u00a0/g, ' ');
  if (text === 'None') {
    return null;
  }
  if (/^(bool|logical)\b/.test(type)) {
    return TRUTH.get(text.toLowerCase()) ?? expected('true or false');
  }
  if (GROUPED.test(text) && type.startsWith('int')) {
    expected('a whole number without separators');
  }
  // Semicolons come from places where the comma is the decimal mark.
  if (GROUPED.test(text) && delimiter === ';') {
    expected(
      `${text.replace('.', '')} or ${text}0, since it is ambiguous in a file with semicolons`
    );
  }
  if (/^(int|integer|float|numeric)\b/.test(type)) {
    const number = type.startsWith('int') ? text.replace(/\.0+$/, '') : text;
    return numberIn(number) ?? expected('a number, such as 1200 or 0.5');
  }
  const isFlow = /^[[{]/.test(text);
  if (
    /^(list|tuple|dict)\b/i.test(type) ||
    (isFlow && shape.kind === 'collection')
  ) {
    return isFlow
      ? valueFor(
          (await import('./yaml')).parseYaml(text, 'the field'),
          shape,
          itemValue
        )
      : expected('a list or a mapping, such as [1, 2] or {a: 1}');
  }
  return untypedValue(text);
}

/** Excel's first line, which names the delimiter. */
const SEP_LINE = /^"?sep=(.)"?(?=[\r\n])/i;

/** No name holds a delimiter, so the header shows which one it is. */
function delimiterOf(text: string): string {
  const header = /^.*[^\s,;|"].*$/m.exec(text.replace(SEP_LINE, ''))?.[0] ?? '';
  const found = /[,;|]/.exec(header) ?? /\t/.exec(header);
  return found?.[0] ?? SEP_LINE.exec(text)?.[1] ?? ',';
}

function linesOf(text: string, delimiter: string, file: string): Line[] {
  try {
    return parse(text.replace(SEP_LINE, '').replace(/\r\n?/g, '\n'), {
      delimiter,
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
  const delimiter = delimiterOf(text);
  const [header, ...lines] = linesOf(text, delimiter, file);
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
      const declared = signature.parameters.get(name);
      const value = await valueOf(field, declared, delimiter).catch(error => {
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
