// `nbwarden parameters`: lists what a notebook's `parameters` cells declare.
import { readNotebookFile } from '../notebook/file';
import { Signature } from '../parameters/signature';
import { inline, Screen } from '../terminal/screen';

/** A longer declaration does not push the other comments aside. */
const WIDEST_COLUMN = 48;

export async function parameters(
  path: string,
  flags: { json?: boolean }
): Promise<void> {
  const file = readNotebookFile(path);
  const signature = await Signature.of(file);
  const found = [...signature.parameters.values()];
  const tagged = [...signature.tagged.keys()];
  if (flags.json) {
    const listing = {
      version: 1,
      path: file.name,
      index: tagged[0] ?? null,
      parameters: found.map(each => ({ ...each, shape: undefined }))
    };
    process.stdout.write(`${JSON.stringify(listing)}\n`);
    return;
  }
  const screen = new Screen(process.stdout);
  const lines = found.map(({ name, type, default: value }) =>
    inline(
      `${name}${type ? `: ${type}` : ''}${value ? ` = ${value}` : ''}`.replace(
        /\s*\n\s*/g,
        ' '
      )
    )
  );
  const width = lines.reduce(
    (most, { length }) =>
      length > WIDEST_COLUMN ? most : Math.max(most, length),
    0
  );
  found.forEach(({ help }, at) =>
    screen.line(
      help
        ? `${lines[at].padEnd(width)}  ${screen.paint('dim', `# ${inline(help)}`)}`
        : lines[at]
    )
  );
  if (!found.length) {
    screen.line(
      !tagged.length
        ? `${inline(file.name)} has no cell with the tag "parameters".`
        : `The parameters cell of ${inline(file.name)} assigns no name.`
    );
  }
}
