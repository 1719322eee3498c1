// `nbwarden approvals`: lists and changes what the project file approves.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { PROJECT_FILE, projectPolicy } from '../../core/safety/projectFile';
import { InputError, messageOf } from '../../core/util/errors';
import { asObject } from '../../core/util/json';
import type { ParameterFlags } from '../flags/parameters';
import { changeFor, type DecisionFlags } from '../headless/decisions';
import { findNotebooks } from '../headless/discovery';
import {
  NotebookReview,
  type ApprovalListing
} from '../headless/notebookReview';
import { findRoot, Project, readProjectFile } from '../headless/project';
import type { NotebookFile } from '../notebook/file';
import { notebookOpener } from '../parameters/inject';
import { isFolder, shown } from '../system/files';
import { inline, Screen } from '../terminal/screen';
import { printApprovals } from './approvalList';

export interface ApprovalFlags extends ParameterFlags, DecisionFlags {
  readonly json?: boolean;
}

async function decide(
  file: NotebookFile,
  flags: ApprovalFlags
): Promise<{ root: string; listing: ApprovalListing }> {
  const project = new Project(file.path, true);
  const notebook = await NotebookReview.open(file, project);
  if (flags.approve || flags.revoke || flags.approveAll) {
    await project.update(changeFor(notebook, project.notebook, flags));
  }
  return { root: project.root, listing: notebook.listing() };
}

/** The notebooks that the project file has entries for, and that are still there. */
function notebooksIn(root: string): string[] {
  const { cells, functions } = readProjectFile(root);
  const names = new Set([
    ...Object.keys(asObject(cells)),
    ...Object.values(asObject(functions)).map(entry => asObject(entry).notebook)
  ]);
  return [...names]
    .filter(name => typeof name === 'string')
    .map(name => path.join(root, name))
    .filter(file => fs.existsSync(file))
    .sort();
}

function projectOf(root: string) {
  return {
    file: shown(path.join(root, PROJECT_FILE)),
    policy: projectPolicy(readProjectFile(root))
  };
}

/** Among several notebooks, one that cannot be read fails alone. */
export async function approvals(
  given: readonly string[],
  flags: ApprovalFlags
): Promise<number> {
  const isOne = given.length === 1 && !isFolder(given[0]);
  if (!isOne && (flags.approve || flags.revoke)) {
    throw new InputError('--approve and --revoke need one notebook.');
  }
  if (!given.length && flags.approveAll) {
    throw new InputError(
      '--approve-all needs a notebook or a folder, such as `.` for this one.'
    );
  }
  const here = findRoot(process.cwd());
  const paths = isOne
    ? given
    : given.length
      ? (await findNotebooks(given, {})).found
      : notebooksIn(here);
  const open = await notebookOpener(paths, flags);
  const roots = new Set<string>();
  const notebooks: ApprovalListing[] = [];
  for (const name of paths) {
    try {
      const { root, listing } = await decide(await open(name), flags);
      roots.add(root);
      notebooks.push(listing);
    } catch (error) {
      if (isOne) {
        throw error;
      }
      new Screen(process.stderr).line(`nbwarden: ${inline(messageOf(error))}`);
    }
  }
  const projects = (roots.size ? [...roots] : [here]).map(projectOf);
  if (flags.json) {
    const listing = { version: 1, ...projects[0], projects, notebooks };
    process.stdout.write(`${JSON.stringify(listing)}\n`);
  } else {
    const screen = new Screen(process.stdout);
    for (const { file, policy } of projects) {
      const absence = fs.existsSync(file) ? '' : ' (does not exist yet)';
      screen.line(`Project file: ${inline(file)}${absence}`);
      for (const [name, values] of Object.entries(policy)) {
        if (values.length) {
          screen.line(`  ${name}: ${inline(values.join(', '))}`);
        }
      }
    }
    printApprovals(
      screen,
      notebooks,
      given.length ? given : notebooks.map(each => each.path)
    );
  }
  return notebooks.length < paths.length ? 2 : 0;
}
