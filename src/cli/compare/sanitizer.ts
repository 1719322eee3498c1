// Reads nbval's sanitise file, and has Python apply it, since its patterns are Python's.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { InputError } from '../../core/util/errors';
import { ownPython } from '../kernels/relay';
import { absolute, readText, shown } from '../system/files';

/** From the bundle's folder. */
const SCRIPT = '../../../sanitize.py';
/** A pattern can backtrack for years. */
const LIMIT_SECONDS = 60;

export interface Rule {
  readonly regex: string;
  readonly replace: string;
  /** Of its `regex:`, from 1. */
  readonly line: number;
}

/** Spaces count, apart from the one after the colon. */
export function parseRules(text: string, name: string): Rule[] {
  const entries = text.split(/\r\n?|\n/).flatMap((content, at) => {
    if (/^\s*(?:$|[#;[])/.test(content)) {
      return [];
    }
    const [, key = '', value] =
      /^\s*(regex|replace)\s*:\s?(.*)$/is.exec(content) ?? [];
    return { key: key.toLowerCase(), value, line: at + 1 };
  });
  const rules = new Map<string, Rule>();
  for (let at = 0; at < entries.length; at += 2) {
    const [{ key, value, line }, next] = [entries[at], entries[at + 1]];
    if (key !== 'regex' || !value) {
      throw new InputError(
        `${name}, line ${line}: expected "regex: PATTERN". Start a comment with #.`
      );
    }
    if (next?.key !== 'replace') {
      throw new InputError(
        `${name}, line ${line}: this regex needs a line "replace: TEXT" after it.`
      );
    }
    rules.set(value, { regex: value, replace: next.value, line });
  }
  return [...rules.values()];
}

export class Sanitizer {
  private constructor(
    readonly rules: readonly Rule[],
    private readonly _name: string
  ) {}

  /** Throws `InputError` that names the line of a rule that is wrong. */
  static async open(file: string): Promise<Sanitizer> {
    const name = shown(absolute(file));
    const text = readText(absolute(file));
    if (text === null) {
      throw new InputError(`The sanitise file ${name} does not exist.`);
    }
    const sanitizer = new Sanitizer(parseRules(text, name), name);
    await sanitizer.apply(['']);
    return sanitizer;
  }

  /** `notes` are about rules that were probably meant to match, and did not. */
  apply(
    given: readonly string[]
  ): Promise<{ texts: string[]; notes: string[] }> {
    const script = fileURLToPath(new URL(SCRIPT, import.meta.url));
    return new Promise((resolve, reject) => {
      const child = execFile(
        ownPython(),
        ['-I', '-S', script],
        { maxBuffer: Infinity, timeout: LIMIT_SECONDS * 1000 },
        (error, output, complaint) => {
          if (!error) {
            const { texts, notes } = JSON.parse(output);
            const named = (note: string): string => `${this._name}, ${note}`;
            return resolve({ texts, notes: notes.map(named) });
          }
          const why =
            error.signal === 'SIGTERM'
              ? `its patterns took more than ${LIMIT_SECONDS}s. Look for one that nests + or *.`
              : complaint.trim() || error.message;
          reject(new InputError(`${this._name}, ${why}`));
        }
      );
      child.stdin?.on('error', () => undefined);
      child.stdin?.end(JSON.stringify({ rules: this.rules, texts: given }));
    });
  }
}
