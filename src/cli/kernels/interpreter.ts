// Finds the Python that a notebook runs on.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import { absolute } from '../system/files';

const IS_WINDOWS = process.platform === 'win32';

/** Where an environment has its interpreter. On Windows, venv and conda differ. */
const interpretersIn = (folder: string): string[] =>
  (IS_WINDOWS ? ['Scripts/python.exe', 'python.exe'] : ['bin/python']).map(
    way => path.join(folder, way)
  );

function isExecutable(file: string): boolean {
  try {
    // Deno's `access` would refuse root, and a member of a further group.
    const stats = fs.statSync(file);
    return stats.isFile() && (IS_WINDOWS || Boolean(stats.mode & 0o111));
  } catch {
    return false;
  }
}

function importsIpykernel(python: string): boolean {
  const code =
    "import importlib.util as u, sys; sys.exit(not u.find_spec('ipykernel'))";
  return spawnSync(python, ['-c', code], { timeout: 30_000 }).status === 0;
}

/** The interpreter of the project's `.venv`, if that has ipykernel. */
export function projectPython(root: string): string | null {
  const python = interpretersIn(path.join(root, '.venv')).find(isExecutable);
  return python && hasIpykernel(python) ? python : null;
}

/** Asking takes a process, so the usual place is looked at first. */
function hasIpykernel(python: string): boolean {
  const lib = path.join(python, '..', '..', 'lib');
  const isInVenv = (version: string): boolean =>
    fs.existsSync(path.join(lib, version, 'site-packages', 'ipykernel'));
  return (
    (fs.existsSync(path.join(lib, '..', 'pyvenv.cfg')) &&
      fs.existsSync(lib) &&
      (IS_WINDOWS ? ['.'] : fs.readdirSync(lib)).some(isInVenv)) ||
    importsIpykernel(python)
  );
}

/** What `--python` names: an executable, an environment's folder, or a command on PATH. */
export function namedPython(name: string): string {
  const program =
    IS_WINDOWS && !/\.(exe|com)$/i.test(name) ? `${name}.exe` : name;
  const onPath =
    path.basename(name) !== name
      ? []
      : (process.env.PATH ?? '').split(path.delimiter);
  const python = [
    absolute(program),
    ...interpretersIn(absolute(name)),
    ...onPath.map(folder => path.resolve(folder, program))
  ].find(isExecutable);
  if (!python) {
    throw new InputError(`--python: there is no executable "${name}".`);
  }
  if (!hasIpykernel(python)) {
    throw new InputError(
      `--python: ${python} cannot import ipykernel. Install it with: ${python} -m pip install ipykernel`
    );
  }
  return python;
}
