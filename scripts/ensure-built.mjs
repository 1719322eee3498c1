// Builds the command line or the extension, unless the last build was of these very sources.
// Every suite starts with this. Usage: node scripts/ensure-built.mjs [--from WHEEL] [cli|lab]...
// A wheel of the same commit stands in for the build.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  rmSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';

const ROOT = join(import.meta.dirname, '..');
const SHARED = [
  'src',
  'python/nbwarden/kernelside',
  'python/nbwarden/shared_rules.json',
  'scripts',
  'package.json',
  'package-lock.json'
];
const TARGETS = {
  cli: {
    output: 'python/nbwarden/bundle',
    inWheel: 'nbwarden/bundle',
    inputs: SHARED
  },
  lab: {
    output: 'python/nbwarden/labextension',
    inWheel: 'labextensions/nbwarden',
    inputs: [...SHARED, 'schema', 'style', 'tsconfig.json', 'tsconfig.lib.json']
  }
};

function hashOf(inputs) {
  const hash = createHash('sha256');
  for (const input of inputs.map(name => join(ROOT, name))) {
    const files = statSync(input).isDirectory()
      ? readdirSync(input, { recursive: true }).map(name => join(input, name))
      : [input];
    for (const file of files.sort()) {
      if (!/__pycache__|\.generated\./.test(file) && statSync(file).isFile()) {
        hash.update(file).update(readFileSync(file));
      }
    }
  }
  return hash.digest('hex');
}

const run = (command, ...args) =>
  execFileSync(command, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });

function unpack(wheel, { inWheel, output }) {
  const folder = mkdtempSync(join(tmpdir(), 'nbwarden-wheel-'));
  run('npm', 'run', '--silent', 'build:embed');
  run('python3', '-m', 'zipfile', '-e', wheel, folder);
  const found = readdirSync(folder, { recursive: true }).find(name =>
    name.endsWith(inWheel)
  );
  rmSync(join(ROOT, output), { recursive: true, force: true });
  cpSync(join(folder, found), join(ROOT, output), { recursive: true });
  rmSync(folder, { recursive: true });
}

const { values, positionals } = parseArgs({
  options: { from: { type: 'string' } },
  allowPositionals: true
});
for (const name of positionals) {
  const { output, inputs } = TARGETS[name];
  // With the output's time, since a build by hand may be of other sources.
  const stampOf = () =>
    existsSync(join(ROOT, output)) &&
    `${hashOf(inputs)} ${statSync(join(ROOT, output)).mtimeMs}`;
  const file = join(ROOT, `node_modules/.built-${name}`);
  if (!existsSync(file) || readFileSync(file, 'utf8') !== stampOf()) {
    if (values.from) {
      unpack(values.from, TARGETS[name]);
    } else {
      run('npm', 'run', '--silent', `build:${name}`);
    }
    writeFileSync(file, stampOf());
  }
}
