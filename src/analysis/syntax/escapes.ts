/** Finds IPython's own syntax in a cell, by the rules of its input transformer. */

export interface Escape {
  readonly name: string;
  readonly argument: string;
  readonly text: string | null;
  /** Counted from 0 in the source that was scanned. */
  readonly row: number;
}

interface Unescaped {
  /** Line for line the source, with `PLACEHOLDER` + index for each escape. */
  readonly python: string;
  readonly escapes: readonly Escape[];
}

export const PLACEHOLDER = '__nbwarden_magic_';

const PROMPT = /^[ \t]*(?:>>>|In \[\d+\]:)(?: |$)/;
const ANY_PROMPT = /^[ \t]*(?:>>>|\.{3,}:?|In \[\d+\]:)(?: |$)/;
const HELP = /^%{0,2}[\p{L}_*][\p{L}\p{N}_*.[\]-]*(?=\?\??\s*$)/u;

/** Undoes what pasting does: prompts, and an indent on the first line. */
function tidy(lines: string[], first: number): string[] {
  if (PROMPT.test(lines[first])) {
    return lines.map(line => line.replace(ANY_PROMPT, ''));
  }
  const indent = /^[ \t]*/.exec(lines[first])![0];
  return lines.map(line =>
    line.startsWith(indent) ? line.slice(indent.length) : line
  );
}

function command(text: string, row: number): Escape {
  const rest = text.replace(/^(?:!!?|\?\??|%)/, '').trim();
  if (text[0] !== '%') {
    return { name: text[0], argument: rest, text: null, row };
  }
  const name = /^\S*/.exec(rest)![0];
  return { name, argument: rest.slice(name.length).trim(), text: null, row };
}

/** Follows strings and brackets from line to line. */
class Scanner {
  private quote = '';
  private depth = 0;
  private continued = false;

  get atStatement(): boolean {
    return this.quote === '' && this.depth === 0 && !this.continued;
  }

  /** Reads a line up to the escape in `x = !cmd`, and returns its column, or -1. */
  read(line: string): number {
    this.continued = false;
    for (let at = 0; at < line.length; at++) {
      const char = line[at];
      if (char === '\\') {
        this.continued = ++at === line.length;
      } else if (this.quote) {
        if (line.startsWith(this.quote, at)) {
          at += this.quote.length - 1;
          this.quote = '';
        }
      } else if (char === '#') {
        break;
      } else if (char === '"' || char === "'") {
        const triple = char.repeat(3);
        this.quote = line.startsWith(triple, at) ? triple : char;
        at += this.quote.length - 1;
      } else if ('([{'.includes(char)) {
        this.depth++;
      } else if (')]}'.includes(char)) {
        this.depth = Math.max(0, this.depth - 1);
      } else if (char === '=' && this.depth === 0) {
        const gap = /^[ \t]*(?=!|%[a-z_])/i.exec(line.slice(at + 1));
        if (gap) {
          return at + 1 + gap[0].length;
        }
      }
    }
    if (this.quote.length === 1 && !this.continued) {
      this.quote = '';
    }
    return -1;
  }
}

export function unescape(source: string): Unescaped {
  const raw = source.split('\n');
  const first = raw.findIndex(line => line.trim() !== '');
  const lines = first < 0 ? raw : tidy(raw, first);
  if (lines[first]?.startsWith('%%') && !HELP.test(lines[first])) {
    const text = lines.slice(first + 1).join('\n');
    return {
      python: PLACEHOLDER + 0,
      escapes: [{ ...command(lines[first].slice(1), first), text }]
    };
  }

  const escapes: Escape[] = [];
  const scanner = new Scanner();
  for (let row = 0; row < lines.length; row++) {
    const line = lines[row];
    const code = scanner.atStatement ? line.trimStart() : '';
    const help = code.includes('?') && HELP.exec(code);
    const column =
      help || /^[!%?]/.test(code)
        ? line.length - code.length
        : scanner.read(line);
    if (column < 0) {
      continue;
    }
    const start = row;
    const pieces = [help ? `?${help[0]}` : line.slice(column)];
    while (lines[row].endsWith('\\') && row + 1 < lines.length) {
      pieces.push(pieces.pop()!.slice(0, -1), lines[row + 1]);
      lines[row++] = '';
    }
    lines[row] = '';
    lines[start] = line.slice(0, column) + PLACEHOLDER + escapes.length;
    escapes.push(command(pieces.join(' '), start));
  }
  return { python: lines.join('\n'), escapes };
}
