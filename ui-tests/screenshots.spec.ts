// Takes the pictures and the animation in docs/images: npm run screenshots
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from './agent/client';
import { expect, type Lab } from './support';
import { copyExample, followGuide, type Moment } from './support/guide';
import { closePanel, openPanel } from './support/safe';
import { PYTHON } from './support/server';

const TOUR = readFileSync(join(__dirname, '../examples/tour.ipynb'), 'utf8');

const IMAGES = join(__dirname, '../docs/images');

const STILLS: Partial<Record<Moment, string>> = {
  review: 'review',
  edited: 'changed',
  restored: 'restored'
};

const CAPTIONS: Partial<Record<Moment, string>> = {
  ran: 'This notebook has run. Its second cell is slow.',
  edited: 'Edit the rate: the cells that are out of date get a mark.',
  changed: 'Run Changed runs those, and leaves the slow cell alone.',
  saved: 'Save the result of the slow cell.',
  restarted: 'Restart the kernel, and clear the outputs.',
  restored: 'Run to Here restores the slow cell, and does not run it.'
};

const MAKE_GIF = `
import sys
from PIL import Image
first, *rest = [Image.open(path).convert("RGB").quantize(128) for path in sys.argv[2:]]
first.save(sys.argv[1], save_all=True, append_images=rest, duration=3000, loop=0, optimize=True)
`;

async function useTheme(lab: Lab, theme: string) {
  const { page } = lab;
  await lab.command('apputils:change-theme', {
    theme: `JupyterLab ${theme}`
  });
  await expect(page.locator('body')).toHaveAttribute(
    'data-jp-theme-name',
    `JupyterLab ${theme}`
  );
  await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
}

function takePicture({ page }: Lab, name: string, theme: string) {
  return page.screenshot({
    path: join(IMAGES, `${name}-${theme.toLowerCase()}.png`),
    animations: 'disabled'
  });
}

async function closeLauncher({ page }: Lab) {
  await page.evaluate(
    `[...jupyterapp.shell.widgets('main')].filter(tab => tab.id.startsWith('launcher')).forEach(tab => tab.dispose()); jupyterapp.shell.collapseLeft()`
  );
}

async function dismissNotices(lab: Lab) {
  await lab.command('apputils:dismiss-notification');
  await expect(lab.page.locator('.Toastify__toast')).toHaveCount(0);
}

/** A frame of the animation: the page, with a caption over its status bar. */
async function takeFrame({ page }: Lab, caption: string, path: string) {
  const banner = await page.evaluateHandle(text => {
    const node = document.body.appendChild(document.createElement('div'));
    node.textContent = text;
    node.style.cssText =
      'position: fixed; inset: auto 0 0; z-index: 9999; padding: 10px; text-align: center; font: 20px sans-serif; color: white; background: #1a4f8b';
    return node;
  }, caption);
  await page.screenshot({ path, animations: 'disabled' });
  await banner.evaluate(node => node.remove());
}

for (const theme of ['Light', 'Dark']) {
  test(theme, async ({ lab }) => {
    const { page } = lab;
    const picture = (name: string) => takePicture(lab, name, theme);
    const scrollTo = (index: number) =>
      lab.inPanel(
        (panel, at) => panel.content.widgets[at].node.scrollIntoView(),
        index
      );
    await page.setViewportSize({ width: 1360, height: 600 });
    await useTheme(lab, theme);
    await lab.openPath(lab.write('tour.ipynb', TOUR));
    await closeLauncher(lab);
    await lab.command('toc:show-panel');

    const first = await lab.begin('run-through-chapter', {
      chapter: 'half a result',
      keepGoing: true
    });
    await expect(lab.mark(7)).toContainText('Extend');
    await scrollTo(6);
    await picture('running');
    await first();
    await page.setViewportSize({ width: 1280, height: 930 });
    await scrollTo(6);
    await expect(lab.mark(9)).toContainText('Run Anyway');
    await dismissNotices(lab);
    await picture('held');
  });

  test(`A day in JupyterLab, ${theme}`, async ({ lab }, info) => {
    await lab.page.setViewportSize({ width: 960, height: 550 });
    await useTheme(lab, theme);
    lab.folder = `bikes-${theme}`;
    copyExample(lab, 'bikes');
    await lab.openPath(`${lab.folder}/report.ipynb`);
    await closeLauncher(lab);
    const frames: string[] = [];
    await followGuide(lab, async moment => {
      await dismissNotices(lab);
      if (STILLS[moment]) {
        await takePicture(lab, STILLS[moment], theme);
      }
      if (CAPTIONS[moment] && theme === 'Light') {
        frames.push(info.outputPath(`${moment}.png`));
        await takeFrame(lab, CAPTIONS[moment], frames.at(-1)!);
      }
    });
    if (frames.length) {
      const gif = join(IMAGES, 'run-changed.gif');
      execFileSync(PYTHON, ['-c', MAKE_GIF, gif, ...frames]);
    }
  });

  test(`A folder, ${theme}`, async ({ lab }) => {
    await lab.page.setViewportSize({ width: 960, height: 460 });
    await useTheme(lab, theme);
    lab.folder = 'course';
    copyExample(lab, 'course');
    await lab.command('verify-folder', { path: lab.folder });
    await closeLauncher(lab);
    await expect(lab.page.locator('.nbwarden-Verify')).toContainText(
      'KeyError'
    );
    await takePicture(lab, 'verify', theme);
  });

  test(`An agent, ${theme}`, async ({ lab, agent }) => {
    await lab.page.setViewportSize({ width: 1100, height: 460 });
    await useTheme(lab, theme);
    lab.folder = 'course';
    copyExample(lab, 'course');
    await lab.openPath('course/export.ipynb');
    await closeLauncher(lab);
    await agent('run_cells', { path: lab.file('export.ipynb'), changed: true });
    const { section } = await openPanel(lab);
    await expect(section('Waiting for approval')).toContainText('count.txt');
    await takePicture(lab, 'agent', theme);
    await closePanel(lab);
  });
}
