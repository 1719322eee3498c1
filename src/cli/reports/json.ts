// Prints the report as JSON.
import type { Report } from '../../core/run/report';
import { PIECE_LENGTH } from '../notebook/jsonLayout';

/** Lets a slow reader catch up, or all that it has yet to read would be held twice. */
async function write(text: string): Promise<void> {
  await new Promise(resolve => process.stdout.write(text, resolve));
}

const open = (fields: object, list: string): string =>
  `${JSON.stringify(fields).slice(0, -1)},"${list}":[`;

/** Output by output, since all together may be more than a string can hold. */
function* piecesOf({ notebooks, ...head }: Report): Iterable<string> {
  yield open(head, 'notebooks');
  for (const [at, { cells, ...notebook }] of notebooks.entries()) {
    yield `${at ? ',' : ''}\n${open(notebook, 'cells')}`;
    for (const [index, { outputs, ...cell }] of cells.entries()) {
      yield `${index ? ',' : ''}\n `;
      yield outputs ? open(cell, 'outputs') : JSON.stringify(cell);
      for (const [place, output] of outputs?.entries() ?? []) {
        yield `${place ? ',' : ''}${JSON.stringify(output)}`;
      }
      yield outputs ? ']}' : '';
    }
    yield ']}';
  }
  yield ']}\n';
}

export async function printReport(report: Report): Promise<void> {
  let text = '';
  for (const piece of piecesOf(report)) {
    if ((text += piece).length > PIECE_LENGTH) {
      await write(text);
      text = '';
    }
  }
  await write(text);
}
