// Hides the values of secret parameters in whatever a run shows or saves.
import { isObject } from '../../core/util/json';
import { parseExact, RawJson } from './jsonBytes';
import { formsOf } from './secretForms';

/** A shorter one would be found all over the output. */
export const SHORTEST_SECRET = 4;
const MASK = '***';
/** A piece of a secret is one from this length. */
const SHORTEST_PIECE = 8;
/** Hiding a chance match in these would only break a picture. */
const BINARY = /^(image\/(?!svg)|audio\/|video\/|application\/pdf$)/;

export class Secrets {
  /** The environment variables that hold them, with their values. */
  readonly variables: Readonly<Record<string, string>>;
  /** Longest first, so that one which holds another is hidden whole. */
  readonly #forms: readonly string[];
  readonly #pattern: RegExp;

  constructor(names: readonly string[]) {
    this.variables = Object.fromEntries(
      names.map(name => [name, process.env[name]!])
    );
    const values = Object.values(this.variables).map(value => value.trim());
    this.#forms = [...new Set(values.flatMap(formsOf))].sort(
      (a, b) => b.length - a.length
    );
    this.#pattern = new RegExp(
      this.#forms
        .map(form => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
        .join('|'),
      'g'
    );
  }

  hide(text: string): string {
    return text.replace(this.#pattern, MASK);
  }

  /** A copy with each text hidden, but for the members named in `spared`. With `inKeys`, keys too. */
  hideIn<T>(value: T, spared: readonly string[] = [], inKeys = false): T {
    const copy = (part: unknown): unknown => {
      if (part instanceof RawJson) {
        return this._hideInJson(part);
      }
      if (Array.isArray(part)) {
        return part.map(copy);
      }
      if (!isObject(part)) {
        return typeof part === 'string' ? this.hide(part) : part;
      }
      return Object.fromEntries(
        Object.entries(part).map(([key, item]) => [
          inKeys ? this.hide(key) : key,
          spared.includes(key) || BINARY.test(key) ? item : copy(item)
        ])
      );
    };
    return copy(value) as T;
  }

  /**
   * For text that comes in pieces: what can be shown now, and the end
   * that must wait for the next piece because a secret starts so.
   */
  hideSoFar(text: string): [shown: string, waiting: string] {
    let from = Math.max(0, text.length - this.#forms[0].length + 1);
    const found = [...text.matchAll(this.#pattern)].filter(
      match => match.index + match[0].length > from
    );
    const isStart = (end: string): boolean =>
      this.#forms.some(form => form !== end && form.startsWith(end));
    const cutsOne = (at: number): boolean =>
      found.some(
        ({ 0: form, index }) => index < at && at < index + form.length
      );
    while (
      from < text.length &&
      (cutsOne(from) || !isStart(text.slice(from)))
    ) {
      from++;
    }
    return [this.hide(text.slice(0, from)), text.slice(from)];
  }

  /** For a short text that may hold only pieces of a secret, or be cut (`…`) in the middle of one. */
  hidePieces(text: string): string {
    const whole = text.endsWith('…')
      ? `${this.hideSoFar(text.slice(0, -1))[0]}…`
      : this.hide(text);
    let [shown, hiddenTo] = ['', -1];
    for (let at = 0; at < whole.length; at++) {
      const piece = whole.slice(at, at + SHORTEST_PIECE);
      if (
        piece.length === SHORTEST_PIECE &&
        this.#forms.some(form => form.includes(piece))
      ) {
        shown += at > hiddenTo ? MASK : '';
        hiddenTo = at + SHORTEST_PIECE;
      } else if (at >= hiddenTo) {
        shown += whole[at];
      }
    }
    return shown;
  }

  private _hideInJson(json: RawJson): unknown {
    if (this.hide(json.text) === json.text) {
      return json;
    }
    const bytes = Buffer.from(json.text);
    return /^[[{]/.test(json.text)
      ? this.hideIn(
          parseExact(bytes, { start: 0, end: bytes.length }),
          [],
          true
        )
      : MASK;
  }
}
