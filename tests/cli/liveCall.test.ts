import { expect, test } from 'vitest';
import { listen, Sandbox } from './sandbox';

test("a blocked call keeps nbskill's words, saved and printed", async () => {
  const box = new Sandbox();
  const port = await listen(socket => socket.destroy());
  const call = `httpx2.get('http://127.0.0.1:${port}')`;
  box.notebook([
    `import httpx2\n${call}`,
    `import httpx2\ntry:\n    ${call}\nexcept Exception:\n    pass`
  ]);
  const { text } = await box.exec('--no-hold');
  const words = expect.stringContaining('blocked live httpx2 call');
  expect(text).toEqual(words);
  expect(box.outputs()).toMatchObject([
    [{ evalue: words }],
    [{ evalue: words }]
  ]);
});
