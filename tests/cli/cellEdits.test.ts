// An agent's edits of a file's bytes, and which cell is which after any edit.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CellKeys } from '../../src/cli/kept/cellKeys';
import type { CellEdit } from '../../src/cli/kept/document';
import { editedBytes } from '../../src/cli/mcp/cellBytes';
import { StoredNotebook } from '../../src/core/notebook/storedNotebook';

const parse = (text: string) => JSON.parse(text.replace(/^\uFEFF/, ''));
const cellsOf = (text: string) => new StoredNotebook('', parse(text)).cells();
const seen = (text: string, index: number) => ({
  ...cellsOf(text)[index],
  index
});

function edit(text: string, change: CellEdit) {
  const file = {
    path: '',
    name: '',
    bytes: Buffer.from(text),
    content: parse(text)
  };
  return editedBytes(file, change).toString();
}

const lines = (source: string) => source.match(/[^\n]*\n|[^\n]+/g) ?? [];
const escaped = (text: string) =>
  text.replace(
    /[^\0-\x7f]/g,
    unit => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  );

const STYLES: Record<string, (sources: string[]) => string> = {
  jupyter: sources => `${JSON.stringify(notebook(sources, lines), null, 1)}\n`,
  windows: sources =>
    `\uFEFF${JSON.stringify(notebook(sources, lines), null, '\t').replaceAll('\n', '\r\n')}`,
  strings: sources => JSON.stringify(notebook(sources, String), null, 2)
};

function notebook(sources: string[], stored: (source: string) => unknown) {
  const cells = sources.map(source => ({
    cell_type: 'raw',
    metadata: {},
    source: stored(source)
  }));
  return { cells, metadata: {}, nbformat: 4, nbformat_minor: 4 };
}

const source = fc.string({
  unit: fc.constantFrom(...'a \n"\\é😀😁'),
  maxLength: 8
});

test.each(Object.keys(STYLES))(
  'an edit gives the file that its writer would: %s',
  name => {
    const write = STYLES[name];
    fc.assert(
      fc.property(
        fc.array(source, { minLength: 1, maxLength: 4 }),
        source,
        fc.nat(),
        fc.nat(),
        (sources, fresh, a, b) => {
          const text = write(sources);
          const [at, to] = [a % sources.length, b % (sources.length + 1)];
          const [cell, after] = [
            seen(text, at),
            to ? seen(text, to - 1) : null
          ];
          expect(edit(text, { kind: 'replace', cell, source: fresh })).toBe(
            write(sources.with(at, fresh))
          );
          const rest = sources.toSpliced(at, 1);
          expect(edit(text, { kind: 'delete', cell })).toBe(write(rest));
          expect(edit(text, { kind: 'move', cell, after })).toBe(
            write(rest.toSpliced(to > at ? to - 1 : to, 0, sources[at]))
          );
          if (name !== 'strings') {
            const insert = {
              kind: 'insert',
              after,
              id: 'new',
              type: 'raw',
              source: fresh
            } as const;
            expect(edit(text, insert)).toBe(
              write(sources.toSpliced(to, 0, fresh))
            );
            expect(edit(write([]), { ...insert, after: null })).toBe(
              write([fresh])
            );
          }
        }
      ),
      { seed: 15, numRuns: 300 }
    );
  }
);

test('escapes, odd breaks and numbers beside an edit keep their bytes', () => {
  const text = escaped(
    '{"cells": [{"cell_type":"code", "metadata":{"n":1.0}, "source":["é = ","1 # 😀\\/\\n", "y"]}], "nbformat":4}'
  );
  const cell = seen(text, 0);
  expect(
    edit(text, {
      kind: 'replace',
      cell,
      source: cell.source.replace('1', '22')
    })
  ).toBe(text.replace('"1 #', '"22 #'));
});

test('a cell without an id keeps its key through an edit, a move and an insertion', () => {
  const keys = new CellKeys();
  const track = (...sources: string[]) =>
    keys.track(cellsOf(STYLES.jupyter(sources))).map(({ key }) => key);
  const [a, b, twin, c] = track('a', 'b', 'b', 'c');
  expect(track('a', 'b', 'b', 'edited')).toEqual([a, b, twin, c]);
  const [fresh, ...moved] = track('new', 'edited', 'a', 'b', 'b');
  expect(moved).toEqual([c, a, b, twin]);
  expect(moved).not.toContain(fresh);
});
