import { galata, type IJupyterLabPageFixture } from '@jupyterlab/galata';
import { expect, type BrowserContext } from '@playwright/test';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { notebookOf, type CellSpec } from './notebooks';
import type { Server } from './server';

declare const jupyterapp: any;

/** A JupyterLab page, and what tests do with it. Cells count from 0. */
export class Lab {
  /** The present test's own folder, from the server's root. */
  folder = '';

  constructor(
    readonly page: IJupyterLabPageFixture,
    readonly server: Server
  ) {}

  /** Opens a browser tab. Tabs that are open at once need a workspace each. */
  static async start(context: BrowserContext, server: Server, workspace = '') {
    const page = galata.addHelpersToPage(
      await context.newPage(),
      server.url,
      async page => {
        await page.evaluate(() => jupyterapp.restored.then(() => undefined));
        await page.locator('#jupyterlab-splash').waitFor({ state: 'detached' });
      }
    );
    // Galata's own wait gives up after 15 s, which a busy machine needs.
    (page as any).waitForAppStarted = async () => {
      await page.waitForFunction('!!window.jupyterapp', null, { timeout: 0 });
      await page.evaluate(() => jupyterapp.started.then(() => undefined));
    };
    page.on('dialog', dialog => void dialog.accept());
    await page.goto(workspace ? `workspaces/${workspace}?reset` : '?reset');
    return new Lab(page, server);
  }

  /** For routes: Galata's proxy loses those that are added after an `unroute`. */
  get barePage() {
    return this.page.mainFrame().page();
  }

  /** Where a file of this test is on disk. */
  file(name: string) {
    return join(this.server.root, this.folder, name);
  }

  /** Returns the file's path on the server. */
  write(name: string, content: string | object) {
    mkdirSync(dirname(this.file(name)), { recursive: true });
    writeFileSync(
      this.file(name),
      typeof content === 'string' ? content : JSON.stringify(content)
    );
    return `${this.folder}/${name}`;
  }

  /** Installs a kernel that is not Python. Returns it as a notebook names it. */
  async addBashKernel() {
    this.write('../../data/kernels/bash/kernel.json', {
      argv: ['python', '-m', 'bash_kernel', '-f', '{connection_file}'],
      display_name: 'Bash',
      language: 'bash'
    });
    await this.page.evaluate(
      'jupyterapp.serviceManager.kernelspecs.refreshSpecs()'
    );
    return { name: 'bash', display_name: 'Bash', language: 'bash' };
  }

  /** Writes a notebook, opens it and waits for its kernel. Returns its path. */
  async open(cells: CellSpec[], name = 'test.ipynb', overrides = {}) {
    const path = this.write(name, notebookOf(cells, overrides));
    await this.openPath(path);
    return path;
  }

  async openPath(path: string, { waitForKernel = true } = {}) {
    await this.page.evaluate(
      async ([path, waitForKernel]) => {
        const panel = await jupyterapp.commands.execute('docmanager:open', {
          path
        });
        await panel.context.ready;
        await panel.revealed;
        if (waitForKernel) {
          await panel.sessionContext.ready;
          await panel.sessionContext.session.kernel.info;
        }
        // Opening asks for the focus only once, while the panel is still a spinner.
        jupyterapp.shell.activateById(panel.id);
      },
      [path, waitForKernel]
    );
    await expect
      .poll(() =>
        this.page.evaluate(
          () =>
            jupyterapp.shell.currentWidget?.context?.path ??
            document.querySelector('.jp-Dialog')?.textContent
        )
      )
      .toBe(path);
  }

  /** Runs a function in the page, on the current NotebookPanel. */
  inPanel<T>(work: (panel: any, arg: any) => T, arg?: unknown): Promise<T> {
    return this.page.evaluate(
      `(${work})(jupyterapp.shell.currentWidget, ${JSON.stringify(arg)})`
    );
  }

  /** Executes a command. An id without a colon is one of nbwarden's. */
  command(id: string, args: object = {}): Promise<any> {
    return this.page.evaluate(
      async ([id, args]) => {
        const result = await jupyterapp.commands.execute(id, args);
        // A widget cannot leave the page.
        return result?.node ? undefined : result;
      },
      [id.includes(':') ? id : `nbwarden:${id}`, args]
    );
  }

  /** Starts a run, and gives a function that waits for its report. */
  async begin(id: string, args: object = {}) {
    const { runId } = await this.command(id, { ...args, wait: false });
    return () => this.command('get-run', { runId, wait: true });
  }

