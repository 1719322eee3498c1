// The texts that code commonly makes of a secret when it shows one.

/** A line of a longer secret, such as a key, counts by itself from this length. */
const SHORTEST_LINE = 16;
/** A shorter form that has lost a part of the secret would be found by chance. */
const SHORTEST_PART = 8;

const NOT_ASCII = /[^\0-\x7f]/gu;
/** What Python's `repr` of a text escapes. */
const UNPRINTABLE = /\\|(?! )[\p{C}\p{Z}]/gu;
/** What its `ascii` does, and its `repr` of bytes. */
const NOT_PRINTABLE_ASCII = /\\|[^ -~]/gu;
const SHORT_ESCAPES = new Map([
  ['\\', '\\\\'],
  ['\n', '\\n'],
  ['\r', '\\r'],
  ['\t', '\\t']
]);

const hex = (character: string, width: number): string =>
  character.codePointAt(0)!.toString(16).padStart(width, '0');

function pythonEscape(character: string): string {
  const code = character.codePointAt(0)!;
  const [letter, width] =
    code < 0x100 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return SHORT_ESCAPES.get(character) ?? `\\${letter}${hex(character, width)}`;
}

/** The text inside a literal of Python's or of JSON's. */
function quotedForms(text: string): string[] {
  const json = JSON.stringify(text).slice(1, -1);
  const python = [UNPRINTABLE, NOT_PRINTABLE_ASCII].map(escaped =>
    text.replace(escaped, pythonEscape)
  );
  return [
    json,
    json.replace(/[^ -~]/g, found => `\\u${hex(found, 4)}`),
    ...python,
    ...python.map(form => form.replaceAll("'", "\\'"))
  ];
}

/** The part of Base64 that comes from these bytes alone, wherever in the encoded ones they lie. */
function base64Forms(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map(before =>
    Buffer.concat([Buffer.alloc(before), bytes])
      .toString('base64')
      .slice(
        Math.ceil((before * 4) / 3),
        Math.floor(((before + bytes.length) * 4) / 3)
      )
  );
  return [bytes.toString('base64'), ...inner]
    .flatMap(form => [form, form.replaceAll('+', '-').replaceAll('/', '_')])
    .filter(form => form.length >= SHORTEST_PART);
}

function urlForms(text: string): string[] {
  const url = encodeURIComponent(text).replace(
    /[!'()*]/g,
    found => `%${hex(found, 2).toUpperCase()}`
  );
  return [url, url.replaceAll('%20', '+'), url.replaceAll('%2F', '/')];
}

function htmlForms(text: string): string[] {
  const html = text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;');
  return [html, html.replaceAll('"', '&quot;').replaceAll("'", '&#x27;')];
}

/** As `str.encode` gives it, with one character for each byte. */
function encodedForms(text: string): string[] {
  const lossy = ['', '?'].map(mark => text.replace(NOT_ASCII, mark));
  return [
    Buffer.from(text).toString('latin1'),
    Buffer.from(text, 'utf16le').toString('latin1'),
    text.replace(NOT_ASCII, pythonEscape),
    text.replace(NOT_ASCII, found => `&#${found.codePointAt(0)};`),
    ...(lossy[0].trim().length >= SHORTEST_PART ? lossy : [])
  ];
}

export function formsOf(value: string): string[] {
  const lines = value
    .split(/\s*\n\s*/)
    .filter(line => line.length >= SHORTEST_LINE);
  const texts = new Set([
    value,
    value.normalize('NFC'),
    value.normalize('NFD'),
    // As a host's name.
    value.toLowerCase(),
    ...lines
  ]);
  const plain = [
    ...new Set([...texts].flatMap(it => [it, ...encodedForms(it)]))
  ];
  const quoted = [...new Set(plain.flatMap(quotedForms))];
  const isLatin1 = !/[^\0-\xff]/.test(value);
  const bytes = [
    Buffer.from(value),
    // HTTP's basic authentication is encoded so.
    ...(isLatin1 ? [Buffer.from(value, 'latin1')] : [])
  ];
  return [
    ...plain,
    ...quoted,
    // A cell that ends in `ascii(key)` shows the `repr` of that.
    ...quoted.flatMap(quotedForms),
    ...[value, ...quoted].flatMap(htmlForms),
    ...urlForms(value),
    ...bytes.flatMap(base64Forms),
    ...bytes.map(each => each.toString('hex'))
  ];
}
