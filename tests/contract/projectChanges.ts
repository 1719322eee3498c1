import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { promisify } from 'node:util';
import type { Change } from './projectCases';

/** Makes the part of a change that happens on the disk. */
export async function changeFiles(
  folder: string,
  python: string,
  { files = {}, outside }: Pick<Change, 'files' | 'outside'>
) {
  fs.mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (text === null) {
      fs.rmSync(file);
    } else {
      fs.writeFileSync(file, text);
    }
  }
  if (outside) {
    await promisify(execFile)(python, ['-c', outside], { cwd: folder });
  }
}

/** What these cells of a saved notebook have printed. */
export function printedBy(notebook: any, numbers: Record<number, string>) {
  return Object.fromEntries(
    Object.keys(numbers).map(number => [
      number,
      notebook.cells[Number(number) - 1].outputs
        .flatMap((output: any) => output.text ?? [])
        .join('')
        .trim()
    ])
  );
}
