// Cell metadata and backups, as commit bb65b1c wrote them, open whole.
import { expect, test } from 'vitest';
import { Backup } from '../../src/cli/notebook/backup';
import { failedRun } from '../support/failedRuns';
import { Sandbox } from './sandbox';

test.for(['exec', 'test'] as const)(
  'a run heeds and keeps the metadata of %s.ipynb',
  async stem => {
    const files = failedRun(stem);
    const [name, backup] = Object.keys(files);
    const box = new Sandbox(files);
    const before = box.json(name).cells;

    const { notebooks } = await box.report(
      'exec',
      name,
      '--allow-new',
      '--timeout=600'
    );
    expect(notebooks[0].cells[2].reason).toEqual({
      kind: 'timed-out-before',
      seconds: 1
    });
    const after = box.json(name).cells;
    expect(after[2]).toEqual(before[2]);
    expect(after[3].metadata).toEqual(before[3].metadata);
    expect(box.read(backup)).toBe(files[backup]);
  }
);

test.for([
  ['a cell that it depends on', 'pause = 600', 'pause = 700'],
  ['a function that it calls', 'time.sleep(pause)"', 'time.sleep(pause + 1)"']
])('the fingerprint ends with a change to %s', async ([, old, edited]) => {
  const text = failedRun('exec')['exec.ipynb'];
  const box = new Sandbox({ 'a.ipynb': text.replace(old, edited) });
  const { cells } = await box.exec('--first=3');
  expect(cells[2].reason).toMatchObject({ kind: 'timed-out', seconds: 1 });
});

test.for(['exec', 'test'] as const)(
  'the backup of %s.ipynb counts as one of its backups, and makes room for five later ones',
  stem => {
    const files = failedRun(stem);
    const [name, oldest] = Object.keys(files);
    const box = new Sandbox(files);
    const later = [1, 2, 3, 4, 5].map(
      day => `.ipynb_checkpoints/${stem}.2100-01-0${day}T00-00-00.000Z.ipynb`
    );
    later.forEach(each => box.write(each, files[oldest]));
    const backup = new Backup(box.path(name));
    backup.make(Buffer.from(files[oldest]), undefined);
    backup.finish(true);
    expect(box.list('.ipynb_checkpoints')).toHaveLength(5);
    expect(box.read(oldest)).toBeNull();
  }
);
