// TypeScript's side of the rules that exist in both languages. python/tests reads the same tables.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { findRoot, Project } from '../../src/cli/headless/project';
import { Backup } from '../../src/cli/notebook/backup';
import { EFFECTS } from '../../src/core/facts/facts';
import { describeBlock } from '../../src/core/safety/blockWording';
import { escapePath } from '../../src/core/safety/paths';
import { covers } from '../../src/core/safety/rights';
import { BACKUPS, PROJECT } from '../../src/core/util/sharedRules';
import { ENGLISH } from '../../src/core/util/translator';
import COPIES from './backups.json';
import SENTENCES from './blockSentences.json';
import PATTERNS from './pathPatterns.json';
import ROOTS from './projectRoots.json';
import LOCKS from './staleLocks.json';

const ERROR = '{"output_type": "error"}';
let folder: string;
beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), 'nbwarden-rules-'));
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

function make(name: string, text = ''): string {
  const file = join(folder, name);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return file;
}

test.each(ROOTS as [string[], string, string][])(
  'with %j, the root of %s is %s',
  (markers, notebook, root) => {
    markers.forEach(name => make(name));
    expect(findRoot(dirname(make(notebook)))).toBe(join(folder, root));
  }
);

test.each(LOCKS)(
  'a lock that is $age s old and holds $holds is broken',
  async ({ age, holds }) => {
    const lock = `${PROJECT.file}.lock`;
    const time = Date.now() / 1000 - age;
    fs.mkdirSync(join(folder, lock));
    holds.forEach(name => make(join(lock, name)));
    fs.utimesSync(join(folder, lock), time, time);
    await new Project(join(folder, 'a.ipynb'), true).update(file => ({
      ...file,
      ours: 1
    }));
    expect(fs.readdirSync(folder)).toEqual([PROJECT.file]);
  }
);

test.each(COPIES)(
  'after backups with $errors errors, one with 1 replaces $gone',
  ({ name, stem = name, errors, gone }) => {
    const older = errors.map((count, at) =>
      make(
        `${BACKUPS.folder}/${stem}.2020-01-0${at + 1}T00-00-00.000Z.ipynb`,
        ERROR.repeat(count)
      )
    );
    const backup = new Backup(join(folder, `${name}.ipynb`));
    backup.make(Buffer.from(ERROR), undefined);
    expect(fs.existsSync(backup.finish(true)!)).toBe(true);
    expect(
      older.flatMap((file, at) => (fs.existsSync(file) ? [] : at))
    ).toEqual(gone);
  }
);

test.each(PATTERNS)(
  '%s matches %s, and none of %s',
  (target, inside, outside) => {
    const matched = `${inside} ${outside}`
      .split(' ')
      .filter(path =>
        covers(
          { effect: 'write', target },
          { effect: 'write', target: escapePath(path) }
        )
      );
    // Only the guard reads a set of characters.
    expect(matched.join(' ')).toBe(target.includes('[0-9]') ? '' : inside);
  }
);

test.each(SENTENCES)('a block of the kind %s', (kind: any, name, sentence) => {
  const block = {
    effect: 'write',
    target: 'data.test',
    message: '',
    grantable: true
  } as const;
  expect(describeBlock(ENGLISH, { ...block, reason: { kind, name } })).toBe(
    sentence
  );
});

test('the effects, which the compiler must see, are those of the data file', () => {
  expect(EFFECTS).toEqual(PROJECT.effects);
});
