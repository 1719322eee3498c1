// For notebooks that the server saves by itself.
import { readFileSync } from 'node:fs';
import type { Lab } from './lab';

/** The sources in the test's notebook file. None while the server is writing it. */
export function savedSources(lab: Lab): string[] {
  const text = readFileSync(lab.file('test.ipynb'), 'utf8');
  try {
    return JSON.parse(text).cells.map((cell: any) =>
      [cell.source].flat().join('')
    );
  } catch {
    return [];
  }
}
