// Review reads the notebook's modules through the server.
import { expect, statuses, test } from './support';
import {
  choose,
  exists,
  press,
  runUnasked,
  UNTIL_EDITED
} from './support/safe';

const HELPER = `def save(text, name):
    with open(f'{name}.txt', 'w') as file:
        file.write(text)

def other():
    return 1
`;

test('the dialog names the file that a module writes, and asks again once that function is edited', async ({
  lab
}) => {
  lab.write('src/helper.py', HELPER);
  await lab.open(['import helper', "helper.save('x', 'plot')"]);
  const report = await lab.begin('run-all');
  await expect(lab.dialog).toContainText('plot.txt');
  await expect(lab.dialog).toContainText(
    "src/helper.py, line 2: with open(f'{name}.txt', 'w')"
  );
  await choose(lab, UNTIL_EDITED);
  await press(lab, 'Allow and run');
  expect((await report()).status).toBe('passed');
  expect(exists(lab, 'plot.txt')).toBe(true);

  lab.write('src/helper.py', HELPER.replace('return 1', 'return 2'));
  expect((await runUnasked(lab)).status).toBe('passed');

  lab.write('src/helper.py', HELPER.replace('(text)', "(text + '!')"));
  expect(statuses(await runUnasked(lab))).toEqual(['ok', 'refused']);
  await lab.begin('run-all');
  await expect(lab.dialog).toContainText("file.write(text + '!')");
});
