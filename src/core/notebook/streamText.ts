// Applies carriage returns and backspaces to printed text.
/** A stream's text after carriage returns and backspaces, as JupyterLab stores it. */
export class StreamText {
  private _finished = '';
  private _line = '';
  private _cursor = 0;

  get length(): number {
    return this._finished.length + this._line.length;
  }

  write(text: string): void {
    for (const piece of text.split(/([\r\b])/)) {
      if (piece === '\r') {
        this._cursor = 0;
      } else if (piece === '\b') {
        this._backspace();
      } else {
        this._print(piece);
      }
    }
  }

  toString(): string {
    return this._finished + this._line;
  }

  private _print(text: string): void {
    const first = text.indexOf('\n');
    const head = first < 0 ? text : text.slice(0, first);
    const end = this._cursor + head.length;
    this._line =
      this._cursor === this._line.length
        ? this._line + head
        : this._line.slice(0, this._cursor) + head + this._line.slice(end);
    this._cursor = end;
    if (first >= 0) {
      const rest = text.lastIndexOf('\n') + 1;
      this._finished += this._line + text.slice(first, rest);
      this._line = text.slice(rest);
      this._cursor = this._line.length;
    }
  }

  private _backspace(): void {
    if (this._cursor > 0) {
      this._line =
        this._line.slice(0, this._cursor - 1) +
        this._line.slice(this._cursor + 1);
      this._cursor--;
    }
  }
}
