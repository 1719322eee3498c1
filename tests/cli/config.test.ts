import { Command } from 'commander';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  approvalsCommand,
  execCommand,
  verifyCommand
} from '../../src/cli/commands';
import { withProjectDefaults } from '../../src/cli/config/defaults';
import { Sandbox } from './sandbox';

/** The flags that a command would run with, typed in a folder below the project's root. */
async function flagsOf(toml: string, ...args: string[]) {
  const box = new Sandbox({ 'pyproject.toml': toml, 'nbs/keep': '' });
  const cwd = vi.spyOn(process, 'cwd').mockReturnValue(box.path('nbs'));
  onTestFinished(() => cwd.mockRestore());
  const program = new Command();
  const commands = [execCommand(), verifyCommand(), approvalsCommand()];
  commands[1].option('--brand-new <n>', '', Number);
  commands[1].optionsGroup('Safe mode:').option('--ok-anything');
  let flags: any;
  for (const command of commands) {
    program.addCommand(
      command.exitOverride().action(() => void (flags = command.opts()))
    );
  }
  withProjectDefaults(program, commands);
  await program.parseAsync(args, { from: 'user' });
  return { ...flags, root: box.root };
}

const TOML = `[tool.nbwarden]
timeout = 60
skip-tag = ["slow", "a,b"]
Keep_Going = true
hold = false
exc-stop = true
python = "python3"
chapter = "Load"

[tool.nbwarden.verify]
timeout = "90s"
junit = "out/report.xml"
shard = "1/2"
first = 3
brand-new = 7
`;

test("a command gets the keys that it has flags for, and its own table's first", async () => {
  const shared = {
    skipTags: ['slow', 'a,b'],
    hold: false,
    showVariables: true,
    python: 'python3',
    safe: true
  };
  const verify = await flagsOf(TOML, 'verify');
  expect(verify).toEqual({
    ...shared,
    config: true,
    preload: true,
    root: verify.root,
    timeout: 90,
    keepGoing: true,
    junit: `${verify.root}/out/report.xml`,
    shard: { index: 1, total: 2 },
    first: 3,
    brandNew: 7
  });
  expect(await flagsOf(TOML, 'exec', 'a')).toMatchObject({
    ...shared,
    timeout: 60,
    stopOnError: true,
    chapter: 'Load'
  });
});

test('the command line wins, also over a default that it conflicts with', async () => {
  const typed =
    '--timeout=5 --skip-tag=x --hold --no-keep-going --kernel=k --needed=@1';
  const flags = await flagsOf(TOML, 'verify', ...typed.split(' '));
  expect(flags).toMatchObject({
    timeout: 5,
    skipTags: ['x'],
    hold: true,
    keepGoing: false
  });
  expect([flags.python, flags.first, flags.chapter]).toEqual([
    undefined,
    undefined,
    undefined
  ]);
  expect(await flagsOf(TOML, 'exec', 'a', '--no-stop-on-error')).toMatchObject({
    stopOnError: false
  });
  expect(await flagsOf(TOML, 'verify', '--no-config')).not.toHaveProperty(
    'timeout'
  );
});

test('a typed parameter sets aside those of the file, whichever flag gives them', async () => {
  const toml =
    '[tool.nbwarden]\nparameters-raw = ["region=north", "year=2024"]';
  expect((await flagsOf(toml, 'verify')).parametersRaw).toEqual([
    ['region', 'north'],
    ['year', '2024']
  ]);
  expect(
    await flagsOf(toml, 'verify', '-p', 'region', 'south')
  ).not.toHaveProperty('parametersRaw');
});

test.each([
  '\uFEFF[ tool . "nbwarden" ]\r\ntimeout=9\r\n',
  '[tool]\nnbwarden = { timeout = 9 }',
  'tool.nbwarden.verify.timeout = 9',
  'tool = { nbwarden = { timeout = 9.0 } }'
])('%j is read', async toml => {
  expect(await flagsOf(toml, 'verify')).toMatchObject({ timeout: 9 });
});

test("another tool's fault in the file is none of ours", async () => {
  const toml = '[project\ndependencies = ["pandas", "nbwarden==0.1"]';
  expect(await flagsOf(toml, 'verify')).toMatchObject({ safe: true });
});

test.each([
  [
    'timout = 5',
    '"timout" in [tool.nbwarden] is unknown. Did you mean "timeout"?'
  ],
  ['[tool.nbwarden.verfy]', 'Did you mean "verify"?'],
  ['[tool.nbwarden.exec]\njunit = "a"', '`nbwarden exec --help`'],
  ['serve = true', 'is unknown'],
  ['timeout = "soon"', 'Give a number of seconds'],
  ['timeout = [1, 2]', 'Give one value'],
  ['junit = true', 'as text or a number'],
  ['keep-going = "false"', 'Give true or false'],
  ['hold = true\nno-hold = true', 'the same flag as "hold"'],
  ['kernel = "a"\npython = "b"', '"kernel" cannot be used with "python"'],
  ['timeout = ', 'pyproject.toml, line 2'],
  ['[tools.nbwarden]', 'write [tool.nbwarden], not [tools.nbwarden]'],
  ['safe = false', 'no file turns safe mode off'],
  ['[tool.nbwarden.exec]\nno_safe = true', 'no file turns safe mode off'],
  ['server = "http://localhost"', 'your token'],
  ...[
    'allow',
    'ok-writes',
    'ok-dests',
    'ok-hosts',
    'ok-effects',
    'ok-anything',
    'allow-new',
    'approve'
  ].map(key => [`${key} = true`, 'belong in .nbskill-exec-approval.json'])
])('%j is an error', async (lines, message) => {
  await expect(
    flagsOf(`[tool.nbwarden]\n${lines}\n`, 'verify')
  ).rejects.toThrow(message);
});

test('the real command takes its defaults, and exits with 2 for an unknown key', async () => {
  const box = new Sandbox({
    'pyproject.toml': '[tool.nbwarden]\nskip-tag = "slow"'
  });
  box.notebook([{ source: '1 / 0', metadata: { tags: ['slow'] } }]);
  expect((await box.run('verify')).code).toBe(0);
  box.write('pyproject.toml', '[tool.nbwarden]\nskip-tags = "slow"');
  expect(await box.run('verify')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean "skip-tag"?')
  });
});
