import { existsSync, readFileSync } from 'node:fs';
import {
  CONTRACT,
  differences,
  notebookOf,
  type ContractChoice
} from '../tests/contract/cases';
import { expect, test } from './support';

function commandFor(choice: ContractChoice | undefined): [string, object] {
  switch (choice?.kind) {
    case undefined:
      return ['run-all', {}];
    case 'first':
      return ['run-first', { count: choice.count }];
    case 'through-chapter':
      return ['run-through-chapter', { chapter: choice.chapter }];
    case 'to-cell':
      return ['run-to-cell', { cellId: choice.cell }];
    case 'needed':
      return ['run-needed', { cellId: choice.cell }];
  }
}

for (const given of CONTRACT) {
  test(`contract: ${given.name}`, async ({ lab }) => {
    const files = { 'pyproject.toml': '', ...given.files };
    Object.entries(files).forEach(([name, text]) => lab.write(name, text));
    await lab.openPath(lab.write('case.ipynb', notebookOf(given)));

    for (const {
      choice,
      timeout,
      keepGoing,
      settings,
      expect: expected
    } of given.runs) {
      await lab.settings(settings ?? {});
      const [id, args] = commandFor(choice);
      const run = lab.command(id, {
        ...args,
        timeout,
        keepGoing,
        interactive: false
      });
      if ('rejects' in expected) {
        await expect(run).rejects.toThrow(expected.rejects);
      } else {
        expect(differences(await run, expected)).toEqual([]);
      }
    }

    for (const [name, text] of Object.entries(given.filesAfter ?? {})) {
      const file = lab.file(name);
      expect(existsSync(file) ? readFileSync(file, 'utf8') : null).toBe(text);
    }
    const [cells, texts] = [await lab.cells(), await lab.texts()];
    for (const index of given.untouched ?? []) {
      expect(cells[index].execution_count).toBe(99);
      expect(texts[index]).toBe((given.cells[index] as any).saved.trim());
    }
  });
}
