// Backups of output that itself ended in an error.
import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Sandbox } from './sandbox';

test('a log before an error is backed up, and such copies do not push out the last good one', async () => {
  const box = new Sandbox({ epochs: 'epoch 1 to 90' });
  const source = "print(open('epochs').read()); 1 / 0";
  const good = box.notebook([{ source, saved: 'trained\n' }]);
  const { backup: first } = await box.exec();
  const log = box.read('a.ipynb')!;
  expect((await box.exec()).backup).toBeUndefined();

  for (const day of [1, 2, 3, 4]) {
    box.write(`.ipynb_checkpoints/a.2001-01-0${day}T00-00-00.000Z.ipynb`, log);
  }
  box.write('.ipynb_checkpoints/a.2000-01-01T00-00-00.000Z.ipynb', good);
  rmSync(box.path(first));
  box.write('epochs', 'nothing');
  const { backup } = await box.exec();
  expect(box.read(backup)).toContain('epoch 1 to 90');
  expect(box.list('.ipynb_checkpoints')).toHaveLength(5);
  expect(box.read('.ipynb_checkpoints/a.2000-01-01T00-00-00.000Z.ipynb')).toBe(
    good
  );
});
