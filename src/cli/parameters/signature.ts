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
import { UNKNOWN, type Shape } from './shape';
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
  /** What each cell with the tag `parameters` declares, by its index. */
  readonly tagged = new Map<number, readonly Declaration[]>();
  /** The indexes of the cells that an earlier run injected. */
  readonly injected: readonly number[];
  /** A name that is assigned twice has its last default. */
  readonly parameters: ReadonlyMap<string, Declaration>;

  private constructor(
    private readonly _name: string,
    readonly language: Language,
    private readonly _cells: readonly Cell[],
    private readonly _read: ReadDeclarations
  ) {
    const indexesWith = (tag: string): number[] =>
      _cells.flatMap((cell, index) =>
        cell.type === 'code' && matchingTags(cell, [tag]).length ? index : []
      );
    this.injected = indexesWith(INJECTED_TAG);
    for (const index of indexesWith('parameters')) {
      const own = _read(_cells[index].source);
      if (!own) {
        throw new InputError(
          `Cannot read the parameters of ${_name}: cell ${index + 1} has a syntax error.`
        );
      }
      this.tagged.set(index, own);
    }
    const declared = [...this.tagged.values()].flat();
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

  shapeOf(name: string): Shape {
    return this.parameters.get(name)?.shape ?? UNKNOWN;
  }

  /** Throws `InputError` unless a value with this name would reach the notebook's code. */
  check(name: string): void {
    const problem = `${this._name} has no parameter "${name}"`;
    if (this.tagged.size) {
      if (!this.parameters.has(name)) {
        throw unknownName(`${problem}.`, name, [...this.parameters.keys()]);
      }
      return;
    }
    const namesIt = (code: string | null): boolean =>
      code?.match(IDENTIFIERS[this.language])?.includes(name) ?? false;
    const users = this._cells.filter(
      ({ type, source }, index) =>
        type === 'code' && !this.injected.includes(index) && namesIt(source)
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
