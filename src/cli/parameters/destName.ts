// Fills in each `{name}` in the path of `--dest`.
import { InputError, messageOf } from '../../core/util/errors';
import { absolute } from '../system/files';
import { namesIn, type Given } from './given';
import { numberIn, textOf, type Value } from './values';

/** The two formats of Python's that keep file names in order: `03d` and `.2f`. */
function formatted(given: Value, format: string, field: string): string {
  // A text parameter keeps the spelling of a number, such as `03`.
  const value = typeof given === 'string' ? (numberIn(given) ?? given) : given;
  const width = /^0(\d{1,2})d?$/.exec(format)?.[1];
  const places = /^\.(\d{1,2})f$/.exec(format)?.[1];
  if (width && typeof value === 'bigint') {
    const [, sign, digits] = /^(-?)(.*)/.exec(String(value))!;
    return sign + digits.padStart(Number(width) - sign.length, '0');
  }
  if (places && (typeof value === 'bigint' || typeof value === 'number')) {
    return Number(value).toFixed(Number(places));
  }
  throw new InputError(
    `--dest: ${field} cannot show ${textOf(value)}. Use {name}, {name:03d} for an integer, or {name:.2f} for a number.`
  );
}

/** A value is one part of a name, and never leads to another folder. */
const withinName = (text: string): string =>
  text.replace(/[/\\\p{Cc}]|^~|^\.\.?$/gu, found => '_'.repeat(found.length));

/** Without parameters, braces are part of the name. With them, `{{` and `}}` are. */
export function destFor(template: string, given: Given): string {
  if (!namesIn(given).length) {
    return template;
  }
  return template.replace(
    /\{\{|\}\}|\{([^{}:]*)(?::([^{}]*))?\}/g,
    (field, name?: string, format?: string) => {
      if (name === undefined) {
        return field[0];
      }
      const value = given.values.get(name);
      if (value === undefined) {
        throw new InputError(
          given.secrets.has(name)
            ? `--dest: ${field} is a secret, which cannot be part of a file's name.`
            : `--dest: ${field} has no value. There are values for: ${[...given.values.keys()].join(', ') || 'none'}.`
        );
      }
      return withinName(
        format ? formatted(value, format, field) : textOf(value)
      );
    }
  );
}

/** Throws `InputError` if two rows would be saved in one file. */
export function distinctDests(
  template: string,
  runs: readonly { readonly given: Given }[]
): string[] {
  const rows = new Map<string, number>();
  return runs.map(({ given }, at) => {
    let dest: string;
    try {
      dest = destFor(template, given);
    } catch (error) {
      throw new InputError(`In row ${at + 1}, ${messageOf(error)}`);
    }
    const earlier = rows.get(absolute(dest));
    if (earlier !== undefined) {
      const fields = [...given.values.keys()].map(name => `{${name}}`);
      throw new InputError(
        `Rows ${earlier + 1} and ${at + 1} would both be saved as ${dest}. Put what tells them apart into --dest: ${fields.join(', ')}.`
      );
    }
    rows.set(absolute(dest), at);
    return dest;
  });
}
