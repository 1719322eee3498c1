// Reads the headings in a Markdown cell.
import { Lexer, type Token } from 'marked';
import { FRONT_MATTER } from './frontMatter';

export interface Heading {
  readonly level: number;
  /** Without inline Markdown. */
  readonly title: string;
}

const MAY_HOLD_HEADING = /^ {0,3}(?:#|[=-]+[ \t]*$)/m;
const INLINE_MARKUP = /[\\`*_~[<&]/;
const ENTITIES = new Map([
  ['&amp;', '&'],
  ['&lt;', '<'],
  ['&gt;', '>'],
  ['&quot;', '"'],
  ['&nbsp;', ' ']
]);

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
      return token.type === 'codespan'
        ? text
        : text.replace(/&\w+;/g, entity => ENTITIES.get(entity) ?? entity);
    })
    .join('');
}

export function plainText(markdown: string): string {
  const text = INLINE_MARKUP.test(markdown)
    ? textOf(Lexer.lexInline(markdown))
    : markdown;
  return text.replace(/\s+/g, ' ').trim();
}

/** JupyterLab takes formulas out first, so a lone `=` in one underlines nothing. */
function endsInsideFormula(text: string): boolean {
  return (
    text.split('$$').length % 2 === 0 ||
    text.split('\\begin{').length > text.split('\\end{').length
  );
}

export function headingsOf(markdown: string): Heading[] {
  if (!MAY_HOLD_HEADING.test(markdown)) {
    return [];
  }
  const body = markdown
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(FRONT_MATTER, '');
  return new Lexer()
    .blockTokens(body, [])
    .flatMap(token =>
      token.type === 'heading' &&
      (token.raw.trimStart().startsWith('#') || !endsInsideFormula(token.text))
        ? [{ level: token.depth, title: plainText(token.text) }]
        : []
    );
}
