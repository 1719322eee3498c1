import { describe, expect, test } from 'vitest';
import { hashText } from '../../src/core/util/hash';
import {
  bindProject,
  projectApprovals,
  syncProject
} from '../../src/core/safety/project';
import {
  recordProjectCells,
  setProjectCells
} from '../../src/core/safety/projectCells';
import {
  allowInProject,
  EMPTY_PROJECT,
  formatProjectFile,
  parseProjectFile,
  projectPolicy
} from '../../src/core/safety/projectFile';
import { setProjectFunction } from '../../src/core/safety/projectFunctions';
import { analyzer, reviewOf } from './analysed';
import { cellsOf } from './notebooks';

const PURE = 'def load():\n    return 1';
const RISKY = 'import os\ndef load():\n    os.remove("a")';
const withFunctions = functions => ({ ...EMPTY_PROJECT, functions });

function sync(file, sources, notebook = 'a.ipynb'): any {
  const cells = cellsOf(...sources);
  return syncProject(file, notebook, cells, analyzer.facts(cells));
}

function lastCell(file, sources) {
  const approvals = [projectApprovals(sync(file, sources), 'a.ipynb')];
  const { review, cells } = reviewOf(sources, {
    admission: 'approved',
    approvals
  });
  return review.cell(cells.at(-1)!);
}

describe('reading', () => {
  test('a BOM and CRLF change nothing, and unknown keys stay', () => {
    const text =
      '{\n  "functions": {},\n  "later": [\n    1\n  ],\n  "version": 1\n}\n';
    const file = parseProjectFile(
      `\uFEFF${text.replaceAll('\n', '\r\n')}`,
      'f'
    );
    expect(formatProjectFile(sync(file, ['x']))).toBe(text);
  });

  test.each([
    ['', /it is empty/],
    ['{"functions": ', /not valid JSON/],
    ['<<<<<<< HEAD\n{}', /merge conflict/],
    ['[]', /not a JSON object/],
    ['{"version": 2}', /version 2/],
    ['{"cells": []}', /"cells"/],
    ['{"policy": {"ok_dests": "out"}}', /policy.ok_dests/],
    ['{"policy": {"ok_effects": ["all"]}}', /unknown effect "all"/]
  ])('%j is an error that names the file', (text, cause) => {
    expect(() => parseProjectFile(text, 'the.json')).toThrow(/^the\.json /);
    expect(() => parseProjectFile(text, 'the.json')).toThrow(cause);
  });

  test('spaces around an entry of the policy do not count', () => {
    const policy = { ok_dests: [' out', ' '], ok_writes: ['a.png '] };
    expect(projectPolicy({ policy })).toMatchObject({
      okDests: ['out'],
      okWrites: ['a.png']
    });
  });

  test('a folder is allowed once', () => {
    const out = { list: 'ok_dests', value: 'out' } as const;
    const once = allowInProject(EMPTY_PROJECT, out);
    expect(projectPolicy(allowInProject(once, out)).okDests).toEqual(['out']);
  });
});

