// Commit bb65b1c wrote these: exec.ipynb by `nbwarden exec`, and test.ipynb in JupyterLab.
// In each, cell 3 ran past its own limit of 1 s and cell 4 raised, which replaced their output.
import { readdirSync, readFileSync } from 'node:fs';

const FOLDER = 'tests/fixtures/failed-runs-bb65b1c';

/** The notebook and its one backup, each under the path that it had. */
export function failedRun(stem: 'exec' | 'test') {
  const read = (name: string) => readFileSync(`${FOLDER}/${name}`, 'utf8');
  const backup = readdirSync(`${FOLDER}/backups`).find(name =>
    name.startsWith(`${stem}.`)
  )!;
  return {
    [`${stem}.ipynb`]: read(`${stem}.ipynb`),
    [`.ipynb_checkpoints/${backup}`]: read(`backups/${backup}`)
  };
}
