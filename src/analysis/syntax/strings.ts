/** Decodes string literals. */
const SIMPLE = new Map(
  Object.entries({
    '\n': '',
    '\\': '\\',
    "'": "'",
    '"': '"',
    a: '\x07',
    b: '\b',
    f: '\f',
    n: '\n',
    r: '\r',
    t: '\t',
    v: '\v'
  })
);
const ESCAPE =
  /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{1,3}|.)/gs;

/** The value of a piece of a string literal; null if it has an escape that we cannot work out. */
export function decode(content: string, prefix: string): string | null {
  const text = /[ft]/i.test(prefix)
    ? content.replace(/\{\{|\}\}/g, pair => pair[0])
    : content;
  if (/r/i.test(prefix)) {
    return text;
  }
  let known = true;
  const value = text.replace(ESCAPE, (whole, code: string) => {
    const octal = /^[0-7]/.test(code);
    if (!octal && code.length === 1) {
      known &&= code !== 'N';
      return SIMPLE.get(code) ?? whole;
    }
    const point = octal ? parseInt(code, 8) : parseInt(code.slice(1), 16);
    known &&= point <= 0x10ffff && !/b/i.test(prefix);
    return known ? String.fromCodePoint(point) : '';
  });
  return known ? value : null;
}
