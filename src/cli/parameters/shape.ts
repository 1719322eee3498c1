// What a parameter holds, as far as that decides how a typed value is read.

export type Shape =
  | { readonly kind: 'text'; readonly isAnnotated?: boolean }
  | { readonly kind: 'number' | 'unknown' }
  | {
      readonly kind: 'collection';
      readonly items: Shape;
      /** For the keys that a mapping's default has. */
      readonly fields?: ReadonlyMap<string, Shape>;
    };

export const UNKNOWN: Shape = { kind: 'unknown' };

const OPTIONAL = /^Optional\[(.*)\]$|^None\|(.*)$|^(.*)\|None$/;
const SEQUENCE =
  /^(?:list|tuple|set|frozenset|sequence|iterable|collection)\[(.*?)(?:,\.\.\.)?\]$/i;
const MAPPING = /^(?:dict|mapping)\[\w+,(.*)\]$/i;

/** Without spaces, quotes, the names of modules, or the choice of `None`. */
export function plainType(annotation: string): string {
  const type = annotation
    .replace(/\s|\b(?:[a-z]\w*\.)+/g, '')
    .replace(/^(["'])(.*)\1$/, '$2');
  return OPTIONAL.exec(type)?.slice(1).find(Boolean) ?? type;
}

export function shapeOfAnnotation(annotation: string): Shape | undefined {
  const type = plainType(annotation);
  const items = (SEQUENCE.exec(type) ?? MAPPING.exec(type))?.[1];
  if (items !== undefined) {
    return { kind: 'collection', items: shapeOfAnnotation(items) ?? UNKNOWN };
  }
  if (/^(?:int|float)$/.test(type)) {
    return { kind: 'number' };
  }
  return /^(?:\w+\|)*(?:str|Path)(?:\|\w+)*$|^Literal\[["']/.test(type)
    ? { kind: 'text', isAnnotated: type === 'str' }
    : undefined;
}

/** Its items have a shape if all those of the default are of one kind. */
export function collectionOf(
  items: readonly Shape[],
  fields?: ReadonlyMap<string, Shape>
): Shape {
  const [first = UNKNOWN] = items;
  const isUniform = items.every(({ kind }) => kind === first.kind);
  return { kind: 'collection', items: isUniform ? first : UNKNOWN, fields };
}

/** That of a list's items, or of a mapping's value for this key. */
export function innerShape(shape: Shape, key?: string): Shape {
  if (shape.kind !== 'collection') {
    return shape.kind === 'text' ? { kind: 'text' } : shape;
  }
  return (key !== undefined && shape.fields?.get(key)) || shape.items;
}
