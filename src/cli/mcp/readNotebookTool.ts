// The tool that reads a notebook: as an outline, or some cells in full.
import { z } from 'zod';
import { findChapter } from '../../core/notebook/chapters';
import { findCell, firstLine } from '../../core/notebook/naming';
import type { Output } from '../../core/notebook/notebook';
import { describeCause } from '../../core/stale/wording';
import { InputError } from '../../core/util/errors';
import {
  asObject,
  asObjects,
  asStrings,
  type JsonObject
} from '../../core/util/json';
import { ENGLISH } from '../../core/util/translator';
import { staleNow } from '../kept/staleness';
import type { NotebookFile } from '../notebook/file';
import { Recording } from '../notebook/recording';
import { savedOutputs } from '../notebook/render';
import { nameCell } from './answers';
import type { Digest } from './digest';
import { findNotebook } from './documents';
import { cellInput, pathInput, READS, tool } from './tool';

const MOST_CELLS = 200;
const LINES_IN_OUTLINE = 2;
/** Enough for any cell that a person wrote, so that `edit_cell` can quote all of it. */
const LONGEST_SOURCE = 40_000;

/** A file holds text as a list of lines. */
function savedAsSent(file: NotebookFile, index: number): Output[] {
  const whole = (value: unknown): unknown =>
    Array.isArray(value) ? asStrings(value).join('') : value;
  return asObjects(savedOutputs(file, index)).map(output => ({
    ...output,
    output_type: String(output.output_type),
    text: whole(output.text),
    data: Object.fromEntries(
      Object.entries(asObject(output.data)).map(([type, value]) => [
        type,
        type.endsWith('json') ? value : whole(value)
      ])
    )
  }));
}

function outputFields(
  outputs: readonly Output[],
  digest: Digest,
  withImages: boolean
): JsonObject {
  const stream = (name: string): string | undefined =>
    digest.text(
      outputs
        .filter(
          output => output.output_type === 'stream' && output.name === name
        )
        .map(output => output.text)
        .join('')
    ) || undefined;
  return {
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    outputs: digest.outputs(outputs, withImages)
  };
}

function outlineOf(source: string): JsonObject {
  const lines = source.split(/\r\n?|\n/).filter(line => line.trim());
  return {
    start: lines
      .slice(0, LINES_IN_OUTLINE)
      .map(line => firstLine(line))
      .join('\n'),
    lines:
      lines.length > LINES_IN_OUTLINE
        ? source.trimEnd().split(/\r\n?|\n/).length
        : undefined
  };
}

export const readNotebook = tool({
  name: 'read_notebook',
  description:
    "Read a notebook. By default an outline: each cell's names, first lines, `state` on the kept kernel (absent if it has not run there), and `outOfDate` with the cause. Name `cells` or a `chapter` to get full source.",
  annotations: READS,
  input: {
    path: pathInput,
    cells: z.array(cellInput).min(1).optional(),
    chapter: z
      .string()
      .min(1)
      .optional()
      .describe('A title, Parent/Child, or a cell in it.'),
    source: z
      .boolean()
      .optional()
      .describe(
        'Full source in place of first lines. Default: true with cells or chapter.'
      ),
    outputs: z
      .boolean()
      .default(false)
      .describe(
        'Also the outputs: from the kept kernel if the cell ran there, else as saved. Images come only for named cells or a chapter.'
      ),
    from: cellInput
      .optional()
      .describe('Start here, to go on where a long answer stopped.')
  },
  async run(input, context) {
    const { digest, flags } = context;
    if (input.cells && input.chapter) {
      throw new InputError('Give at most one of cells and chapter.');
    }
    const { file, open } = await findNotebook(input.path, context);
    const recording = new Recording(file);
    const cells = recording.cells();
    const kept = context.kept.of(file.path);
    const named =
      input.cells && new Set(input.cells.map(name => findCell(cells, name)));
    const { start, end } = input.chapter
      ? findChapter(cells, input.chapter)
      : { start: 0, end: cells.length };
    const first = Math.max(start, input.from ? findCell(cells, input.from) : 0);
    const chosen = [...cells.keys()]
      .slice(first, end)
      .filter(index => named?.has(index) ?? true);
    const keyed = kept.results.keyed(recording).cells();
    const results = kept.results.all();
    const stale = new Map(
      (await staleNow(kept, recording, flags)).map(cell => [cell.index, cell])
    );
    const areNamed = Boolean(input.cells ?? input.chapter);
    const isFull = input.source ?? areNamed;

    const entries: JsonObject[] = [];
    for (const index of chosen.slice(0, MOST_CELLS)) {
      if (digest.isFull) {
        break;
      }
      const { key, type, source } = keyed[index];
      const ran = results.get(key);
      const cause = stale.get(index)?.cause();
      const state =
        ran &&
        (ran.report?.status ?? (ran.result.succeeded ? 'ok' : 'running'));
      entries.push({
        ...nameCell(cells, index),
        type: type === 'code' ? undefined : type,
        ...(isFull
          ? { source: digest.verbatim(source, LONGEST_SOURCE) }
          : outlineOf(source)),
        state: kept.runState.unfinished.get(key) === 'held' ? 'held' : state,
        outOfDate: cause && describeCause(ENGLISH, cause),
        savedError: ran
          ? undefined
          : recording.savedOutline(String(index)).errors[0],
        ...(input.outputs &&
          type === 'code' &&
          outputFields(
            ran?.result.area.outputs() ?? savedAsSent(file, index),
            digest,
            areNamed
          ))
      });
    }
    const next = chosen[entries.length];
    return {
      path: file.name,
      keptKernel: kept.hasKernel,
      openInJupyterLab: open ? true : undefined,
      cells: entries,
      more:
        next &&
        `${chosen.length - entries.length} more cells. Call again with from: "@${next + 1}".`
    };
  }
});
