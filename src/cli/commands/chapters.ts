// `nbwarden chapters`: lists a notebook's headings.
import { summariseChapters } from '../../core/notebook/chapters';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import { readNotebookFile } from '../notebook/file';
import { count, inline, Screen } from '../terminal/screen';

export function chapters(path: string, flags: { json?: boolean }): void {
  const { name, content } = readNotebookFile(path);
  const found = summariseChapters(new StoredNotebook(name, content).cells());
  if (flags.json) {
    const listing = { version: 1, path: name, chapters: found };
    process.stdout.write(`${JSON.stringify(listing)}\n`);
    return;
  }
  const screen = new Screen(process.stdout);
  const width = found.reduce((most, { ref }) => Math.max(most, ref.length), 0);
  const top = found.reduce((least, { level }) => Math.min(least, level), 6);
  for (const { ref, level, title, codeCells } of found) {
    const size = screen.paint('dim', `(${count(codeCells, 'code cell')})`);
    screen.line(
      `${ref.padEnd(width)}  ${'  '.repeat(level - top)}${inline(title)} ${size}`
    );
  }
  if (!found.length) {
    screen.line(`${inline(name)} has no Markdown heading.`);
  }
}
