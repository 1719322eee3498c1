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
