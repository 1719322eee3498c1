/** Hashes of the code that feeds a cell's targets, so that an approval can end when it changes. */
import { hashText } from '../../core/util/hash';
import { entry, firstIndex } from '../util/collections';
import { type Expr, partsOf } from '../syntax/ast';
import type { Evaluator } from './evaluator';
import { argumentFor, type Frame } from './frames';
import { reachHasher } from './hashes';
import { localScope } from './names';
import { DIRECTORY, globalName, type Outline, type Site } from './outline';
import type { Arrival } from './trails';

/** Stands for whatever a star import or `%run` may bind. */
const ANY_NAME = '*';

/** A piece of code, and those that feed it. */
interface Input {
  hash(): string;
  feeders(): Input[];
  readonly isImport?: true;
}

const sourceHashes = new WeakMap<object, string>();

export function sourceHash(holder: object, source: string): string {
  return entry(sourceHashes, holder, () => hashText(source));
}

export class Inputs {
  /** For each name and `.field`, the cells that bind or change it. */
  private readonly writers = new Map<string, number[]>();
  private readonly inputs = new Map<string, Input>();
  private readonly hashOf = reachHasher<Input>(
    input => input.feeders(),
    input => input.hash()
  );

  constructor(
    private readonly cells: readonly { outline: Outline; source: string }[],
    private readonly evaluator: Evaluator,
    private readonly mutated: ReadonlySet<string>,
    /** A hash of the code in modules that a cell, or the function of that name, reaches; empty if none. */
    private readonly moduleHash: (code: number | string) => string
  ) {
    cells.forEach(({ outline }, cell) => {
      const names = new Set([
        ...outline.scope.bindings.keys(),
        ...outline.mutated,
        ...[...outline.fields.keys()].map(field => `.${field}`),
        ...(outline.opaque || outline.starImports.length ? [ANY_NAME] : [])
      ]);
      names.forEach(name => entry(this.writers, name, () => []).push(cell));
    });
  }

  /** For all that the cell reads. */
  ofCell(cell: number): string {
    return this.hash(this.read(cell), this.moduleHash(cell));
  }

  /** For those of its targets that are not exactly known. */
  ofTargets(cell: number, arrivals: readonly Arrival[]): string {
    const unknown = arrivals.filter(({ targets }) =>
      targets.some(({ target }) => target === null)
    );
    return this.hash(
      this.feeding(cell, unknown),
      unknown.length ? this.moduleHash(cell) : ''
    );
  }

  /** Whether nothing but imports feeds this target of the cell, or without one, all that it reads. */
  isSelfContained(cell: number, arrival?: Arrival): boolean {
    const found = new Set(
      arrival ? this.feeding(cell, [arrival]) : this.read(cell)
    );
    for (const input of found) {
      if (!input.isImport) {
        return false;
      }
      input.feeders().forEach(one => found.add(one));
    }
    return true;
  }

