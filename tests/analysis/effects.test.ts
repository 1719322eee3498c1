import { expect, test } from 'vitest';
import { analyzer, cellsOf, fixtures } from './analyzer';

/** Each cell's findings, as `line effect reason target`. */
function findings(sources: string[]) {
  const cells = cellsOf(sources);
  const facts = analyzer.facts(cells);
  return cells.map(({ key }) =>
    facts
      .cell(key)
      .findings.map(({ line, effect, shell, reason, target }) =>
        [line, shell ? 'shell' : effect, reason, target ?? ''].join(' ').trim()
      )
  );
}

test.for(fixtures('effects'))('$title', ({ sources, expected }) => {
  expect(findings(sources)).toEqual(expected);
  const crlf = sources.map(source => source.replaceAll('\n', '\r\n'));
  expect(findings(crlf)).toEqual(expected);
});
