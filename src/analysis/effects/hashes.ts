import { hashText } from '../../core/util/hash';

/**
 * For each function, a hash of its source and of all that it reaches. Functions
 * that call each other are hashed as one group (Tarjan's algorithm, without
 * recursion), so the cost is linear.
 */
export function functionHashes(
  uses: ReadonlyMap<string, readonly string[]>,
  sourceHash: (name: string) => string
): Map<string, string> {
  const hashes = new Map<string, string>();
  const order = new Map<string, number>();
  const open: string[] = [];
  const path: { name: string; edge: number; low: number; base: number }[] = [];
  const enter = (name: string) => {
    path.push({ name, edge: 0, low: order.size, base: open.length });
    order.set(name, order.size);
    open.push(name);
  };
  for (const root of uses.keys()) {
    if (!order.has(root)) {
      enter(root);
    }
    while (path.length > 0) {
      const top = path[path.length - 1];
      const next = uses.get(top.name)![top.edge++];
      if (next === undefined) {
        path.pop();
        if (top.low < order.get(top.name)!) {
          const parent = path[path.length - 1];
          parent.low = Math.min(parent.low, top.low);
          continue;
        }
        const group = open.splice(top.base);
        const below = group.flatMap(name =>
          uses.get(name)!.flatMap(used => hashes.get(used) ?? [])
        );
        const parts = [...new Set([...group.map(sourceHash), ...below])];
        const hash =
          parts.length === 1 ? parts[0] : hashText(parts.sort().join());
        group.forEach(name => hashes.set(name, hash));
      } else if (!order.has(next)) {
        enter(next);
      } else if (!hashes.has(next)) {
        top.low = Math.min(top.low, order.get(next)!);
      }
    }
  }
  return hashes;
}
