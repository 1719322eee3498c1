import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExact, RawJson } from '../../src/cli/notebook/jsonBytes';
import { Layout } from '../../src/cli/notebook/jsonLayout';
import { Recording } from '../../src/cli/notebook/recording';
import { CUT_NOTE, OutputArea } from '../../src/core/notebook/outputArea';
import { StreamText } from '../../src/core/notebook/streamText';
import { parseNotebook } from '../../src/core/notebook/notebookText';
import { notebookOf } from '../contract/cases';

const SEEDED = { seed: 9, numRuns: 300 };
const key = fc.oneof(
  fc.string(),
  fc.constantFrom('__proto__', '"\\', '}', 'é')
);
const objects = fc.dictionary(key, fc.jsonValue({ stringUnit: 'binary' }));
const indents = fc.constantFrom(0, 1, 4);
const normal = (value: unknown) => JSON.parse(JSON.stringify(value));

test('values are found in the bytes of any JSON', () => {
  fc.assert(
    fc.property(objects, indents, (value, indent) => {
      const bytes = Buffer.from(JSON.stringify(value, null, indent));
      const found = parseExact(bytes, { start: 0, end: bytes.length });
      expect(JSON.stringify(found)).toBe(JSON.stringify(value));
    }),
    SEEDED
  );
});

test('an edit sets or removes one member and keeps the others', () => {
  const given = fc.option(fc.jsonValue(), { nil: undefined });
  fc.assert(
    fc.property(objects, indents, key, given, (before, indent, name, value) => {
      const bytes = Buffer.from(JSON.stringify(before, null, indent));
      const layout = new Layout(bytes, 0);
      const edit = layout.edit(new Map([[name, layout.set(value)]]));
      const text = [...edit({ start: 0, end: bytes.length }, 0)!].join('');
      expect(JSON.parse(text)).toEqual(normal({ ...before, [name]: value }));
    }),
    SEEDED
  );
});

test('a stream is the same however it is cut into messages', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom(...'ab\r\n\b') }));
  const written = (parts: string[]) => {
    const text = new StreamText();
    parts.forEach(part => text.write(part));
    return text.toString();
  };
  fc.assert(
    fc.property(
      chunks,
      parts => written(parts) === written([...parts.join('')])
    ),
    SEEDED
  );
  expect(written(['one\r\ntwo\rT\n\bx'])).toBe('one\nTwo\nx');
});

test('of endless displays the last is kept, with what ends the cell, and clearing makes room', () => {
  const area = new OutputArea();
  const image = {
    output_type: 'display_data',
    data: { 'image/png': 'x'.repeat(1e6) }
  };
  const error = { output_type: 'error' };
  const last = { ...image, metadata: { last: true } };
  const text = { output_type: 'stream', name: 'stdout', text: 'done' };
  const result = { output_type: 'execute_result' };
  [...Array(500).fill(image), last, text, result, error].forEach(output =>
    area.add(output)
  );
  expect(area.isCut).toBe(true);
  expect(area.outputs().slice(100)).toEqual([
    { output_type: 'stream', name: 'stderr', text: CUT_NOTE },
    last,
    text,
    result,
    error
  ]);
  area.clear(true);
  area.add(image);
  expect([area.outputs(), area.isCut]).toEqual([[image], false]);
});

test.for([1, 2])(
  'of endless text on %i streams, the start and the end are kept',
  streams => {
    const area = new OutputArea();
    const lines = Array.from({ length: 30_000 }, (_, n) =>
      `${n}\n`.padStart(1000)
    );
    lines.forEach((text, n) =>
      area.add({
        output_type: 'stream',
        name: n % streams ? 'stderr' : 'stdout',
        text
      })
    );
    area.add({ output_type: 'execute_result' });
    const outputs = area.outputs();
    expect(outputs.pop()).toEqual({ output_type: 'execute_result' });
    const [start, end, ...more] = outputs
      .map(({ text }) => text)
      .join('')
      .split(CUT_NOTE);
    const whole = lines.join('');
    expect([whole.startsWith(start), whole.endsWith(end), more]).toEqual([
      true,
      true,
      []
    ]);
    expect(start.length).toBeGreaterThanOrEqual(10_000_000);
    expect(end.length).toBeGreaterThanOrEqual(100_000);
    expect(start.length + end.length).toBeLessThan(10_250_000);
  }
);