  /** Replaces the user's nbwarden settings. */
  async settings(values: object) {
    await this.page.evaluate(async raw => {
      const registry = await (window as any).galata.getPlugin(
        '@jupyterlab/apputils-extension:settings'
      );
      await registry.upload('nbwarden:plugin', raw);
    }, JSON.stringify(values));
  }

  /** The current notebook's cells as they would be saved. */
  cells(): Promise<any[]> {
    return this.inPanel(panel => panel.model.toJSON().cells);
  }

  /** What each cell shows as text. */
  async texts() {
    return (await this.cells()).map(cell =>
      (cell.outputs ?? [])
        .flatMap(
          (output: any) =>
            output.text ??
            output.data?.['text/plain'] ??
            `${output.ename}: ${output.evalue}`
        )
        .join('')
        .trim()
    );
  }

  async edit(index: number, source: string) {
    await this.inPanel(
      (panel, [index, source]) =>
        panel.model.cells.get(index).sharedModel.setSource(source),
      [index, source]
    );
  }

  get panel() {
    // A tab in the background may keep its size.
    return this.page.locator(
      '.jp-NotebookPanel:visible:not([style*="content-visibility: hidden"])'
    );
  }

  cell(index: number) {
    return this.panel.locator(`.jp-Cell[data-windowed-list-index="${index}"]`);
  }

  /** The bar under a cell's input. */
  mark(index: number) {
    return this.cell(index).locator('.nbwarden-Mark');
  }

  /** The few words on the edge of a cell's input. */
  note(index: number) {
    return this.cell(index).locator('.nbwarden-Note');
  }

  /** The cells with a mark or a note, but for a time and peak, which a busy machine can give any cell. */
  get marked() {
    return this.panel.locator('[data-nbwarden]:not([data-nbwarden="usage"])');
  }

  get progress() {
    return this.panel.locator('.nbwarden-Progress');
  }

  /** Lets a `GATE` cell finish. */
  openGate() {
    this.write('go', '');
  }

  /** Waits until a `GATE` cell is surely at work in the kernel. */
  async atGate(index: number) {
    await expect.poll(async () => (await this.texts())[index]).toBe('at gate');
  }

  async select(index: number) {
    await this.cell(index).locator('.jp-InputPrompt').click();
  }

  async shiftEnter(index: number) {
    await this.select(index);
    await this.page.keyboard.press('Shift+Enter');
  }

  /** Saves the current notebook, and opens it again on the same kernel. */
  async reopen() {
    const path = await this.inPanel(async panel => {
      await panel.context.save();
      panel.dispose();
      return panel.context.path;
    });
    await this.openPath(path);
  }

  get notice() {
    return this.page.locator('.Toastify__toast:not([class*="-exit"])');
  }

  get dialog() {
    return this.page.locator('.jp-Dialog');
  }

  /** Clicks through an open menu and its submenus. */
  async choose(...labels: string[]) {
    for (const [depth, label] of labels.entries()) {
      const menu = this.page.locator('.lm-Menu').nth(depth);
      await menu.getByText(label, { exact: true }).click();
    }
  }

  async toolbarMenu(label: string) {
    await this.panel.locator('.nbwarden-choices').click();
    await this.choose(label);
  }

  async cellMenu(index: number, ...labels: string[]) {
    await this.cell(index).locator('.jp-InputArea').click({ button: 'right' });
    await this.choose(...labels);
  }

  private async dismissDialogs() {
    await this.page.evaluate(() => {
      for (const dialog of document.querySelectorAll('.jp-Dialog')) {
        const escape = { key: 'Escape', keyCode: 27, bubbles: true };
        dialog.dispatchEvent(new KeyboardEvent('keydown', escape));
      }
    });
  }

  /** Leaves the page as the next test expects it. */
  async reset() {
    await this.dismissDialogs();
    await this.page.evaluate(async () => {
      jupyterapp.contextMenu.menu.close();
      for (const widget of [...jupyterapp.shell.widgets('main')]) {
        widget.dispose();
      }
      await jupyterapp.serviceManager.sessions.shutdownAll();
      await jupyterapp.commands.execute('apputils:dismiss-notification');
    });
    await this.settings({});
    // JupyterLab fills an empty page with a launcher, which takes the focus when it comes.
    await this.page.locator('.jp-Launcher').waitFor({ state: 'attached' });
    // A reload takes the file browser into the folder. Its next poll would miss it, in a dialog.
    await this.command('filebrowser:go-to-path', {
      path: '/',
      dontShowBrowser: true
    });
    await this.dismissDialogs();
    // The file browser would draw every earlier test's folder, again and again.
    rmSync(this.file(''), { recursive: true, force: true });
  }
}
