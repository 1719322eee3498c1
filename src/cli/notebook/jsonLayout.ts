// Prints new values into a JSON file, in the layout of that file.
import { membersAt, parseExact, RawJson, type Span } from './jsonBytes';

/** Bytes of a file, made as they are read, so that nothing has to hold them all. */
export type Pieces = Iterable<Buffer | string>;

/** A new value for a member, given the old one's place and its depth; undefined removes it. */
export type Change = (
  old: Span | undefined,
  depth: number
) => Pieces | undefined;

export const PIECE_LENGTH = 2 ** 16;

const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number =>
  a < b ? -1 : 1;

export function* joined(parts: Iterable<Pieces>): Pieces {
  for (const part of parts) {
    yield* part;
  }
}

function isNested(value: unknown): value is object {
  return value instanceof RawJson
    ? /^[[{]/.test(value.text)
    : typeof value === 'object' && value !== null;
}

function scalar(value: unknown): string {
  return value instanceof RawJson ? value.text : JSON.stringify(value ?? null);
}

/** Prints JSON as Jupyter does, with the indentation and line ends of one file. */
export class Layout {
  private readonly _newline: string;
  private readonly _indent: string;

  constructor(
    private readonly _bytes: Buffer,
    root: number
  ) {
    const opening = _bytes.toString('latin1', root, root + 40);
    const match = /^\{(\r?\n)([ \t]*)/.exec(opening);
    this._newline = match?.[1] ?? '';
    this._indent = match?.[2] ?? '';
  }

  /** Undefined removes a member. An iterable is printed as a list, item by item. */
  set(value: unknown): Change {
    return (_, depth) =>
      value === undefined
        ? undefined
        : isNested(value)
          ? this._print(value, depth)
          : [scalar(value)];
  }

  /** Changes some members of an object. The others keep their bytes and their order. */
  edit(changes: ReadonlyMap<string, Change>): Change {
    return (old, depth) => {
      const members = old ? membersAt(this._bytes, old.start) : [];
      const keys = members.map(member => member.key);
      const printed = members.map((member): Pieces[] | undefined => {
        const { key, keyStart, start, end } = member;
        const value = changes.has(key)
          ? changes.get(key)!(member, depth + 1)
          : [this._bytes.subarray(start, end)];
        return value && [[this._bytes.subarray(keyStart, start)], value];
      });
      for (const [key, change] of changes) {
        const value = !keys.includes(key) && change(undefined, depth + 1);
        if (value) {
          const next = keys.findIndex(other => other > key);
          const at = next < 0 ? keys.length : next;
          keys.splice(at, 0, key);
          printed.splice(at, 0, [[this._key(key)], value]);
        }
      }
      const body = printed
        .filter(member => member !== undefined)
        .flatMap((member, at) => [
          [(at ? ',' : '') + this._break(depth + 1)],
          ...member
        ]);
      return body.length
        ? joined([['{'], ...body, [`${this._break(depth)}}`]])
        : ['{}'];
    };
  }

  /** A list of items that are printed already. */
  *list(items: Iterable<Pieces>, depth: number): Pieces {
    let opening = '[';
    for (const item of items) {
      yield opening + this._break(depth + 1);
      yield* item;
      opening = ',';
    }
    yield opening === '[' ? '[]' : `${this._break(depth)}]`;
  }

  private *_print(value: object, depth: number): Pieces {
    if (value instanceof RawJson) {
      const bytes = Buffer.from(value.text);
      const whole = { start: 0, end: bytes.length };
      return yield* this._print(parseExact(bytes, whole) as object, depth);
    }
    const isList = Symbol.iterator in value;
    const members = isList ? [] : Object.entries(value).sort(byKey);
    const items = isList
      ? (value as Iterable<unknown>)
      : members.map(([, item]) => item);
    const gap = this._break(depth + 1);
    let text = isList ? '[' : '{';
    let at = 0;
    for (const item of items) {
      text += (at ? ',' : '') + gap + (isList ? '' : this._key(members[at][0]));
      at++;
      if (isNested(item)) {
        yield text;
        yield* this._print(item, depth + 1);
        text = '';
      } else if ((text += scalar(item)).length > PIECE_LENGTH) {
        yield text;
        text = '';
      }
    }
    yield text + (at ? this._break(depth) : '') + (isList ? ']' : '}');
  }

  private _key(key: string): string {
    return `${JSON.stringify(key)}: `;
  }

  private _break(depth: number): string {
    return this._newline + this._indent.repeat(depth);
  }
}
