// What `exec` tells a person about grants, refusals and failures.
import { expect, test } from 'vitest';
import { PROJECT_FILE, Sandbox } from './sandbox';

test('a refused run takes a few lines, says once what to do, and writes nothing', async () => {
  const box = new Sandbox();
  const before = box.notebook(
    Array.from({ length: 31 }, (_, n) => `open('${n}.txt', 'w')`)
  );
  const { code, stdout } = await box.run(
    'exec',
    'a.ipynb',
    '--dest',
    'out/b.ipynb'
  );
  expect(stdout.trimEnd().split('\n').slice(1)).toEqual([
    expect.stringMatching(/^cell 1 refused: .*--allow-new/),
    'Also refused: cells 2, 3, 4, 5, 6, 7, 8, 9 and 22 more',
    'failed: no cell was run. Nothing was written.'
  ]);
  expect([code, box.read('a.ipynb')]).toEqual([1, before]);
  expect(box.list()).toEqual(['a.ipynb', 'pyproject.toml']);
});

test("the project's grants come first, and a failure shows its line", async () => {
  const box = new Sandbox({
    [PROJECT_FILE]: JSON.stringify({
      version: 1,
      policy: { ok_effects: ['delete'] }
    })
  });
  box.notebook(['x = 0\nif True:\n    y = 1 / x']);
  const { text } = await box.exec('--no-show-output');
  expect(text.split('\n').slice(1, 5)).toEqual([
    `${PROJECT_FILE} allows:`,
    expect.stringContaining('delete'),
    expect.stringMatching(/^cell 1 error: ZeroDivisionError/),
    '  line 3: y = 1 / x'
  ]);
  expect(text).not.toContain('raises-exception');
  expect((await box.exec()).text).toContain('tag the cell raises-exception');
});

test('a run that is incomplete though every cell passed says why', async () => {
  const box = new Sandbox();
  box.notebook(['import atexit, time\natexit.register(time.sleep, 600);']);
  const { status, message, text } = await box.exec('--timeout=3');
  expect([status, text.split(message).length]).toEqual(['incomplete', 2]);
});
