import { Snapshot } from '../../src/core/run/analysisCache';
import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import {
  clearFingerprint,
  clearStaleFingerprint,
  standingFingerprint,
  writeFingerprint
} from '../../src/core/run/fingerprint';
import { limitOf } from '../../src/core/run/limits';
import { mayRaise, skipMark, skipsExec } from '../../src/core/notebook/marks';
import { opaqueAnalyzer } from '../../src/core/facts/opaque';
import { cellsOf, code, md, notebookOf, raw } from './notebooks';

const cellOf = (source, metadata = {}) => cellsOf(code(source, metadata))[0];

test.each([
  ['#| eval: false\nx', true],
  ['\uFEFF\r\n  # |  EVAL :False \r\nx', true],
  ['#|export\n#|eval:false # too slow\nx', true],
  ['#| eval: "false"', true],
  ['%%time\n#| eval: false\nx', true],
  ['//| eval: false', true],
  ['#| eval: true\nx', false],
  ['x = 1\n#| eval: false', false],
  ['"#| eval: false"', false],
  ['#| evaluate: false', false]
])('the source %j is skipped: %s', (source, skipped) => {
  expect(skipMark(cellOf(source), []) !== null).toBe(skipped);
});

test.each([
  [['skip-execution'], 'tag skip-execution'],
  [[3, null, ' Skip-Execution'], 'tag  Skip-Execution'],
  [['slow'], 'tag slow'],
  [['other'], null],
  ['nonsense', null]
])('the tags %j give the mark %j', (tags, mark) => {
  expect(skipMark(cellOf('x', { tags }), ['slow'])).toBe(mark);
});

test('a tag or the notebook may allow an error', () => {
  expect(mayRaise(cellOf('x', { tags: ['raises-exception'] }), {})).toBe(true);
  expect(mayRaise(cellOf('x'), { execution: { allow_errors: true } })).toBe(
    true
  );
  expect(mayRaise(cellOf('x'), { execution: { allow_errors: 'no' } })).toBe(
    false
  );
});

test.each([
  [raw('---\ntitle: T\nskip_exec: true\n---'), true],
  [raw('---\r\nskip_exec : True # slow\r\n---\r\n'), true],
  [md('---\nskip_exec: true\n---\n# T'), true],
  [md('# T\n> about\n\n- skip_exec: true'), true],
  [raw('---\nskip_exec: false\n---'), false],
  [raw('---\nother:\n  skip_exec: true\n---'), false],
  [md('Write\nskip_exec: true\nto skip'), false],
  [md('# Help\n```\n- skip_exec: true\n```'), false],
  [code('---\nskip_exec: true\n---'), false]
])('the front matter %j skips the notebook: %s', (cell, expected) => {
  expect(skipsExec(cellsOf(cell))).toBe(expected);
});

describe('limits', () => {
  const own = timeout => ({ nbwarden: { timeout } });
  const notebook = { execution: { timeout: 3 } };
  const run = { timeout: 4, defaultTimeout: 30 };

  test.each([
    [cellOf('#| timeout: 2', own(1)), notebook, run, 1, 'cell'],
    [cellOf('#| Timeout:2.5s'), notebook, run, 2.5, 'directive'],
    [cellOf('x'), notebook, run, 3, 'notebook'],
    [cellOf('x'), { execution: { timeout: null } }, run, 4, 'run'],
    [cellOf('x'), {}, { defaultTimeout: 30 }, 30, 'default'],
    [cellOf('x', own(0)), notebook, run, null, 'cell'],
    [cellOf('x', own('-1')), notebook, run, null, 'cell'],
    [cellOf('x', own(0)), {}, { ...run, ceiling: 9 }, 9, 'ceiling'],
    [cellOf('x', own(10)), {}, { ...run, ceiling: 9 }, 9, 'ceiling'],
    [cellOf('x', own(8)), {}, { ...run, ceiling: 9 }, 8, 'cell']
  ])(
    'the most specific wins (%#)',
    (cell, metadata, options, seconds, origin) => {
      expect(limitOf(cell, metadata, options)).toEqual({
        seconds,
        origin,
        unreadable: []
      });
    }
  );

  test.each([['soon'], [''], [true], [[]], [{}], ['5 minutes']])(
    '%j is passed over, and named',
    nonsense => {
      const limit = limitOf(cellOf('x', own(nonsense)), {}, run);
      expect(limit.seconds).toBe(4);
      expect(limit.unreadable).toEqual([
        { origin: 'cell', value: JSON.stringify(nonsense) }
      ]);
    }
  );
});

describe('fingerprints', () => {
  const facts = new Snapshot([], opaqueAnalyzer, { skipTags: [] });
  const source = 'é = 1\n ';
  const hash = createHash('sha256').update(source).digest('hex');
  const timedOut = async (metadata = {}) => {
    const notebook = notebookOf([code(['é = 1\n', ' '], metadata)]);
    await writeFingerprint(notebook, notebook.cell('0')!, 30, facts);
    return notebook;
  };

  test('hash the exact source', async () => {
    expect((await timedOut()).cell('0')!.metadata).toEqual({
      nbskill: { timeout_hash: hash, timeout_seconds: 30 },
      nbwarden: { inputs_hash: expect.stringMatching(/^[0-9a-f]{64}$/) }
    });
  });

  test.each([
    [10, true],
    [30, true],
    [31, false],
    [null, false]
  ])('with a limit of %s stand: %s', async (limit, stands) => {
    expect(
      (await standingFingerprint(
        (await timedOut()).cell('0')!,
        limit,
        facts
      )) !== null
    ).toBe(stands);
  });

  test('without seconds stand under any limit', async () => {
    expect(
      await standingFingerprint(
        cellOf(source, { nbskill: { timeout_hash: hash } }),
        null,
        facts
      )
    ).not.toBeNull();
  });

  test.each([{}, { nbskill: { other: 1 }, nbwarden: { timeout: 30 } }])(
    'clear back to %j',
    async metadata => {
      const notebook = await timedOut(metadata);
      clearStaleFingerprint(notebook, '0');
      expect(notebook.cell('0')!.metadata).not.toEqual(metadata);
      clearFingerprint(notebook, '0');
      expect(notebook.cell('0')!.metadata).toEqual(metadata);
    }
  );

  test('go when the source differs', async () => {
    const notebook = notebookOf([
      code('edited', (await timedOut()).cell('0')!.metadata)
    ]);
    expect(
      await standingFingerprint(notebook.cell('0')!, 30, facts)
    ).toBeNull();
    clearStaleFingerprint(notebook, '0');
    expect(notebook.cell('0')!.metadata).toEqual({});
  });
});
