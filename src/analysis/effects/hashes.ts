/** Hashes over a graph, such as that of the functions that call each other. */
import { hashText } from '../../core/util/hash';

/**
 * Gives for a node a hash of its own and of all that it reaches. Nodes that
 * reach each other are hashed as one group (Tarjan's algorithm, without
 * recursion), so the cost of all questions together is linear.
 */
export function reachHasher<Node>(
  uses: (node: Node) => readonly Node[],
  ownHash: (node: Node) => string
): (node: Node) => string {
  const hashes = new Map<Node, string>();
  const order = new Map<Node, number>();
  const edges = new Map<Node, readonly Node[]>();
  const open: Node[] = [];
  const path: { node: Node; edge: number; low: number; base: number }[] = [];
  const enter = (node: Node) => {
    path.push({ node, edge: 0, low: order.size, base: open.length });
    order.set(node, order.size);
    edges.set(node, uses(node));
    open.push(node);
  };
  return root => {
    if (!order.has(root)) {
      enter(root);
    }
    while (path.length > 0) {
      const top = path[path.length - 1];
      const next = edges.get(top.node)![top.edge++];
      if (next === undefined) {
        path.pop();
        if (top.low < order.get(top.node)!) {
          const parent = path[path.length - 1];
          parent.low = Math.min(parent.low, top.low);
          continue;
        }
        const group = open.splice(top.base);
        const below = group.flatMap(node =>
          edges.get(node)!.flatMap(used => hashes.get(used) ?? [])
        );
        const parts = [...new Set([...group.map(ownHash), ...below])];
        const hash =
          parts.length === 1 ? parts[0] : hashText(parts.sort().join());
        group.forEach(node => hashes.set(node, hash));
      } else if (!order.has(next)) {
        enter(next);
      } else if (!hashes.has(next)) {
        top.low = Math.min(top.low, order.get(next)!);
      }
    }
    return hashes.get(root)!;
  };
}
