// `--server` from Windows, with Node's own rules for Windows paths.
import { expect, test, vi } from 'vitest';
import { serverFolder, serverPaths } from '../../src/cli/kernels/serverPaths';

vi.mock('node:path', async original => (await original<any>()).win32);
vi.spyOn(process, 'cwd').mockReturnValue('C:\\work');

test('folders get forward slashes, and another drive is not on the server', () => {
  expect(serverFolder('C:\\work\\proj\\nbs')).toBe('proj/nbs');
  expect(serverFolder('D:\\work')).toBe(null);
});

test.for([
  ['', 'C:\\work', '.', 'proj/out'],
  ['proj/nbs', 'C:\\work', '../..', 'proj/out'],
  ['proj/nbs', 'C:\\work\\proj', '..', 'out'],
  ['proj/nbs', 'C:\\', '../..', 'proj/out']
])('a kernel in %j, for the project %j', ([folder, root, wayUp, grant]) => {
  const { places, policyPath } = serverPaths(folder, root);
  expect(places).toEqual({ root: wayUp, folder: '.' });
  for (const given of ['proj/out', '.\\proj\\out', 'C:\\work\\proj\\out']) {
    expect(policyPath(given)).toBe(grant);
  }
  expect(policyPath('/srv/out')).toBe('/srv/out');
});
