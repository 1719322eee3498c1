import { test } from '@playwright/test';
import { build } from 'esbuild';
import { join } from 'node:path';
import { milliseconds, printRatio, ROUNDS } from './figures';

test('planning, review and the graph', async ({ browser }) => {
  const { outputFiles } = await build({
    entryPoints: [join(__dirname, 'engine.page.ts')],
    bundle: true,
    format: 'esm',
    write: false,
    external: ['fs/promises', 'module'],
    loader: { '.wasm': 'binary' }
  });

  /** Each sample gets a new page, so that nothing is compiled or cached yet. */
  async function sample(name: string): Promise<any[]> {
    const samples = [];
    for (let round = 0; round < ROUNDS; round++) {
      const page = await browser.newPage();
      await page.route('http://localhost/', route =>
        route.fulfill({ contentType: 'text/html', body: '' })
      );
      await page.goto('http://localhost/');
      await page.addScriptTag({ type: 'module', content: outputFiles[0].text });
      await page.waitForFunction('window.measures');
      samples.push(
        await page.evaluate(key => (window as any).measures[key](), name)
      );
      await page.close();
    }
    return samples;
  }

  const small = await sample('plan, 2,000 cells');
  printRatio(
    'plan, 20,000 cells against 2,000',
    await sample('plan, 20,000 cells'),
    small
  );
  for (const name of ['review', 'graph']) {
    const samples = await sample(name);
    for (const part of Object.keys(samples[0])) {
      console.log(
        `${name}, ${part}: ${milliseconds(samples.map(one => one[part]))}`
      );
    }
  }
});