describe('functions', () => {
  test('start allowed only without effects', () => {
    expect(sync(EMPTY_PROJECT, [PURE]).functions.load).toMatchObject({
      allowed: true,
      external_effects: false
    });
    expect(sync(EMPTY_PROJECT, [RISKY]).functions.load).toEqual({
      allowed: false,
      cell_id: null,
      external_effects: true,
      line: 2,
      notebook: 'a.ipynb',
      reasons: ['call:os.remove'],
      source_hash: expect.stringMatching(/^[0-9a-f]{64}$/)
    });
  });

  test('an automatic allowed grants no effect', () => {
    const approvals = projectApprovals(sync(EMPTY_PROJECT, [PURE]), 'a.ipynb');
    expect(approvals.functions.get('load')!.effects).toEqual([]);
    expect(lastCell(EMPTY_PROJECT, [PURE, 'load()']).refusal).toBeNull();
    expect(lastCell(EMPTY_PROJECT, [PURE, 'load()\nx = 1']).refusal).toBe(
      'unapproved'
    );
  });

  test("a person's edit stands while the source does", () => {
    const file = sync(EMPTY_PROJECT, [RISKY]);
    file.functions.load.allowed = true;
    expect(lastCell(file, [RISKY, 'load()'])).toMatchObject({
      refusal: null,
      missing: []
    });
    expect(
      sync(file, [RISKY.replace('"a"', '"b"')]).functions.load.allowed
    ).toBe(false);

    const denied = sync(EMPTY_PROJECT, [PURE]);
    denied.functions.load.allowed = false;
    expect(lastCell(denied, [PURE, 'load()']).refusal).toBe('unapproved');
  });

  test('an edit to a function that it calls takes the approval back', () => {
    const outer = 'def outer():\n    load()';
    const file = sync(EMPTY_PROJECT, [RISKY, outer]);
    file.functions.outer.allowed = true;
    expect(sync(file, [RISKY, outer]).functions.outer.allowed).toBe(true);
    expect(sync(file, [`${RISKY}; 1`, outer]).functions.outer.allowed).toBe(
      false
    );
  });

  test('named effects go with the source', () => {
    const definition = analyzer.facts(cellsOf(PURE)).functions.get('load')!;
    const file = setProjectFunction(EMPTY_PROJECT, 'a.ipynb', definition, [
      { effect: 'network', target: 'a.test' }
    ]);
    const effects = source =>
      projectApprovals(sync(file, [source]), 'a.ipynb').functions.get('load')!
        .effects;
    expect(effects(PURE)).toEqual(['network']);
    expect(effects(`${PURE}0`)).toEqual([]);
  });

  test.each([
    [true, true],
    [false, false],
    [{ allowed: true, external_effects: true, notebook: 'a.ipynb' }, true],
    [{ allowed: true, external_effects: false, notebook: 'a.ipynb' }, false]
  ])("nbskill's entry %j becomes allowed: %s", (load, allowed) => {
    expect(sync(withFunctions({ load }), [RISKY]).functions).toEqual({
      load: expect.objectContaining({
        allowed,
        source_hash: expect.any(String)
      })
    });
  });

  test('notebooks keep and prune only their own', () => {
    const both = sync(
      sync(withFunctions({ bare: true }), [PURE]),
      [RISKY],
      'b.ipynb'
    );
    expect(Object.keys(both.functions)).toEqual([
      'bare',
      'load',
      'b.ipynb::load'
    ]);
    const pruned = sync(both, ['x']);
    expect(Object.keys(pruned.functions)).toEqual(['bare', 'b.ipynb::load']);
    expect(sync(pruned, [RISKY], 'b.ipynb')).toEqual(pruned);
  });

  test('any name is an ordinary name', () => {
    const file = sync(EMPTY_PROJECT, [
      'def __proto__(): pass\ndef constructor(): pass'
    ]);
    expect(Object.keys(JSON.parse(formatProjectFile(file)).functions)).toEqual([
      '__proto__',
      'constructor'
    ]);
  });
});

describe('cells', () => {
  const call = 'load()';
  const byHand = {
    ...EMPTY_PROJECT,
    cells: { 'a.ipynb': { [hashText(call)]: ['delete'] } }
  };

  test('an entry typed in by hand is bound to the functions as they are', () => {
    expect(lastCell(byHand, [RISKY, call]).grant).toEqual([
      { effect: 'delete', target: 'a' }
    ]);
    const bound = sync(byHand, [RISKY, call]);
    expect(lastCell(bound, [RISKY.replace('"a"', '"b"'), call])).toMatchObject({
      refusal: 'unapproved',
      grant: []
    });
  });

  test('effects typed in by hand count in any case and spacing', () => {
    const cells = { 'a.ipynb': { [hashText('x')]: [' Write '] } };
    const { grant } = lastCell({ ...EMPTY_PROJECT, cells }, ['x']);
    expect(grant).toMatchObject([{ effect: 'write', target: null }]);
  });

  test('an effect taken out by hand takes its targets along', () => {
    const bound = sync(byHand, [RISKY, call]);
    bound.cells['a.ipynb'] = { [hashText(call)]: [] };
    expect(lastCell(bound, [RISKY, call]).grant).toEqual([]);
  });

  test('binding takes nothing away from an edited notebook', () => {
    const file = sync({ ...byHand, functions: { load: true } }, [RISKY, call]);
    const cells = cellsOf(`${RISKY}; 1`, `${call}; 1`);
    expect(bindProject(file, 'a.ipynb', cells, analyzer.facts(cells))).toEqual(
      file
    );
  });

  test('recording grants nothing and takes nothing away', () => {
    expect(recordProjectCells(byHand, 'a.ipynb', [call, 'x']).cells).toEqual({
      'a.ipynb': { [hashText(call)]: ['delete'], [hashText('x')]: [] }
    });
  });

  test('an entry goes with its source, or when it is revoked', () => {
    const bound = sync(byHand, [RISKY, call]);
    const gone = { cells: {}, cell_details: {} };
    const sections = ({ cells, cell_details }: any) => ({
      cells,
      cell_details
    });
    expect(sections(sync(bound, [RISKY]))).toEqual(gone);
    expect(
      sections(setProjectCells(bound, 'a.ipynb', [[hashText(call), null]]))
    ).toEqual(gone);
    expect(sync(bound, ['x'], 'b.ipynb').cells).toEqual(byHand.cells);
  });
});
