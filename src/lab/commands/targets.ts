// Finds what a command applies to.
import type { Cell as CellWidget } from '@jupyterlab/cells';
import type { INotebookHeading, NotebookPanel } from '@jupyterlab/notebook';
import type { ITableOfContentsTracker } from '@jupyterlab/toc';
import { InputError } from '../../core/util/errors';
import type { Chapter } from '../../core/notebook/chapters';
import type { Cell } from '../../core/notebook/notebook';
import { findPanel, openPanel } from '../run/lookup';
import type { NotebookRuns } from '../run/notebookRuns';
import type { RunRegistry } from '../run/registry';
import type { Arguments } from './arguments';

export interface Target {
  readonly runs: NotebookRuns;
  readonly panel: NotebookPanel;
  /** The clicked cell, or else the active one. */
  readonly widget: CellWidget | null;
}

/** Works out which notebook, cell or chapter a command means. */
export class Targets {
  /** Its Markdown parser is loaded with the first notebook, since a menu cannot wait for it. */
  private _chapters?: typeof import('../../core/notebook/chapters');

  constructor(
    private readonly _registry: RunRegistry,
    private readonly _contents: ITableOfContentsTracker | null
  ) {
    const { tracker } = _registry.env;
    const load = (): void => void this._loadChapters();
    tracker.forEach(load);
    tracker.widgetAdded.connect(load);
  }

  /** For menus: opens nothing, and gives null unless the notebook is named or in front. */
  peek(args: Arguments): Target | null {
    const { env } = this._registry;
    const clicked = this._clicked(args);
    if (clicked) {
      return clicked;
    }
    const panel = findPanel(env, args.path);
    return panel?.context.isReady &&
      (args.path !== undefined || panel === env.app.shell.currentWidget)
      ? this._activeIn(panel)
      : null;
  }

  peekCodeCell(args: Arguments): { runs: NotebookRuns; cell: Cell } | null {
    const target = this.peek(args);
    const cell = target && this._cellOf(target);
    return cell && cell.type === 'code' ? { runs: target.runs, cell } : null;
  }

  /** Reads the selection before it waits for anything, if the notebook is open. */
  async resolve(args: Arguments): Promise<Target> {
    const target = this.peek(args);
    if (target) {
      return target;
    }
    const panel = await openPanel(this._registry.env, args.path);
    await panel.context.ready;
    return this._activeIn(panel);
  }

  cell(target: Target, { cellId }: Arguments): Cell {
    const { notebook, env } = target.runs;
    const cell =
      cellId === undefined
        ? this._cellOf(target)
        : notebook.cell(notebook.find(cellId));
    if (!cell) {
      throw new InputError(env.trans.__('No cell is selected.'));
    }
    return cell;
  }

  /** As `@N`, which no other cell shares. */
  cellName(target: Target, args: Arguments): string {
    return `@${target.runs.notebook.indexOf(this.cell(target, args).key) + 1}`;
  }

  /** False for a click on a heading that starts no chapter, such as one in an output. */
  offersChapter(args: Arguments): boolean {
    if (args.from !== 'toc' && args.from !== 'heading') {
      return true;
    }
    const target = this.peek(args);
    return Boolean(target && this._clickedChapter(target, args));
  }

  async chapterName(target: Target, args: Arguments): Promise<string> {
    if (args.chapter !== undefined) {
      return args.chapter;
    }
    const { notebook, env } = target.runs;
    const { key } = this.cell(target, {});
    const { chapterAt, listChapters } = await this._loadChapters();
    const index = notebook.indexOf(key);
    const isEntry = args.from === 'toc';
    const chapter = isEntry
      ? this._clickedChapter(target, args)
      : chapterAt(listChapters(notebook.cells()), index);
    if (!chapter) {
      throw new InputError(
        isEntry
          ? env.trans.__('This entry of the table of contents is no chapter.')
          : env.trans.__(
              'Cell %1 is in no chapter: there is no Markdown heading above it.',
              index + 1
            )
      );
    }
    return chapter.ref;
  }

  private async _loadChapters(): Promise<NonNullable<Targets['_chapters']>> {
    return (this._chapters ??= await import('../../core/notebook/chapters'));
  }

  private _clickedChapter(
    target: Target,
    args: Arguments
  ): Chapter | undefined {
    const { notebook } = target.runs;
    const entry = args.from === 'toc' && this._clickedEntry(target.panel);
    const widget = entry === false ? target.widget : entry?.heading.cellRef;
    const index = notebook.indexOf(
      (widget && notebook.keyOf(widget.model)) ?? ''
    );
    const own = (this._chapters?.listChapters(notebook.cells()) ?? []).filter(
      ({ start }) => start === index
    );
    if (!entry) {
      return own[0];
    }
    const { heading, peers } = entry;
    const level = own.filter(({ level }) => level === heading.level);
    // A formula or an entity may be spelt in another way there.
    return (
      level.find(({ title }) => title === heading.text) ??
      (level.length === peers.length
        ? level[peers.indexOf(heading)]
        : undefined)
    );
  }

  /** `peers` are the entries of its level in its cell, itself included. */
  private _clickedEntry(
    panel: NotebookPanel
  ): { heading: INotebookHeading; peers: INotebookHeading[] } | null {
    const model = this._contents?.get(panel);
    const headings = (model?.headings ?? []) as INotebookHeading[];
    const title = this._registry.env.app
      .contextMenuHitTest(node => node.classList.contains('jp-tocItem'))
      ?.querySelector<HTMLElement>('.jp-tocItem-content')?.title;
    // The click activates the entry's cell, which makes that cell's first entry the active one.
    const active = model?.activeHeading as INotebookHeading | null | undefined;
    const named = headings.filter(({ text }) => text === title);
    const heading =
      named.find(({ cellRef }) => cellRef === active?.cellRef) ??
      (named.length === 1 ? named[0] : active);
    if (!heading) {
      return null;
    }
    const peers = headings.filter(
      ({ cellRef, level }) =>
        cellRef === heading.cellRef && level === heading.level
    );
    return { heading, peers };
  }

  private _activeIn(panel: NotebookPanel): Target {
    const runs = this._registry.forPanel(panel);
    return { runs, panel, widget: panel.content.activeCell };
  }

  private _cellOf({ runs: { notebook }, widget }: Target): Cell | undefined {
    return notebook.cell((widget && notebook.keyOf(widget.model)) ?? '');
  }

  /** The last right-click is remembered for good, so only a context menu may ask for it. */
  private _clicked({ from }: Arguments): Target | null {
    const { app, tracker } = this._registry.env;
    const node =
      (from === 'cell' || from === 'heading') &&
      app.contextMenuHitTest(node => node.classList.contains('jp-Cell'));
    const panel = node && tracker.find(panel => panel.node.contains(node));
    const widget =
      panel && panel.content.widgets.find(widget => widget.node === node);
    return widget ? { ...this._activeIn(panel), widget } : null;
  }
}
