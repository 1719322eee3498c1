/** Finds the syntax errors that the parser lets pass. */
import { Unreadable } from './ast';
import { type Node, optional } from './tree';

/**
 * The grammar lets through some slips that Python refuses. A cell with one of
 * them binds nothing, so it must not be taken to replace an earlier binding.
 */
export function validate(module: Node, python: string): void {
  /** Null for a statement that does not start its line. */
  const indentOf = ({ start }: Node): string | null => {
    let from = start;
    while (python[from - 1] === ' ' || python[from - 1] === '\t') {
      from--;
    }
    const startsLine =
      from === 0 || (python[from - 1] === '\n' && python[from - 2] !== '\\');
    return startsLine ? python.slice(from, start) : null;
  };
  const textOf = (node: Node) => python.slice(node.start, node.end);

  const isValid = (
    node: Node,
    inFunction: boolean,
    inLoop: boolean
  ): boolean => {
    const { type, children } = node;
    switch (type) {
      case 'module':
      case 'block': {
        const indents = new Set([
          ...children.map(indentOf),
          type === 'module' ? '' : null
        ]);
        indents.delete(null);
        return indents.size <= 1 && (type === 'module' || children.length > 0);
      }
      case 'return_statement':
      case 'nonlocal_statement':
        return inFunction;
      case 'break_statement':
      case 'continue_statement':
        return inLoop;
      case 'try_statement':
        return children.length > 1;
      case 'argument_list': {
        const first = children.findIndex(
          child => child.type === 'keyword_argument'
        );
        const rest =
          first < 0
            ? []
            : children
                .slice(first)
                .filter(child => !child.type.endsWith('_splat'));
        const keywords = rest.flatMap(child =>
          child.type === 'keyword_argument'
            ? textOf(optional(child, 'name')!)
            : []
        );
        return new Set(keywords).size === rest.length;
      }
      case 'parameters': {
        const star = children.findIndex(child => textOf(child).startsWith('*'));
        const hasDefault = (star < 0 ? children : children.slice(0, star))
          .filter(child => child.type !== 'positional_separator')
          .map(child => child.type.endsWith('default_parameter'));
        return hasDefault.every((has, index) => has || !hasDefault[index - 1]);
      }
      default:
        return true;
    }
  };

  const visit = (node: Node, inFunction: boolean, inLoop: boolean): void => {
    if (!isValid(node, inFunction, inLoop)) {
      throw new Unreadable();
    }
    const isFunction = node.type === 'function_definition';
    const isLoop =
      node.type === 'for_statement' || node.type === 'while_statement';
    for (const child of node.children) {
      visit(child, inFunction || isFunction, isLoop || (inLoop && !isFunction));
    }
  };
  visit(module, false, false);
}
