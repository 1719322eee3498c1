// What a person's settings and a project's file allow in one notebook.
import { PathExt } from '@jupyterlab/coreutils';
import { Signal, type ISignal } from '@lumino/signaling';
import pLimit from 'p-limit';
import { InputError, messageOf } from '../../core/util/errors';
import { storedHashes } from '../../core/notebook/cacheLine';
import {
  withSafeModeOff,
  type Admission,
  type Safety
} from '../../core/safety/safety';
import {
  mergePolicies,
  tidyPolicy,
  type Places
} from '../../core/safety/policy';
import { projectApprovals } from '../../core/safety/project';
import {
  EMPTY_PROJECT,
  formatProjectFile,
  parseProjectFile,
  PROJECT_FILE,
  projectPolicy,
  type ProjectFile
} from '../../core/safety/projectFile';
import {
  addTrust,
  dropTrust,
  grantsOf,
  isTrusted,
  readTrust,
  settleTrust,
  withoutGrants,
  type ProjectGrant
} from '../../core/safety/trust';
import {
  editApprovals,
  readApprovals,
  type UserApprovals
} from '../../core/safety/userApprovals';
import { type Analyzer, seeingModules } from '../../core/facts/facts';
import type { Cell } from '../../core/notebook/notebook';
import { loadAnalyzer } from '../common/analyzer';
import type { FoundProject, WardenServer } from './server';
import type { SharedSettings } from './sharedSettings';
import { untilSaved } from './writes';

export interface Project extends FoundProject {
  /** Empty if there is a `problem`. */
  readonly file: ProjectFile;
  readonly grants: readonly ProjectGrant[];
}

type Change = (file: ProjectFile, notebook: string) => ProjectFile;

const OWN_FOLDER: Places = { root: '.', folder: '.' };

function parse(found: FoundProject): Project {
  try {
    const file = parseProjectFile(found.text, `${found.root}/${PROJECT_FILE}`);
    return { ...found, file, grants: grantsOf(file) };
  } catch (error) {
    const problem = messageOf(error);
    return { ...found, problem, file: EMPTY_PROJECT, grants: [] };
  }
}

/** What the settings and the project allow in one notebook, open or not. */
export class Permissions {
  /** Fires when the project has been read or written. */
  readonly changed = new Signal<this, void>(this);
  /** Null until `refresh`, and where the server cannot tell. */
  project: Project | null = null;
  private _memo?: { inputs: unknown[]; safety: Safety; off?: Safety | null };
  private readonly _queue = pLimit(1);

  constructor(
    private readonly _notebook: { readonly path: string },
    private readonly _admission: Admission,
    private readonly _settings: SharedSettings,
    private readonly _server: WardenServer
  ) {}

  /** Fires when a setting or one of the person's approvals has changed. */
  get settingsChanged(): ISignal<unknown, void> {
    return this._settings.changed;
  }

  /** The notebook's name in the settings. */
  get id(): string {
    return this._server.fullPath(this._notebook.path);
  }

  get places(): Places {
    return this.project?.places ?? OWN_FOLDER;
  }

  /** One that sees through the modules which these cells import, as they are saved now. */
  async analyzerFor(cells: readonly Cell[]): Promise<Analyzer> {
    const { path } = this._notebook;
    const [analyzer, project] = await Promise.all([
      loadAnalyzer(),
      // A run reports a project that cannot be read.
      this.project ?? this._server.project(path).catch(() => null)
    ]);
    const files = this._server.filesAround(path, project?.places ?? OWN_FOLDER);
    return seeingModules(analyzer, cells, files);
  }

  get hasServer(): boolean {
    return this._server.isEnabled;
  }

  get canEditProject(): boolean {
    return Boolean(this.project?.reachable && !this.project.problem);
  }

  /** The project file's grants that count, or those that wait to be seen. */
  grants(which: 'trusted' | 'untrusted'): ProjectGrant[] {
    const { trustedProjects } = this._settings.live.current;
    const trust = readTrust(trustedProjects, this.project?.root ?? '');
    return (this.project?.grants ?? []).filter(
      grant => isTrusted(grant, trust) === (which === 'trusted')
    );
  }

  /** Rejects if safe mode is on and the project file is broken. */
  async refresh(): Promise<void> {
    await Promise.all([
      this._settings.catchUp(),
      this._queue(() => this._read())
    ]);
    if (this.project?.problem && this._settings.live.current.safeMode) {
      throw new InputError(this.project.problem);
    }
  }

  safety(): Safety | null {
    return this._settings.live.current.safeMode ? this.allowed() : null;
  }

