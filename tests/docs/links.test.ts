import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';
import { marked, type Token } from 'marked';
import { expect, test } from 'vitest';

const filesIn = (folder: string, name: RegExp) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map(file => join(folder, file))
    .filter(file => name.test(file));

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...filesIn('docs', /\.md$/)
];

function tokensOf(page: string): Token[] {
  const tokens: Token[] = [];
  void marked.walkTokens(marked.lexer(readFileSync(page, 'utf8')), token => {
    tokens.push(token);
  });
  return tokens;
}

/** As GitHub makes them. */
const anchorsOf = (page: string) =>
  tokensOf(page)
    .filter(token => token.type === 'heading')
    .map(({ text }: any) =>
      text
        .toLowerCase()
        .replaceAll(/[^\w\- ]/g, '')
        .replaceAll(' ', '-')
    );

function linksOf(page: string) {
  return tokensOf(page)
    .flatMap((token: any): string[] =>
      token.type === 'html'
        ? [...token.raw.matchAll(/src(?:set)?="(.*?)"/g)].map(found => found[1])
        : (token.href ?? [])
    )
    .filter(href => !/^https?:/.test(href))
    .map(href => {
      const [path, anchor] = href.split('#');
      const file = path ? join(dirname(page), path) : page;
      return { page, href, file, anchor };
    });
}

const LINKS = PAGES.flatMap(linksOf);

test('each link leads to a file, and to one of its headings', () => {
  const broken = LINKS.filter(
    ({ file, anchor }) =>
      !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))
  );
  expect(broken.map(({ page, href }) => `${page}: ${href}`)).toEqual([]);
});

test('the first page lists every page, and every picture is shown', () => {
  const unlinked = (files: string[], links: typeof LINKS) =>
    files.filter(file => !links.some(link => link.file === file));
  const first = normalize('docs/README.md');
  expect(unlinked(filesIn('docs', /\.md$/), linksOf(first))).toEqual([first]);
  expect(unlinked(filesIn('docs', /\.(png|gif)$/), LINKS)).toEqual([]);
});

test('the pages that the source names exist', () => {
  const missing = ['src', 'python/nbwarden', 'scripts']
    .flatMap(folder => filesIn(folder, /\.(tsx?|py|mjs)$/))
    .filter(file => !/bundle|\.generated\./.test(file))
    .flatMap(
      file => readFileSync(file, 'utf8').match(/docs\/[\w/-]+\.md/g) ?? []
    )
    .filter(page => !existsSync(page));
  expect(missing).toEqual([]);
});
