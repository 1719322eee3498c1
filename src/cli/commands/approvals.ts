// `nbwarden approvals`: lists and changes what the project file approves.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import type { FunctionFacts } from '../../core/facts/facts';
import { hashText } from '../../core/util/hash';
import { asObject } from '../../core/util/json';
import { lookUpCell, withCandidates } from '../../core/notebook/naming';
import { isRunnable, type Cell } from '../../core/notebook/notebook';
import { cellApproval } from '../../core/safety/approvals';
import { setProjectCells } from '../../core/safety/projectCells';
import { PROJECT_FILE, projectPolicy } from '../../core/safety/projectFile';
import { setProjectFunction } from '../../core/safety/projectFunctions';
import { shown } from '../system/files';
import type { Decision } from '../flags/flags';
import type { ParameterFlags } from '../flags/parameters';
import { readNotebookFile } from '../notebook/file';
import { givenInFlags } from '../parameters/given';
import { withParameters } from '../parameters/inject';
import {
  NotebookReview,
  type ApprovalListing
} from '../headless/notebookReview';
import {
  findRoot,
  Project,
  readProjectFile,
  type ProjectChange
} from '../headless/project';
import { describeRight } from '../terminal/grants';
import { inline, Screen } from '../terminal/screen';

export interface ApprovalFlags extends ParameterFlags {
  readonly approve?: readonly Decision[];
  readonly revoke?: readonly string[];
  readonly json?: boolean;
}

function lookUp(
  { cells, facts }: NotebookReview,
  name: string
): Cell | FunctionFacts {
  const index = lookUpCell(cells, name);
  const definition = facts.functions.get(name.trim());
  if (index !== undefined && definition) {
    throw new InputError(
      `"${name}" names both a function and a cell. Name the cell as @${index + 1}, or the function as "${name}()".`
    );
  }
  if (index !== undefined && !isRunnable(cells[index])) {
    throw new InputError(`Cell ${index + 1} has no code.`);
  }
  const found =
    cells[index ?? -1] ?? facts.functions.get(name.trim().replace(/\(\)$/, ''));
  if (!found) {
    throw withCandidates(
      `There is no cell or function "${name}". Name a cell by its id or as @N, or a function:`,
      [...facts.functions.keys()]
    );
  }
  return found;
}

/** Throws for an unknown name at once, before anything is changed. */
function changeFor(
  notebook: NotebookReview,
  key: string,
  { name, rights }: Decision,
  allowed: boolean
): ProjectChange {
  const found = lookUp(notebook, name);
  return file => {
    const review = notebook.review(file);
    const named = rights?.filter(({ target }) => target !== null) ?? [];
    const effects = rights?.flatMap(({ effect, target }) =>
      target === null ? effect : []
    );
    const wanted = effects
      ? [...named, ...review.rightsOfEffects(found, effects)]
      : 'findings' in found
        ? review.wantedByFunction(found)
        : review.wanted(found);
    // A list of effects says all that is granted. A target is added to it.
    const replaces = rights !== undefined && !named.length;
    if ('findings' in found) {
      const all = replaces
        ? wanted
        : review.functionApproval(found, 'project', wanted).rights;
      return setProjectFunction(file, key, found, allowed ? all : null);
    }
    const approval = replaces
      ? cellApproval(review.facts, found.key, wanted)
      : review.approval(found, 'project', wanted);
    return setProjectCells(file, key, [
      [hashText(found.source), allowed ? approval : null]
    ]);
  };
}

async function decide(
  given: string,
  flags: ApprovalFlags
): Promise<{ root: string; listing: ApprovalListing }> {
  const { approve = [], revoke = [] } = flags;
  const file = await withParameters(
    readNotebookFile(given),
    await givenInFlags(flags)
  );
  const project = new Project(file.path, true);
  const notebook = await NotebookReview.open(file, project);
  const changes = [
    ...approve.map(one => changeFor(notebook, project.notebook, one, true)),
    ...revoke.map(name =>
      changeFor(notebook, project.notebook, { name }, false)
    )
  ];
  if (changes.length) {
    await project.update(stored =>
      changes.reduce((so, change) => change(so), notebook.synced(stored))
    );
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

function printListing(
  screen: Screen,
  { path: name, cells, functions }: ApprovalListing
): void {
  const rows = [
    ...cells.map(cell => ({ ...cell, name: `@${cell.index + 1}` })),
    ...functions.map(one => ({ ...one, code: `defined in @${one.index + 1}` }))
  ];
  const width = rows.reduce((most, row) => Math.max(most, row.name.length), 0);
  screen.line();
  screen.line(screen.paint('bold', inline(name)));
  for (const { name, approved, granted, rights, waiting, code } of rows) {
    const state = approved
      ? screen.paint('green', 'approved  ')
      : screen.paint('yellow', 'unapproved');
    const grants = granted.length ? `  [${granted.join(', ')}]` : '';
    screen.line(`  ${name.padEnd(width)}  ${state}  ${inline(code)}${grants}`);
    for (const right of rights) {
      screen.line(
        `  ${' '.repeat(width + 14)}may ${inline(describeRight(right))}`
      );
    }
    for (const text of waiting) {
      screen.line(`  ${' '.repeat(width + 14)}needs ${inline(text)}`);
    }
  }
}

export async function approvals(
  given: string | undefined,
  flags: ApprovalFlags
): Promise<void> {
  if (given === undefined && (flags.approve || flags.revoke)) {
    throw new InputError('--approve and --revoke need a notebook.');
  }
  let root = findRoot(process.cwd());
  const notebooks: ApprovalListing[] = [];
  for (const file of given === undefined ? notebooksIn(root) : [given]) {
    const decided = await decide(file, given === undefined ? {} : flags);
    notebooks.push(decided.listing);
    root = given === undefined ? root : decided.root;
  }
  const file = path.join(root, PROJECT_FILE);
  const policy = projectPolicy(readProjectFile(root));
  if (flags.json) {
    const listing = { version: 1, file: shown(file), policy, notebooks };
    process.stdout.write(`${JSON.stringify(listing)}\n`);
    return;
  }
  const screen = new Screen(process.stdout);
  const absence = fs.existsSync(file) ? '' : ' (does not exist yet)';
  screen.line(`Project file: ${inline(shown(file))}${absence}`);
  for (const [name, values] of Object.entries(policy)) {
    if (values.length) {
      screen.line(`  ${name}: ${inline(values.join(', '))}`);
    }
  }
  notebooks.forEach(listing => printListing(screen, listing));
}