  private feeding(cell: number, arrivals: readonly Arrival[]): Input[] {
    const found = new Set<Input>();
    const seen = new Map<Frame, Set<Expr>>();
    const queue: [Site, Frame][] = [];
    const add = (inputs: readonly Input[]) =>
      inputs.forEach(one => found.add(one));
    for (const { trail, frame } of arrivals) {
      const { subjects } = trail.cause.hit;
      if (!frame || !subjects) {
        return this.read(cell);
      }
      add(this.before(DIRECTORY, cell, false));
      subjects.forEach(site => queue.push([site, frame]));
    }
    const { outline } = this.cells[cell];
    for (const [site, frame] of queue) {
      const { expr } = site;
      const visited = entry(seen, frame, () => new Set<Expr>());
      if (visited.has(expr)) {
        continue;
      }
      visited.add(expr);
      partsOf(expr).forEach(part =>
        queue.push([{ ...site, expr: part }, frame])
      );
      if (expr.kind === 'attribute') {
        add(this.before(`.${expr.name}`, cell + 1, false));
      }
      if (expr.kind !== 'name') {
        continue;
      }
      const scope = localScope(expr.id, site.scope);
      if (!scope && site.scope.module) {
        continue;
      }
      const {
        found: bindings,
        isSure,
        isCut
      } = this.evaluator.reaching(expr.id, scope, site, frame);
      if (
        isCut ||
        (scope ? this.mutated : outline.mutated).has(
          globalName(expr.id, site.scope)
        )
      ) {
        return this.read(cell);
      }
      if (!scope && (!isSure || bindings.some(one => one.cell < cell))) {
        add(this.before(expr.id, cell));
      }
      for (const { binding, cell: home } of bindings) {
        const { meaning } = binding;
        if (binding.isParameter) {
          const argument = argumentFor(expr.id, scope!, frame);
          // What fills `self`, `*args` or a lambda's parameter is not followed.
          if (!argument) {
            return this.read(cell);
          }
          queue.push(argument);
        } else if ('site' in meaning && (scope || home === cell)) {
          queue.push([
            meaning.site,
            scope ? frame : this.evaluator.cellFrame(cell)
          ]);
        } else if (!scope && home === cell && meaning.kind === 'definition') {
          add([this.after(expr.id, cell)]);
        }
      }
    }
    return [...found];
  }

  private hash(inputs: readonly Input[], own: string): string {
    const hashes = [...new Set([...inputs.map(this.hashOf), own])]
      .filter(Boolean)
      .sort();
    return hashes.length ? hashText(hashes.join()) : '';
  }

  /** What a name holds before a cell runs. */
  private before(name: string, cell: number, mayBeUnseen = true): Input[] {
    const writers = this.writers.get(name) ?? [];
    const last = writers[firstIndex(writers, one => one >= cell) - 1];
    if (last !== undefined) {
      return [this.after(name, last)];
    }
    return mayBeUnseen ? this.before(ANY_NAME, cell, false) : [];
  }

  /** What a name holds after a cell that binds or changes it. */
  private after(name: string, cell: number): Input {
    return entry(this.inputs, `${cell} ${name}`, () => {
      const { outline } = this.cells[cell];
      const bindings = outline.scope.bindings.get(name) ?? [];
      const isSure = bindings.some(({ span }) => span.until === Infinity);
      const earlier = () => (isSure ? [] : this.before(name, cell, false));
      const [only] =
        bindings.length === 1 && !outline.mutated.has(name) ? bindings : [];
      // The other imports and functions of the cell do not feed it.
      if (only?.meaning.kind === 'import') {
        const { path } = only.meaning;
        return { hash: () => path, feeders: earlier, isImport: true };
      }
      const definition =
        only && outline.definitions.find(one => one.name === name);
      return definition
        ? {
            hash: () =>
              sourceHash(definition, definition.source) + this.moduleHash(name),
            feeders: () => [
              ...earlier(),
              ...this.atAnyTime(definition.mentions)
            ]
          }
        : { hash: () => name, feeders: () => [...earlier(), this.whole(cell)] };
    });
  }

  /** A function reads its globals whenever it is called. */
  private atAnyTime(names: Iterable<string>): Input[] {
    return [...names]
      .filter(name => this.writers.has(name))
      .map(name =>
        entry(this.inputs, `any ${name}`, () => ({
          hash: () => name,
          feeders: () =>
            this.writers.get(name)!.map(cell => this.after(name, cell))
        }))
      );
  }

  private whole(cell: number): Input {
    const { source } = this.cells[cell];
    return entry(this.inputs, `${cell}`, () => ({
      hash: () =>
        hashText(source.replaceAll('\r\n', '\n')) + this.moduleHash(cell),
      feeders: () => this.read(cell)
    }));
  }

  private read(cell: number): Input[] {
    const { mentions, definitions } = this.cells[cell].outline;
    return [
      ...[DIRECTORY, ...mentions].flatMap(name =>
        this.before(name, cell, /^[\p{L}_]/u.test(name))
      ),
      ...definitions.flatMap(one => this.atAnyTime(one.mentions))
    ];
  }
}
