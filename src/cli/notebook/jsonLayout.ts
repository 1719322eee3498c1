import { ExactNumber, membersAt, type Span } from './jsonBytes';

/** Bytes of a file, in pieces so that none has to hold them all. */
export type Pieces = (Buffer | string)[];

/** A new value for a member, given the old one's place and its depth; undefined removes it. */
export type Change = (
  old: Span | undefined,
  depth: number
) => Pieces | undefined;

const PIECE_LENGTH = 2 ** 16;

const byKey = ([a]: [string, unknown], [b]: [string, unknown]): number =>
  a < b ? -1 : 1;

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
    return (_, depth) => {
      const pieces: Pieces = [];
      let text = '';
      this._print(value, depth, more => {
        text += more;
        if (text.length > PIECE_LENGTH) {
          pieces.push(Buffer.from(text));
          text = '';
        }
      });
      return value === undefined ? undefined : [...pieces, text];
    };
  }

  /** Changes some members of an object. The others keep their bytes and their order. */
  edit(changes: ReadonlyMap<string, Change>): Change {
    return (old, depth) => {
      const members = old ? membersAt(this._bytes, old.start) : [];
      const keys = members.map(member => member.key);
      const printed = members.map(member => {
        const { key, keyStart, start, end } = member;
        const value = changes.has(key)
          ? changes.get(key)!(member, depth + 1)
          : [this._bytes.subarray(start, end)];
        return value && [this._bytes.subarray(keyStart, start), ...value];
      });
      for (const [key, change] of changes) {
        const value = !keys.includes(key) && change(undefined, depth + 1);
        if (value) {
          const next = keys.findIndex(other => other > key);
          const at = next < 0 ? keys.length : next;
          keys.splice(at, 0, key);
          printed.splice(at, 0, [this._key(key), ...value]);
        }
      }
      const body = printed
        .filter(member => member !== undefined)
        .flatMap((member, at) => [
          (at ? ',' : '') + this._break(depth + 1),
          ...member
        ]);
      return body.length ? ['{', ...body, `${this._break(depth)}}`] : ['{}'];
    };
  }

  private _print(
    value: unknown,
    depth: number,
    emit: (text: string) => void
  ): void {
    if (value instanceof ExactNumber) {
      return emit(value.text);
    }
    if (typeof value !== 'object' || value === null) {
      return emit(JSON.stringify(value ?? null));
    }
    const gap = this._break(depth + 1);
    let printed = 0;
    const member = (label: string, item: unknown): void => {
      emit((printed++ ? ',' : '') + gap + label);
      this._print(item, depth + 1, emit);
    };
    const isList = Symbol.iterator in value;
    emit(isList ? '[' : '{');
    if (isList) {
      for (const item of value as Iterable<unknown>) {
        member('', item);
      }
    } else {
      for (const [key, item] of Object.entries(value).sort(byKey)) {
        member(this._key(key), item);
      }
    }
    emit((printed ? this._break(depth) : '') + (isList ? ']' : '}'));
  }

  private _key(key: string): string {
    return `${JSON.stringify(key)}: `;
  }

  private _break(depth: number): string {
    return this._newline + this._indent.repeat(depth);
  }
}
