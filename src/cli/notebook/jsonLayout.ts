import { isObject } from '../../core/json';
import { ExactNumber, membersAt, type Span } from './jsonBytes';

/** Bytes of a file, in pieces so that none has to hold them all. */
export type Pieces = (Buffer | string)[];

/** A new value for a member, given the old one's place and its depth; undefined removes it. */
export type Change = (
  old: Span | undefined,
  depth: number
) => Pieces | undefined;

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

  print(value: unknown, depth: number): string {
    if (value instanceof ExactNumber) {
      return value.text;
    }
    if (!Array.isArray(value) && !isObject(value)) {
      return JSON.stringify(value ?? null);
    }
    const items = Array.isArray(value)
      ? value.map(item => this.print(item, depth + 1))
      : Object.entries(value)
          .sort(byKey)
          .map(([key, item]) => this._key(key) + this.print(item, depth + 1));
    const [open, close] = Array.isArray(value) ? '[]' : '{}';
    const gap = this._break(depth + 1);
    return items.length
      ? `${open}${gap}${items.join(`,${gap}`)}${this._break(depth)}${close}`
      : open + close;
  }

  set(value: unknown): Change {
    return (_, depth) =>
      value === undefined ? undefined : [this.print(value, depth)];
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

  private _key(key: string): string {
    return `${JSON.stringify(key)}: `;
  }

  private _break(depth: number): string {
    return this._newline + this._indent.repeat(depth);
  }
}
