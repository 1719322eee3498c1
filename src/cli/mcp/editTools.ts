// The tools that change a notebook's cells. They exist only under `--edit`.
import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { z } from 'zod';
import { findCell } from '../../core/notebook/naming';
import type { Cell } from '../../core/notebook/notebook';
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { CellEdit, SeenCell } from '../kept/document';
import { staleAfterEdit } from '../kept/staleness';
import { Recording } from '../notebook/recording';
import { UNSAVED } from '../notebook/save';
import { nameCell } from './answers';
import { findNotebook } from './documents';
import { cellInput, pathInput, tool, type Context } from './tool';

const MOST_STALE_CELLS = 30;

const CHANGES = {
  readOnlyHint: false,
  destructiveHint: true,
  idempotentHint: false,
  openWorldHint: false
};

const sourceInput = z
  .string()
  .refine(
    text => !/\p{Surrogate}/u.test(text),
    'It holds half of a surrogate pair.'
  );

const afterInput = z
  .string()
  .min(1)
  .nullable()
  .describe(
    'The cell above the new place: its id or @N. Null or "@0" for the top.'
  );

/** Calls that come at once would each edit the version that they read. */
const oneAtATime = pLimit(1);

function seen(cells: readonly Cell[], name: string): SeenCell {
  const index = findCell(cells, name);
  return { index, id: cells[index].id, source: cells[index].source };
}

function seenAbove(
  cells: readonly Cell[],
  name: string | null
): SeenCell | null {
  return name === null || name.trim() === '@0' ? null : seen(cells, name);
}

/** Either kind of line end matches the other, and new lines get the cell's own. */
function replacedOnce(
  { index, source }: SeenCell,
  old: string,
  fresh: string,
  { digest }: Context
): string {
  const pattern = old
    .split(/\r?\n/)
    .map(line => line.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .join('(?:\\r\\n|(?<!\\r)\\n)');
  const matches = [...source.matchAll(new RegExp(`(?=(${pattern}))`, 'gu'))];
  if (matches.length !== 1) {
    const problem = matches.length
      ? `occurs ${matches.length} times in cell ${index + 1}. Give more of the text around it`
      : `does not occur in cell ${index + 1}. Someone may have edited it`;
    throw new InputError(
      `Nothing was changed: \`old\` ${problem}. The cell is now:\n${digest.text(source)}`
    );
  }
  const [{ index: start, 1: found }] = matches;
  const text = source.includes('\r\n')
    ? fresh.replace(/\r?\n/g, '\r\n')
    : fresh;
  return source.slice(0, start) + text + source.slice(start + found.length);
}

/** Where the edit's cell lies afterwards. */
function indexAfter(edit: CellEdit, cells: readonly Cell[]): number {
  const id = edit.kind === 'insert' ? edit.id : edit.cell.id;
  const byId = cells.flatMap((cell, at) => (id && cell.id === id ? at : []));
  if (byId.length === 1 || !('after' in edit)) {
    return byId.length === 1
      ? byId[0]
      : (edit as { cell: SeenCell }).cell.index;
  }
  const above = edit.after?.index ?? -1;
  return edit.kind === 'move' && edit.cell.index <= above ? above : above + 1;
}

function edited(
  path: string,
  context: Context,
  editOf: (cells: readonly Cell[]) => CellEdit
): Promise<JsonObject> {
  return oneAtATime(async () => {
    const { file, open, document } = await findNotebook(path, context);
    if (file.text) {
      throw new InputError(
        `${file.name} is a text notebook. Edit it with your own tools.`
      );
    }
    const before = new Recording(file);
    const edit = editOf(before.cells());
    const kept = context.kept.of(file.path);
    let isSaved = false;
    const { content, backup } = await context.backups.around(file, async () => {
      isSaved = await document.apply(edit);
      return document.read();
    });
    const after = new Recording({ ...file, content });
    const cells = after.cells();
    const stale = await staleAfterEdit(kept, before, after, context.flags);
    return {
      edited: open ? `${file.name}, which is open in JupyterLab` : file.name,
      ...(edit.kind !== 'delete' && nameCell(cells, indexAfter(edit, cells))),
      outOfDate: stale
        .slice(0, MOST_STALE_CELLS)
        .map(({ index, reason }) => ({ ...nameCell(cells, index), reason })),
      moreOutOfDate: Math.max(0, stale.length - MOST_STALE_CELLS) || undefined,
      unsaved: isSaved ? undefined : UNSAVED,
      backup
    };
  });
}

export const editCell = tool({
  name: 'edit_cell',
  description:
    "Replace one piece of a cell's source. `old` must occur exactly once in the cell. It runs nothing, and answers with the cells that are now out of date.",
  annotations: CHANGES,
  input: {
    path: pathInput,
    cell: cellInput,
    old: z.string(),
    new: sourceInput
  },
  run: (input, context) =>
    edited(input.path, context, cells => {
      const cell = seen(cells, input.cell);
      const source = replacedOnce(cell, input.old, input.new, context);
      return { kind: 'replace', cell, source };
    })
});

export const insertCell = tool({
  name: 'insert_cell',
  description:
    'Add a cell. It runs nothing, and answers with the new cell and those that are now out of date.',
  annotations: { ...CHANGES, destructiveHint: false },
  input: {
    path: pathInput,
    after: afterInput
      .optional()
      .describe(`${afterInput.description} Default: the last cell.`),
    source: sourceInput,
    type: z.enum(['code', 'markdown', 'raw']).default('code')
  },
  run: ({ path, after, source, type }, context) =>
    edited(path, context, cells => ({
      kind: 'insert',
      after: seenAbove(cells, after === undefined ? `@${cells.length}` : after),
      id: randomBytes(4).toString('hex'),
      type,
      source
    }))
});

export const deleteCell = tool({
  name: 'delete_cell',
  description:
    'Delete a cell with its outputs. It answers with the cells that are now out of date.',
  annotations: CHANGES,
  input: { path: pathInput, cell: cellInput },
  run: ({ path, cell }, context) =>
    edited(path, context, cells => ({
      kind: 'delete',
      cell: seen(cells, cell)
    }))
});

export const moveCell = tool({
  name: 'move_cell',
  description:
    'Move a cell with its outputs. It answers with the cells that are now out of date.',
  annotations: { ...CHANGES, destructiveHint: false },
  input: { path: pathInput, cell: cellInput, after: afterInput },
  run: (input, context) =>
    edited(input.path, context, cells => {
      const cell = seen(cells, input.cell);
      const after = seenAbove(cells, input.after);
      if (after?.index === cell.index) {
        throw new InputError('A cell cannot be moved after itself.');
      }
      return { kind: 'move', cell, after };
    })
});
