// Cuts reports down to what fits an agent's context.
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../core/util/errors';
import { plain } from '../../core/util/escapes';
import { asObject, type JsonObject } from '../../core/util/json';
import type { Output } from '../../core/notebook/notebook';
import {
  isFailure,
  type CellReport,
  type Failure,
  type NotebookReport
} from '../../core/run/report';
import { hintFor } from '../reports/problems';
import { visibleText } from '../terminal/cellLog';
import { contentOf, IMAGE_TYPES, readImage, type Image } from './images';

const LONGEST_TEXT = 8000;
const ALL_TEXT = 40_000;
/** What each text keeps once the whole budget is spent. */
const SHORTEST_TEXT = 120;
const MOST_CELLS = 100;
const MOST_OUTPUTS = 10;
const MOST_IMAGES = 8;
const MARKUP_TYPES = ['text/html', 'text/latex', 'application/json'];
/** Longer markup is mostly a library's scripts and styles. */
const LONGEST_MARKUP = 4000;

/** A terminal only names such content, but an agent can read it. */
function readableText(output: Output): string {
  const text = visibleText(output).trimEnd();
  const data = asObject(output.data);
  const type = MARKUP_TYPES.find(name => text === `[${name}]`);
  const value = type && data[type];
  const markup = typeof value === 'string' ? value : JSON.stringify(value);
  return type && markup.length <= LONGEST_MARKUP ? `${text}\n${markup}` : text;
}

/** Makes one answer fit an agent's context. What it is given first gets the most room. */
export class Digest {
  private _room = ALL_TEXT;
  private readonly _images: Image[] = [];

  get isFull(): boolean {
    return this._room <= 0;
  }

  /** Without terminal codes. */
  text(raw: string, longest = LONGEST_TEXT): string {
    return this.verbatim(
      plain(raw),
      Math.max(SHORTEST_TEXT, Math.min(longest, this._room))
    );
  }

  /** Keeps the start and the end, where a traceback names its error. */
  verbatim(text: string, room: number): string {
    this._room -= Math.min(text.length, room);
    if (text.length <= room) {
      return text;
    }
    const half = Math.floor(room / 2);
    const note = `\n[… ${text.length - 2 * half} characters cut …]\n`;
    const cut = text.slice(0, half) + note + text.slice(-half);
    return cut.replace(/\p{Surrogate}/gu, '');
  }

  /** Undefined if there are none, or the answer has no room left. */
  variables(failure: Failure | undefined): Failure['variables'] {
    const { variables } = failure ?? {};
    if (!variables?.length || this.isFull) {
      return undefined;
    }
    this._room -= JSON.stringify(variables).length;
    return variables;
  }

  /** Streams are left out: `stdout` and `stderr` have them. */
  outputs(
    outputs: readonly Output[],
    withImages: boolean,
    longest?: number
  ): JsonObject[] {
    const shown = outputs.filter(output => output.output_type !== 'stream');
    const kept = shown
      .slice(this._room > 0 ? -MOST_OUTPUTS : -1)
      .map(output => ({
        output_type: output.output_type,
        text: this.text(readableText(output), longest),
        ...this._image(asObject(output.data), withImages)
      }));
    const cut = shown.length - kept.length;
    return cut ? [{ note: `${cut} earlier outputs cut` }, ...kept] : kept;
  }

  /** Failures matter most, then the last cells, which the caller ran the others for. `withImages` holds cell indexes. */
  report(
    report: NotebookReport,
    withImages: ReadonlySet<number>,
    cells = report.cells
  ): JsonObject {
    const rank = ({ status }: CellReport): number =>
      isFailure(status) ? 0 : status === 'not-run' ? 2 : 1;
    const kept = cells
      .toSorted(
        (a, b) => rank(a) - rank(b) || (rank(a) === 1 ? b.index - a.index : 0)
      )
      .slice(0, MOST_CELLS)
      .flatMap(cell =>
        cell.status === 'ok' && this._room <= 0
          ? []
          : {
              ...cell,
              message: this.text(cell.message),
              hint: hintFor(cell) || undefined,
              failure: cell.failure && {
                line: cell.failure.line,
                source: this.text(cell.failure.source),
                variables: this.variables(cell.failure),
                traceback: this.text(cell.failure.traceback)
              },
              outputs:
                cell.outputs &&
                this.outputs(cell.outputs, withImages.has(cell.index)),
              stdout: this.text(cell.stdout),
              stderr: this.text(cell.stderr)
            }
      )
      .sort((a, b) => a.index - b.index);
    return {
      ...report,
      message: this.text(report.message),
      warnings: report.warnings.slice(0, MOST_CELLS),
      cells: kept,
      cellsLeftOut: report.cells.length - kept.length
    };
  }

  /** For an answer that another call has made. */
  takeImagesOf(other: Digest): void {
    this._images.push(...other._images);
  }

  async result(answer: JsonObject): Promise<CallToolResult> {
    const content: CallToolResult['content'] = [
      { type: 'text', text: JSON.stringify(answer) }
    ];
    // One at a time, since a decoded image is large.
    for (const [at, image] of this._images.entries()) {
      content.push(
        await contentOf(image).catch(error => ({
          type: 'text',
          text: `Image ${at + 1} could not be read: ${messageOf(error)}`
        }))
      );
    }
    return {
      content,
      // Some clients read nothing else when there is this, and would miss the images.
      ...(!this._images.length && { structuredContent: answer })
    };
  }

  private _image(bundle: JsonObject, isWanted: boolean): JsonObject {
    const mimeType = IMAGE_TYPES.find(type => typeof bundle[type] === 'string');
    if (!mimeType) {
      return {};
    }
    if (!isWanted) {
      return { note: 'image left out: name this cell to get it' };
    }
    const image =
      this._images.length < MOST_IMAGES
        ? readImage(bundle[mimeType] as string)
        : `an answer holds at most ${MOST_IMAGES}`;
    return typeof image === 'string'
      ? { note: `image left out: ${image}` }
      : { image: this._images.push(image) };
  }
}
