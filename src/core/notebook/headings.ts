// Reads the headings in a Markdown cell.
import { Lexer, Parser, type Token } from 'marked';
import { FRONT_MATTER } from './frontMatter';

export interface Heading {
  readonly level: number;
  /** Without inline Markdown. */
  readonly title: string;
}

const MAY_HOLD_HEADING = /^ {0,3}(?:#|[=-]+[ \t]*$)|<h[1-6]/im;
const INLINE_MARKUP = /[\\`*_~[<&]/;
const HTML_HEADING = /<h([1-6])(?:\s[^<>]*)?>([^]*?)(?=<\/?h[1-6][\s>]|$)/gi;
const HIDDEN_HTML =
  /<!--[^]*?(?:-->|$)|<(script|style|textarea)\b[^]*?(?:<\/\1|$)/gi;
/** JupyterLab's table of contents leaves out a heading with one of these classes. */
const UNLISTED = /\sclass="[^"]*\b(?:jp-toc-ignore|tocSkip)\b/;
const ENTITIES = new Map([
  ['&amp;', '&'],
  ['&lt;', '<'],
  ['&gt;', '>'],
  ['&quot;', '"'],
  ['&apos;', "'"],
  ['&nbsp;', ' ']
]);

function decodeEntities(text: string): string {
  return text.replace(/&(?:#(\d+|x[\da-f]+)|\w+);/gi, (entity, number) => {
    const code = Number(`0${number}`);
    return code <= 0x10ffff
      ? String.fromCodePoint(code)
      : (ENTITIES.get(entity) ?? entity);
  });
}

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim();

function textOf(tokens: readonly Token[]): string {
  return tokens
    .map(token => {
      if (token.type === 'html') {
        return '';
      }
      if ('tokens' in token && token.tokens) {
        return textOf(token.tokens);
      }
      const text = 'text' in token ? String(token.text) : ' ';
      return token.type === 'codespan' ? text : decodeEntities(text);
    })
    .join('');
}

export function plainText(markdown: string): string {
  const text = INLINE_MARKUP.test(markdown)
    ? textOf(Lexer.lexInline(markdown))
    : markdown;
  return oneLine(text);
}

/** JupyterLab takes formulas out first, so a lone `=` in one underlines nothing. */
function endsInsideFormula(text: string): boolean {
  return (
    text.split('$$').length % 2 === 0 ||
    text.split('\\begin{').length > text.split('\\end{').length
  );
}

function htmlHeadings(html: string): Heading[] {
  return [...html.replace(HIDDEN_HTML, '').matchAll(HTML_HEADING)]
    .filter(([element]) => !UNLISTED.test(element))
    .map(([, level, inner]) => ({
      level: Number(level),
      title: oneLine(decodeEntities(inner.replace(/<\/?[a-z][^<>]*>/gi, '')))
    }));
}

/** Those that JupyterLab lists, and so none inside a quotation or a list. */
function headingsInBlock(token: Token): Heading[] {
  switch (token.type) {
    case 'heading':
      return token.raw.trimStart().startsWith('#') ||
        !endsInsideFormula(token.text)
        ? [{ level: token.depth, title: plainText(token.text) }]
        : [];
    case 'html':
      return htmlHeadings(token.raw);
    case 'paragraph':
      return /<h[1-6]/i.test(token.text)
        ? htmlHeadings(Parser.parseInline(Lexer.lexInline(token.text)))
        : [];
    default:
      return [];
  }
}

export function headingsOf(markdown: string): Heading[] {
  if (!MAY_HOLD_HEADING.test(markdown)) {
    return [];
  }
  const body = markdown
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(FRONT_MATTER, '');
  return new Lexer().blockTokens(body, []).flatMap(headingsInBlock);
}
