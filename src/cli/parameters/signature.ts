// Which parameters a notebook takes, and where their values go.
import { matchingTags } from '../../core/notebook/marks';
import { withCandidates } from '../../core/notebook/naming';
import type { Cell } from '../../core/notebook/notebook';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { InputError } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import { nearest } from '../../core/util/nearest';
import { kernelWish } from '../../core/verify/kernelChoice';
import { INJECTED_TAG, type NotebookFile } from '../notebook/file';
import type { Declaration, ReadDeclarations } from './declaration';
import { readR } from './r';
import type { Language } from './source';

const IDENTIFIERS: Record<Language, RegExp> = {
  python: /[\p{L}_][\p{L}\d_]*/gu,
  r: /[\p{L}.][\p{L}\d._]*/gu
};

let pythonReader: Promise<ReadDeclarations> | undefined;

/** `problem` is a sentence. The error goes on to suggest the nearest name, and lists them all. */
export function unknownName(
  problem: string,
  name: string,
  known: readonly string[]
): InputError {
  if (!known.length) {
    return new InputError(problem);
  }
  const meant = nearest(name, known);
  return withCandidates(
    `${problem}${meant ? ` Did you mean "${meant}"?` : ''} The parameters are:`,
    known
  );
}

/** Null for a language in which no values can be written. */
export function languageOf({ content }: NotebookFile): Language | null {
  const { name, language } = kernelWish(asObject(content.metadata));
  const spoken = language ?? (name === 'ir' ? 'r' : null);
  return spoken === 'python' || spoken === 'r' ? spoken : null;
}

export class Signature {
  /** The index of the first cell with each tag, or -1. */
  readonly tagged: number;
  readonly injected: number;
  /** A name that is assigned twice has its last default. */
  readonly parameters: ReadonlyMap<string, Declaration>;

  private constructor(
    private readonly _name: string,
    readonly language: Language,
    private readonly _cells: readonly Cell[],
    private readonly _read: ReadDeclarations
  ) {
    [this.tagged, this.injected] = ['parameters', INJECTED_TAG].map(tag =>
      _cells.findIndex(
        cell => cell.type === 'code' && matchingTags(cell, [tag]).length
      )
    );
    const declared = this.tagged < 0 ? [] : _read(_cells[this.tagged].source);
    if (!declared) {
      throw new InputError(
        `Cannot read the parameters of ${_name}: cell ${this.tagged + 1} has a syntax error.`
      );
    }
    this.parameters = new Map(declared.map(each => [each.name, each]));
  }

  /** Throws `InputError` for a notebook that is in neither Python nor R. */
  static async of(file: NotebookFile): Promise<Signature> {
    const { name, content } = file;
    const language = languageOf(file);
    if (!language) {
      throw new InputError(
        `${name} cannot take parameters: it is in neither Python nor R. Let it read its values from the environment.`
      );
    }
    const read =
      language === 'r'
        ? readR
        : await (pythonReader ??= import('./python').then(python =>
            python.loadPythonReader()
          ));
    const cells = new StoredNotebook(name, content).cells();
    return new Signature(name, language, cells, read);
  }

  /** Throws `InputError` unless a value with this name would reach the notebook's code. */
  check(name: string): void {
    const problem = `${this._name} has no parameter "${name}"`;
    if (this.tagged >= 0) {
      if (!this.parameters.has(name)) {
        throw unknownName(`${problem}.`, name, [...this.parameters.keys()]);
      }
      return;
    }
    const namesIt = (code: string | null): boolean =>
      code?.match(IDENTIFIERS[this.language])?.includes(name) ?? false;
    const users = this._cells.filter(
      ({ type, source }, index) =>
        type === 'code' && index !== this.injected && namesIt(source)
    );
    if (!users.length) {
      throw new InputError(
        `${problem}: no cell is tagged "parameters", and no code uses that name.`
      );
    }
    // A value on top is lost if the first line to name it assigns it.
    const [{ key, source }] = users;
    const own = this._read(source)?.find(each => each.name === name);
    const isFallback = /\bNameError\b|\b(globals|locals|dir)\(\)/.test(source);
    if (own && !namesIt(own.default) && !isFallback) {
      throw new InputError(
        `${problem}: cell ${Number(key) + 1} would overwrite its value. Tag that cell "parameters".`
      );
    }
  }
}