  /** What a run is held to. */
  inForce(): Safety | null {
    const allowed = this.allowed();
    return (
      this.safety() ?? (this._memo!.off ??= withSafeModeOff(allowed.replay))
    );
  }

  /** What is allowed, even while safe mode is off in this page. */
  allowed(): Safety {
    const { current } = this._settings.live;
    const inputs = [
      current,
      this._settings.approvals,
      this.project,
      this._notebook.path
    ];
    if (!this._memo?.inputs.every((input, at) => input === inputs[at])) {
      const user = this.userApprovals();
      const { file = EMPTY_PROJECT, notebook = '' } = this.project ?? {};
      const trusted = withoutGrants(file, this.grants('untrusted'));
      const safety: Safety = {
        admission: this._admission,
        policy: mergePolicies(tidyPolicy(current), projectPolicy(trusted)),
        blockMagics: current.blockMagics,
        replay: current.httpReplay
          ? { folder: current.cacheDir || '.', domains: current.cacheDomains }
          : null,
        approvals: [user, projectApprovals(trusted, notebook)],
        unguardedOk: user.unguarded !== null
      };
      this._memo = { inputs, safety };
    }
    return this._memo.safety;
  }

  userApprovals(): UserApprovals {
    return readApprovals(this._settings.approvals, this.id);
  }

  editUser(change: (approvals: UserApprovals) => void): Promise<void> {
    return this._settings.updateApprovals(setting =>
      editApprovals(setting, this.id, change)
    );
  }

  /** Give only grants that the person has seen. */
  async trust(grants: readonly ProjectGrant[]): Promise<void> {
    const root = this.project?.root;
    if (root !== undefined && grants.length) {
      await this._settings.update('trustedProjects', setting =>
        addTrust(setting, root, grants)
      );
    }
  }

  async distrust(): Promise<void> {
    await this._settings.update('trustedProjects', setting =>
      dropTrust(setting, this.project?.root ?? '')
    );
  }

  /** Changes the project file if there is one. Nothing becomes trusted by that. */
  amendProject(change: Change): Promise<void> {
    return this._queue(() => this._write(change, false));
  }

  /** Changes the project file in a way that only narrows its grants, so that those which were trusted stay so. */
  narrowProject(change: Change): Promise<void> {
    return this._queue(async () => {
      const before = this.project;
      const untrusted = this.grants('untrusted');
      await this._write(change, false);
      if (before && before !== this.project) {
        const narrowed = grantsOf(
          change(withoutGrants(before.file, untrusted), before.notebook)
        );
        await this.trust(narrowed);
      }
    });
  }

  /** The saved sources of a notebook of this project, by their hash. */
  async sourcesIn(notebook: string): Promise<Map<string, string>> {
    const up = this.project!.notebook.replace(/[^/]+/g, '..');
    const { path } = this._notebook;
    const sources = await this._server.cellSources(
      PathExt.join(path, up, notebook)
    );
    return new Map(
      sources.flatMap(source =>
        storedHashes(source).map(hash => [hash, source] as const)
      )
    );
  }

  /** Writes a person's own grant, which counts at once. Whatever else the file holds stays as trusted as it was. */
  async grantInProject(change: Change): Promise<void> {
    await this._queue(async () => {
      await this._read();
      await this._write(change, true);
      await this.trust(grantsOf(change(EMPTY_PROJECT, this.project!.notebook)));
    });
  }

  private _write(change: Change, create: boolean): Promise<void> {
    return untilSaved(PROJECT_FILE, async () => {
      const { project } = this;
      if (!create && (project?.text ?? null) === null) {
        return true;
      }
      if (!project || !this.canEditProject) {
        throw new InputError(
          project?.problem ?? "The project lies outside the server's reach."
        );
      }
      const text = formatProjectFile(change(project.file, project.notebook));
      if (text === formatProjectFile(project.file)) {
        return true;
      }
      const { path } = this._notebook;
      const written = await this._server.swapProjectFile(
        path,
        project.text,
        text
      );
      await this._read();
      return written;
    });
  }

  private async _read(): Promise<void> {
    const earlier = this._settings.live.current.trustedProjects;
    const found = await this._server.project(this._notebook.path);
    const project = (this.project = found && parse(found));
    this.changed.emit();
    if (!project || !this.canEditProject) {
      return;
    }
    const { root, grants } = project;
    const trust = readTrust(earlier, root);
    const settle = (setting: unknown) =>
      settleTrust(setting, root, grants, trust);
    const settled = readTrust(settle(earlier), root);
    if (settled.size !== trust.size || [...trust].some(t => !settled.has(t))) {
      await this._settings.update('trustedProjects', settle);
    }
  }
}
