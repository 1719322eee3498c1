/** The entry for a key, made on first use. */
export function entry<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

/** Computes on the first call. */
export function once<T>(compute: () => T): () => T {
  let result: { value: T } | undefined;
  return () => (result ??= { value: compute() }).value;
}

/** Like `flatMap`, which costs several times as much on the short lists of a syntax tree. */
export function mapAll<T, U>(
  items: readonly T[],
  each: (item: T) => U | U[]
): U[] {
  const all: U[] = [];
  for (const item of items) {
    const result = each(item);
    if (Array.isArray(result)) {
      result.forEach(one => all.push(one));
    } else {
      all.push(result);
    }
  }
  return all;
}

/** The index of the first item that passes, in a list whose passing items all come last. */
export function firstIndex<T>(
  items: readonly T[],
  passes: (item: T) => boolean
): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = passes(items[middle]) ? [low, middle] : [middle + 1, high];
  }
  return low;
}
