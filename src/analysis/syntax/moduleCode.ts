/** One version of a project's module: what an import of it runs, and what it defines. */
import { entry, once } from '../util/collections';
import {
  type Block,
  type Expr,
  type FunctionDefinition,
  type Lambda,
  lastName,
  type Statement
} from './ast';

/** Names a function or a method in every version of its module, as `Model.fit 0` does. */
const functionKeys = new WeakMap<Lambda, string>();

function isFalseOnImport(test: Expr): boolean {
  return (
    lastName(test) === 'TYPE_CHECKING' ||
    (test.kind === 'operation' &&
      test.operator === '==' &&
      test.operands.some(one => lastName(one) === '__name__') &&
      test.operands.some(
        one => one.kind === 'string' && one.value === '__main__'
      ))
  );
}

function withoutDeadBranches(body: Block): Block {
  return body.flatMap((statement): Statement | [] => {
    if (statement.kind !== 'branch') {
      return statement;
    }
    const branches = statement.branches.filter(
      ({ tests }) => !tests.some(isFalseOnImport)
    );
    return branches.length > 0 ? { kind: 'branch', branches } : [];
  });
}

function blocksOf(statement: Statement): Block[] {
  switch (statement.kind) {
    case 'branch':
      return statement.branches.map(({ body }) => body);
    case 'loop':
      return [statement.body, statement.otherwise];
    case 'with':
      return [statement.body];
    case 'try':
      return [
        statement.body,
        ...statement.handlers.map(({ body }) => body),
        statement.cleanup
      ];
    default:
      return [];
  }
}

function isPlainFunction(statement: Statement): boolean {
  return statement.kind === 'function' && statement.decorators.length === 0;
}

export class ModuleCode {
  readonly body: Block;
  /** By top-level function or class, the source of its definitions. */
  readonly definitions = new Map<string, string>();
  /** The top-level names that its imports bind. */
  readonly imported = new Set<string>();
  private readonly functions = new Map<string, FunctionDefinition[]>();

  /** The same for two versions if a kernel can go from one to the other by replacing the code of functions. */
  readonly shape = once(() =>
    JSON.stringify(
      this.body.filter(statement => !isPlainFunction(statement)),
      (key, value) =>
        /^(?:line|code|returns)$/.test(key) ||
        (key === 'source' && typeof value === 'string')
          ? undefined
          : value
    )
  );

  /** Its top-level code but for the definitions, as text that a comment or a moved line leaves the same. */
  readonly topLevel = once(() =>
    JSON.stringify(
      this.body.filter(({ kind }) => kind !== 'function' && kind !== 'class'),
      (key, value) => (key === 'line' ? undefined : value)
    )
  );

  constructor(body: Block) {
    this.body = withoutDeadBranches(body);
    this.index(this.body, '');
  }

  /** This version of a function or a method from any version. */
  counterpart(code: Lambda): FunctionDefinition | undefined {
    const [name, position] = functionKeys.get(code)?.split(' ') ?? [];
    return this.functions.get(name)?.[Number(position)];
  }

  /** The last top-level function of that name. */
  functionNamed(name: string): FunctionDefinition | undefined {
    return this.functions.get(name)?.at(-1);
  }

  private index(block: Block, prefix: string): void {
    for (const statement of block) {
      blocksOf(statement).forEach(inner => this.index(inner, prefix));
      if (statement.kind === 'import' && !prefix) {
        this.imported.add(statement.name);
      }
      if (statement.kind !== 'function' && statement.kind !== 'class') {
        continue;
      }
      const name = prefix + statement.name;
      if (!prefix) {
        const earlier = this.definitions.get(name) ?? '';
        this.definitions.set(name, earlier + statement.source);
      }
      if (statement.kind === 'class') {
        this.index(statement.body, `${name}.`);
      } else {
        const namesakes = entry(this.functions, name, () => []);
        functionKeys.set(statement.code, `${name} ${namesakes.length}`);
        namesakes.push(statement);
      }
    }
  }
}
