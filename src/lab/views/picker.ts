// The dialog of Run to a Chapter or Cell.
import { Dialog } from '@jupyterlab/apputils';
import type { TranslationBundle } from '@jupyterlab/translation';
import { Widget } from '@lumino/widgets';
import { summariseChapters } from '../../core/notebook/chapters';
import { InputError } from '../../core/util/errors';
import type { Choice } from '../../core/run/host';
import { foldTag } from '../../core/notebook/marks';
import { firstLine } from '../../core/notebook/naming';
import type { Cell } from '../../core/notebook/notebook';
import { summariseTags } from '../../core/notebook/tags';
import type { NotebookRuns } from '../run/notebookRuns';
import { element } from '../common/dom';

interface Entry {
  readonly kind: 'chapter' | 'tag' | 'cell';
  readonly ref: string;
  /** Unlike `ref`, it stays the same when cells are added or moved. */
  readonly identity: string;
  readonly index: number;
  readonly depth: number;
  readonly text: string;
  readonly detail: string;
  /** In lower case: what is searched, and what names it outright. */
  readonly haystack: string;
  readonly names: readonly string[];
}

const MOST_ROWS = 200;
const MAIN_BUTTON = 'nbwarden-Picker-run';

function entriesOf(trans: TranslationBundle, cells: readonly Cell[]): Entry[] {
  const chapters = summariseChapters(cells);
  const top = chapters.reduce((least, { level }) => Math.min(least, level), 6);
  return [
    ...chapters.map(({ ref, index, level, title, path, codeCells }): Entry => ({
      kind: 'chapter',
      ref,
      identity: JSON.stringify([cells[index].key, ref.split('.')[1], title]),
      index,
      depth: level - top,
      text: title,
      detail: trans._n('%1 code cell', '%1 code cells', codeCells),
      haystack: path.toLowerCase(),
      names: [title.toLowerCase(), path.toLowerCase()]
    })),
    ...summariseTags(cells).map(({ tag, index, codeCells }): Entry => ({
      kind: 'tag',
      ref: tag,
      identity: JSON.stringify({ tag: foldTag(tag) }),
      index,
      depth: 0,
      text: trans.__('Tag: %1', tag),
      detail: trans._n('%1 code cell', '%1 code cells', codeCells),
      haystack: trans.__('Tag: %1', tag).toLowerCase(),
      names: [foldTag(tag)]
    })),
    ...cells.map(({ key, id, source }, index): Entry => ({
      kind: 'cell',
      ref: `@${index + 1}`,
      identity: JSON.stringify([key]),
      index,
      depth: 0,
      text: firstLine(source, 100),
      detail: id ?? '',
      haystack: `${id} ${source}`.toLowerCase(),
      names: [`@${index + 1}`, `${index + 1}`, String(id).toLowerCase()]
    }))
  ];
}

function search(entries: readonly Entry[], query: string): Entry[] {
  const wanted = query.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const named = entries.filter(entry => entry.names.includes(wanted));
  const found = entries.filter(entry =>
    words.every(word => entry.haystack.includes(word))
  );
  return [...new Set([...named, ...found])];
}

class Picker extends Widget {
  private readonly _input = element('input', 'jp-mod-styled');
  private readonly _list = element('ul', 'nbwarden-List');
  private readonly _hint = element('p', 'nbwarden-hint');
  private _shown: Entry[] = [];
  private _selected = 0;

