/** What a notebook's own code does to where its imports look. Paths start at the notebook's folder. */
import { Evaluator } from '../effects/evaluator';
import { magicHits } from '../effects/magics';
import { Names } from '../effects/names';
import type { Outline, Site } from '../effects/outline';
import { describePath, literal, resolve } from '../effects/pathText';
import { itemOf, textOf, type Values } from '../effects/values';
import { type Expr, lastName, partsOf } from '../syntax/ast';

export interface AddedFolder {
  /** Null if the source does not tell. */
  readonly path: string | null;
  /** It may come before the standard library and the project's folders. */
  readonly isFirst: boolean;
}

export interface WrittenFile {
  readonly cell: number;
  /** Null if several cells write it, or one appends to it. */
  readonly text: string | null;
}

function isSysPath(expr: Expr): boolean {
  return (
    expr.kind === 'attribute' &&
    expr.name === 'path' &&
    lastName(expr.value) === 'sys'
  );
}

/** The lists that `sys.path = [a] + sys.path + [b]` joins, in order. */
function summands(expr: Expr): Expr[] {
  return expr.kind === 'operation' && expr.operator === '+'
    ? partsOf(expr).flatMap(summands)
    : [expr];
}

export class SearchPath {
  readonly added: AddedFolder[] = [];
  /** By path, the Python files that `%%writefile` cells write. */
  readonly written = new Map<string, WrittenFile>();
  private evaluator?: Evaluator;

  constructor(private readonly outlines: readonly Outline[]) {
    outlines.forEach(({ main, fields, definitions }, cell) => {
      main.sites.forEach(site => this.read(site, cell));
      for (const { units } of definitions) {
        units.forEach(({ sites }) =>
          sites.forEach(site => this.read(site, cell))
        );
      }
      for (const site of fields.get('path') ?? []) {
        const parts = summands(site.expr);
        const own = parts.findIndex(isSysPath);
        parts.forEach((expr, at) => {
          if (own >= 0 && at !== own) {
            this.add({ ...site, expr }, cell, at < own, itemOf);
          }
        });
      }
    });
  }

  private read(site: Site, cell: number): void {
    const { expr } = site;
    if (expr.kind === 'call' && expr.args.length > 0) {
      const name = lastName(expr.callee);
      const last = { ...site, expr: expr.args.at(-1)!.value };
      const isOnPath =
        expr.callee.kind === 'attribute' && isSysPath(expr.callee.value);
      if (isOnPath && name === 'extend') {
        this.add(last, cell, false, itemOf);
      } else if (
        isOnPath ? /^(?:append|insert)$/.test(name) : name === 'addsitedir'
      ) {
        this.add(last, cell, name === 'insert');
      }
    } else if (expr.kind === 'magic' && /^(?:write)?file$/.test(expr.name)) {
      const [{ text: target }] = magicHits(expr);
      const paths = target?.endsWith('.py')
        ? this.resolve([literal(target)], site, cell)
        : [];
      for (const path of paths.filter(one => one !== null)) {
        const isWhole =
          !this.written.has(path) &&
          paths.length === 1 &&
          !/(?:^|\s)(?:-a|--append)(?:\s|$)/.test(expr.argument);
        this.written.set(path, { cell, text: isWhole ? expr.text : null });
      }
    }
  }

  private add(
    site: Site,
    cell: number,
    isFirst: boolean,
    pick = (values: Values): Values => values
  ): void {
    const evaluator = this.evaluating();
    const values = pick(evaluator.values(site, evaluator.cellFrame(cell)));
    this.resolve(values, site, cell).forEach(path =>
      this.added.push({ path, isFirst })
    );
  }

  private resolve(values: Values, site: Site, cell: number): (string | null)[] {
    const evaluator = this.evaluating();
    return evaluator
      .directory(site, evaluator.cellFrame(cell))
      .flatMap(folder =>
        values.map(
          value => describePath(resolve(textOf(folder), textOf(value))).target
        )
      );
  }

  /** Most notebooks need none. */
  private evaluating(): Evaluator {
    return (this.evaluator ??= new Evaluator(
      new Names(this.outlines),
      this.outlines
    ));
  }
}