test("Python's NaN and Infinity are read, and text that spells them is left alone", () => {
  const text = String.raw`{"cells": [], "a": [NaN,-Infinity, Infinity], "b\\": "\": NaN, \\", "c": NaN}`;
  expect(parseNotebook(text, 'a')).toEqual({
    cells: [],
    a: [null, -Infinity, Infinity],
    'b\\': '": NaN, \\',
    c: null
  });
});

const MEGABYTE = 'x'.repeat(1e6);
const display = (more: object) => ({ output_type: 'display_data', ...more });

test.for([
  ['metadata', display({ metadata: { a: { b: [MEGABYTE] } } }), 100],
  ['JSON', display({ data: { json: new RawJson(`["${MEGABYTE}"]`) } }), 100],
  ['wide text', display({ data: { 'text/html': `→${MEGABYTE}` } }), 50]
] as const)('%s counts towards the cut', ([, output, kept]) => {
  const area = new OutputArea();
  const taken = Array.from({ length: 200 }, () => area.add(output));
  expect(taken.indexOf(false)).toBe(kept);
});

test('a cut of rich output is a warning that names its cell', () => {
  const content = notebookOf({ cells: ['a', 'b'] }) as any;
  const recording = new Recording({
    path: '',
    name: '',
    bytes: Buffer.of(),
    content
  });
  recording.begin('1', 'request');
  const show = () =>
    recording.onMessage({
      header: { msg_type: 'display_data' },
      parent_header: { msg_id: 'request' },
      content: { data: { 'image/png': MEGABYTE } }
    } as any);
  Array.from({ length: 100 }, show);
  expect(recording.warnings()).toEqual([]);
  show();
  expect(recording.warnings()).toEqual([{ kind: 'rich-output-cut', index: 1 }]);
});

test('of endless errors, the first and the last are kept', () => {
  const area = new OutputArea();
  for (let n = 0; n < 500; n++) {
    area.add({ output_type: 'error', ename: `${n}`, traceback: [MEGABYTE] });
  }
  const names = area.outputs().map(output => output.ename ?? output.text);
  expect(names.slice(99)).toEqual(['99', CUT_NOTE, '497', '498', '499']);
});

test('displays that grow by updates are cut, and one that is redrawn is not', () => {
  const area = new OutputArea();
  const show = (id: string, text: string) =>
    area.update(id, { data: { 'text/plain': text } });
  area.add(display({}), 'redrawn');
  for (let n = 0; n < 500; n++) {
    show('redrawn', `${MEGABYTE}${n}`);
  }
  show('redrawn', 'last');
  expect(area.outputs()).toEqual([display({ data: { 'text/plain': 'last' } })]);
  for (let n = 0; n < 500; n++) {
    area.add(display({}), `id${n}`);
    show(`id${n}`, MEGABYTE);
  }
  expect(area.outputs()).toHaveLength(103);
  expect(area.outputs().at(-2)!.text).toBe(CUT_NOTE);
});

test('a long list is printed as it is read, in small pieces', () => {
  function* endless() {
    for (;;) {
      yield 'line\n';
    }
  }
  const layout = new Layout(Buffer.from('{}'), 0);
  const [start, , first] = layout.set({ text: endless() })(undefined, 0)!;
  expect(start).toBe('{"text": ');
  expect(first.length).toBeLessThan(70_000);
});

test('a file cut at any point is called truncated', () => {
  const metadata = { a: [true, -1.5e21, null] };
  const text = JSON.stringify(
    notebookOf({ cells: ['"é\\\0\n'], metadata }),
    null,
    1
  );
  for (let end = 1; end < text.length; end++) {
    expect(() => parseNotebook(text.slice(0, end), 'a')).toThrow(
      'is truncated'
    );
  }
});
