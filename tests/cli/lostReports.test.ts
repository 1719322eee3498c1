import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NBWARDEN, Sandbox } from './sandbox';

const PARAMETERS = { source: 'n = 1', metadata: { tags: ['parameters'] } };

/** `$0` in the script is the command. */
const inShell = (box: Sandbox, script: string) =>
  box.start(['-c', script, NBWARDEN], '/bin/sh').done;

test.runIf(existsSync('/dev/full'))(
  'a report that cannot be written is an error, in every command',
  async () => {
    const box = new Sandbox();
    box.notebook([PARAMETERS, 'print(n)']);
    for (const command of [
      'verify --json > /dev/full',
      'verify --junit /dev/full',
      'verify --list-only > /dev/full',
      'exec a.ipynb --dry-run --json > /dev/full',
      'exec a.ipynb --allow-new > /dev/full',
      'chapters a.ipynb > /dev/full',
      'parameters a.ipynb --json > /dev/full',
      'approvals --json > /dev/full'
    ]) {
      expect(await inShell(box, `"$0" ${command}`), command).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/Cannot write .*(space|full)/)
      });
    }
    expect(box.outputs()[1][0].text).toEqual(['1\n']);
  }
);

test('a report that is cut short is an error, and a reader that leaves is none', async () => {
  const box = new Sandbox();
  box.notebook(Array(3000).fill('n = 1'));
  const command = '"$0" verify --dry-run --json';
  expect(
    await inShell(box, `ulimit -f 1; ${command} > report.json`)
  ).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Cannot write to standard output')
  });
  const { stderr } = await inShell(
    box,
    `(${command}; echo "exit $?" >&2) | head -c 1`
  );
  expect(stderr).toMatch(/\nexit 0\n$/);
});

test('a dry run refuses the input that the run would refuse', async () => {
  const box = new Sandbox({ 'bad.csv': 'n\nx', 'good.csv': 'n\n2\n3' });
  box.notebook([PARAMETERS]);
  for (const [command, message] of [
    ['verify a.ipynb --each missing.csv', 'missing.csv does not exist'],
    ['verify a.ipynb --each bad.csv', 'must be a number'],
    ['verify --compare --sanitize-with none.cfg', 'none.cfg does not exist'],
    ['verify --junit good.csv/report.xml', 'Cannot write'],
    ['exec a.ipynb --dest good.csv', 'good.csv']
  ]) {
    expect(
      await box.run(...command.split(' '), '--dry-run'),
      command
    ).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
  const before = box.list();
  const { code, stdout } = await box.run(
    ...'verify a.ipynb --each good.csv --junit out/r.xml --dry-run'.split(' ')
  );
  expect([code, box.list()]).toEqual([0, before]);
  expect(stdout).toMatch(/^row 1: n=2\nrow 2: n=3\n.*\n {2}with n = 2\n/);
});
