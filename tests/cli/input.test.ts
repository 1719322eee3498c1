import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { md, PROJECT_FILE, Sandbox } from './sandbox';

const WITNESS = "open('ran', 'w')";

test.for([
  ['exec missing.ipynb', 'missing.ipynb does not exist'],
  ['exec empty', 'There is no notebook in empty'],
  ['exec a.ipynb --timeout soon', 'number of seconds'],
  ['exec a.ipynb --first 0', 'whole number'],
  ['exec a.ipynb --first 2 --chapter Top', 'cannot be used with'],
  ['exec a.ipynb --chapter=', 'It is empty'],
  ['exec a.ipynb --chapter nowhere', '@1  Top'],
  ['exec a.ipynb --needed @9', 'There is no cell'],
  ['exec a.ipynb --ok-effects write,read', 'The effects are'],
  ['exec a.ipynb --kernel nowhere', 'python3'],
  ['exec a.ipynb --python nowhere', 'no executable'],
  ['exec a.ipynb --server nowhere', 'http://'],
  ['exec a.ipynb --dest data.csv', 'overwrite a file that is not a notebook'],
  ['exec a.ipynb --dest new.csv', 'another kind of file'],
  ['exec a.ipynb --dest data.csv/b.ipynb', 'not a directory'],
  ['exec a.ipynb --dest locked.ipynb', 'read-only'],
  ['exec a.ipynb --dest .', 'it is a folder'],
  ['exec r.ipynb', 'The kernel "no-such-r" is not installed'],
  ['verify a.ipynb missing', 'Cannot read missing'],
  ['verify empty', 'There is no notebook in empty'],
  ['verify -j 0', 'whole number'],
  ['verify --shard 3/2', 'Give I/N'],
  ['verify --ignore-file missing', 'does not exist'],
  ['verify --kernel nowhere', 'There is no kernel'],
  ['verify --junit a.ipynb', 'the XML file'],
  ['frobnicate', 'unknown command']
])('%s is exit 2, and nothing runs', async ([line, message]) => {
  const box = new Sandbox({
    'locked.ipynb': '',
    'empty/x.txt': '',
    'data.csv': 'a,b'
  });
  const before = box.notebook([md('# Top'), WITNESS]);
  box.notebook(['1'], 'r.ipynb', {
    kernelspec: { name: 'no-such-r', language: 'rexx' }
  });
  fs.chmodSync(box.path('locked.ipynb'), 0o444);
  const { code, stdout, stderr } = await box.run(
    ...line.split(' '),
    '--no-safe',
    '--json'
  );
  expect(stderr).toContain(message);
  expect([code, stdout, box.read('ran')]).toEqual([2, '', null]);
  expect([box.read('a.ipynb'), box.read('data.csv')]).toEqual([before, 'a,b']);
});

test('a broken notebook gets its cause named, and fails alone', async () => {
  const box = new Sandbox();
  const good = box.notebook(['1'], 'good.ipynb');
  const broken = {
    'is empty': '\n',
    'is truncated': good.slice(0, 100),
    'merge conflict': good.replace(' "cells"', '<<<<<<< HEAD\n "cells"'),
    'Git LFS pointer': 'version https://git-lfs.github.com/spec/v1\nsize 5\n',
    'nbformat 3': '{"nbformat": 3, "worksheets": []}',
    'web page': '<!DOCTYPE html>',
    'not valid JSON at line 4': good.replace('"cell_type"', 'cell_type'),
    'no list of cells': '[]',
    'unknown cell_type "sql"': good.replace('"code"', '"sql"'),
    'source that is not text':
      '{"cells": [{"cell_type": "code", "source": 1}]}',
    'not UTF-8': Buffer.from(`\uFEFF${good}`, 'utf16le'),
    'the limit is 500 MB': ''
  };
  const names = Object.values(broken).map((data, at) => {
    box.write(`broken-${at + 10}.ipynb`, data);
    return `broken-${at + 10}.ipynb`;
  });
  fs.truncateSync(box.path(names.at(-1)!), 2 ** 32);
  const { code, notebooks } = await box.report('verify');
  expect(code).toBe(1);
  expect(notebooks).toMatchObject([
    ...Object.keys(broken).map(cause => ({
      status: 'failed',
      message: expect.stringContaining(cause)
    })),
    { path: 'good.ipynb', status: 'passed' }
  ]);
  expect(await box.run('exec', names[1])).toMatchObject({
    code: 2,
    stderr: `nbwarden: ${notebooks[1].message}\n`
  });
});

test('a broken project file is named and never overwritten', async () => {
  const box = new Sandbox({ [PROJECT_FILE]: '{"version": 2}' });
  box.notebook(['def f(): pass']);
  for (const args of [
    ['exec', '--allow-new'],
    ['verify'],
    ['approvals', '--approve', 'f']
  ]) {
    const { code, stderr } = await box.run(...args, 'a.ipynb');
    expect(code).toBe(2);
    expect(stderr).toContain(`${PROJECT_FILE} has version 2`);
  }
  expect(box.read(PROJECT_FILE)).toBe('{"version": 2}');
});