  constructor(
    private readonly _trans: TranslationBundle,
    private readonly _entries: readonly Entry[],
    private readonly _accept: () => void,
    private readonly _onSelect: (entry: Entry) => void
  ) {
    super();
    const { _input: input, _list: list } = this;
    this.addClass('nbwarden-Picker');
    list.id = 'nbwarden-picker-list';
    list.role = 'listbox';
    input.type = 'search';
    input.role = 'combobox';
    input.ariaExpanded = 'true';
    input.setAttribute('aria-controls', list.id);
    input.placeholder = input.ariaLabel = _trans.__(
      'Chapter title, tag, cell ID, cell number or code'
    );
    input.oninput = () => this._filter();
    input.onkeydown = event => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) {
        event.preventDefault();
        this._select(this._selected + step);
      }
    };
    this.node.append(input, list, this._hint);
    this._filter();
  }

  getValue(): Entry | undefined {
    return this._shown[this._selected];
  }

  private _filter(): void {
    const found = search(this._entries, this._input.value);
    this._shown = found.slice(0, MOST_ROWS);
    this._list.replaceChildren(
      ...this._shown.map((entry, place) => this._row(entry, place))
    );
    const problem = found.length ? '' : this._trans.__('Nothing matches.');
    this._hint.textContent =
      found.length > MOST_ROWS
        ? this._trans.__('Type to find the other %1.', found.length - MOST_ROWS)
        : problem;
    this._select(0);
  }

  private _row(entry: Entry, place: number): HTMLElement {
    const tag = entry.kind === 'cell' ? 'code' : 'span';
    const row = element(
      'li',
      'nbwarden-Row',
      element('span', 'nbwarden-Row-number', `${entry.index + 1}`),
      element(tag, 'nbwarden-Row-text', entry.text),
      element('span', 'nbwarden-Row-detail', entry.detail)
    );
    row.id = `nbwarden-picker-${place}`;
    row.role = 'option';
    row.style.setProperty('--nbwarden-depth', `${entry.depth}`);
    row.onmousedown = event => {
      event.preventDefault();
      this._select(place);
    };
    row.ondblclick = this._accept;
    return row;
  }

  private _select(place: number): void {
    const rows = this._list.children;
    const row = rows.item(place);
    if (place >= 0 && row) {
      rows.item(this._selected)?.removeAttribute('aria-selected');
      this._selected = place;
      row.ariaSelected = 'true';
      row.scrollIntoView({ block: 'nearest' });
      this._input.setAttribute('aria-activedescendant', row.id);
      this._onSelect(this._shown[place]);
    }
  }
}

/** Lets a person search for a chapter, tag or cell. Null if they cancel. */
export async function pickChoice({
  env: { trans },
  notebook
}: NotebookRuns): Promise<Choice | null> {
  const entries = entriesOf(trans, notebook.withLiveIds());
  const alone = Dialog.createButton({
    label: trans.__('Run Only This'),
    className: 'nbwarden-secondary',
    actions: ['alone']
  });
  // Tagged cells lie anywhere, so there is no top to run from.
  const labelFor = (entry?: Entry): string =>
    entry?.kind === 'tag'
      ? trans.__('Run with What They Need')
      : trans.__('Run from the Top');
  const relabel = (entry: Entry): void => {
    const label = document.querySelector(
      `.${MAIN_BUTTON} .jp-Dialog-buttonLabel`
    );
    label?.replaceChildren(labelFor(entry));
    label?.parentElement?.setAttribute('aria-label', labelFor(entry));
  };
  const dialog: Dialog<Entry | undefined> = new Dialog({
    title: trans.__('Run to a Chapter or Cell'),
    body: new Picker(trans, entries, () => dialog.resolve(), relabel),
    focusNodeSelector: 'input',
    buttons: [
      Dialog.cancelButton(),
      alone,
      Dialog.okButton({ label: labelFor(entries[0]), className: MAIN_BUTTON })
    ]
  });
  const { button, value: picked } = await dialog.launch();
  if (!button.accept || !picked) {
    return null;
  }
  // An agent or a collaborator may have changed the notebook meanwhile.
  const value = entriesOf(trans, notebook.withLiveIds()).find(
    entry => entry.identity === picked.identity
  );
  if (!value) {
    throw new InputError(
      trans.__('"%1" is no longer in the notebook.', picked.text)
    );
  }
  const isAlone = button.actions.includes('alone');
  if (value.kind === 'tag') {
    return { kind: 'tag', tags: [value.ref], withNeeded: !isAlone };
  }
  if (value.kind === 'cell') {
    return isAlone
      ? { kind: 'cell', cell: value.ref, withNeeded: false }
      : { kind: 'to-cell', cell: value.ref };
  }
  return isAlone
    ? { kind: 'chapter', chapter: value.ref, withNeeded: false }
    : { kind: 'through-chapter', chapter: value.ref };
}
