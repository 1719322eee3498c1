// The folder that an agent may use, and the grants that hold there.
import * as fs from 'node:fs';
import * as path from 'node:path';
import { InputError } from '../../core/util/errors';
import { discover, type FolderEntry } from '../../core/verify/discovery';
import { boundEntries } from '../../core/safety/project';
import {
  formatProjectFile,
  type ProjectFile
} from '../../core/safety/projectFile';
import { listFolder } from '../headless/discovery';
import { absolute, asOnDisk, isMissing, pathBelow } from '../system/files';
import { readNotebookFile } from '../notebook/file';
import { NotebookReview } from '../headless/notebookReview';
import {
  findRoot,
  noProjectFile,
  Project,
  readProjectFile
} from '../headless/project';

/** A server that is started in a huge folder must still answer. Projects that it misses grant nothing. */
const SCAN_MS = 2000;

/** Where a path leads, whether or not its end exists. */
function realPath(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch (error) {
    if (!isMissing(error)) {
      return file;
    }
    const folder = realPath(path.dirname(file));
    return fs.lstatSync(file, { throwIfNoEntry: false })
      ? realPath(path.resolve(folder, fs.readlinkSync(file)))
      : path.join(folder, path.basename(file));
  }
}

async function notebooksBelow(folder: string): Promise<string[]> {
  const deadline = performance.now() + SCAN_MS;
  const list = async (below: string): Promise<FolderEntry[]> =>
    performance.now() < deadline
      ? listFolder(path.join(folder, below)).catch(() => [])
      : [];
  const { found } = await discover(list, () => null);
  return found.map(file => path.join(folder, file));
}

/** Binds entries that name no source now, or they would bless whatever an agent writes later. */
async function frozen(root: string, notebooks: string[]): Promise<ProjectFile> {
  let file = readProjectFile(root);
  if (formatProjectFile(boundEntries(file)) === formatProjectFile(file)) {
    return file;
  }
  for (const notebook of notebooks) {
    try {
      const project = new Project(notebook, false, noProjectFile);
      const review = await NotebookReview.open(
        readNotebookFile(notebook),
        project
      );
      file = review.synced(file);
    } catch (error) {
      if (!(error instanceof InputError)) {
        throw error;
      }
    }
  }
  return boundEntries(file);
}

/** The folder where the server started, and its project files as they stood then. */
export class Workspace {
  private constructor(
    readonly folder: string,
    private readonly _projects: ReadonlyMap<string, ProjectFile>
  ) {}

  static async open(withProjects: boolean): Promise<Workspace> {
    const folder = asOnDisk(process.cwd());
    const projects = new Map<string, ProjectFile>();
    if (withProjects) {
      const byRoot = new Map<string, string[]>([[findRoot(folder), []]]);
      for (const notebook of await notebooksBelow(folder)) {
        const root = findRoot(path.dirname(notebook));
        byRoot
          .set(root, byRoot.get(root) ?? [])
          .get(root)!
          .push(notebook);
      }
      for (const [root, notebooks] of byRoot) {
        projects.set(root, await frozen(root, notebooks));
      }
    }
    return new Workspace(folder, projects);
  }

  readonly projectFile = (root: string): ProjectFile =>
    this._projects.get(root) ?? noProjectFile();

  project(notebook: string): Project {
    return new Project(notebook, false, this.projectFile);
  }

  /** A notebook runs where its link lies and is saved where that leads, so both count. */
  contains(file: string): boolean {
    const target = realPath(absolute(file));
    const folder = realPath(path.dirname(absolute(file)));
    return (
      target === this.folder ||
      [target, folder].every(place => pathBelow(this.folder, place) !== null)
    );
  }

  /** Throws `InputError` for a path that leads out, through `..` or a link. */
  resolve(file: string): string {
    if (!this.contains(file)) {
      throw new InputError(
        `${file} lies outside ${this.folder}, the folder that this server was given. Ask your user to start it with a --root that holds both.`
      );
    }
    return absolute(file);
  }
}
