// The client of the server extension.
import { PageConfig, PathExt, URLExt } from '@jupyterlab/coreutils';
import {
  ServerConnection,
  type Kernel,
  type ServiceManager
} from '@jupyterlab/services';
import type { ProjectFiles } from '../../core/facts/modules';
import { filesOnServer, type GetContents } from '../../core/facts/projectFiles';
import { InputError } from '../../core/util/errors';
import type { FolderEntry } from '../../core/verify/discovery';
import type { Places } from '../../core/safety/policy';

/** A notebook's project, as the server found it. */
export interface FoundProject {
  /** Absolute, on the server. */
  readonly root: string;
  /** The notebook's path from the root. */
  readonly notebook: string;
  readonly places: Places;
  /** False if the project file lies outside the server's root. */
  readonly reachable: boolean;
  readonly text: string | null;
  /** Why the project file could not be read. */
  readonly problem: string | null;
}

/** A person's approvals, as the server extension keeps them. */
export interface ApprovalsFile {
  /** Null if there is no file yet. */
  readonly text: string | null;
  readonly approvals: unknown;
}

// Before version 3, jupyter-collaboration serves the server's own files as the drive RTC.
const LOCAL_DRIVES = ['', 'RTC'];

const hasStatus = (error: unknown, status: number): boolean =>
  error instanceof ServerConnection.ResponseError &&
  error.response.status === status;

/** The client of `nbwarden.server`. Paths are those of the Contents API. */
export class WardenServer {
  private readonly _root = PageConfig.getOption('nbwardenRoot');

  constructor(private readonly _services: ServiceManager.IManager) {}

  get isEnabled(): boolean {
    return this._root !== '';
  }

  /** Whether the extension is there, and the file is on the server's own disk. */
  reaches(path: string): boolean {
    return this.isEnabled && this.localPath(path) !== null;
  }

  /** A name that no file under another server root has, since servers share the user's settings. */
  fullPath(path: string): string {
    const root =
      this._root ||
      PageConfig.getOption('serverRoot') ||
      this._services.serverSettings.baseUrl;
    return `${root.replace(/\/$/, '')}/${this.localPath(path) ?? path}`;
  }

  /** Null without the extension, and for a notebook that it does not reach. */
  async project(path: string): Promise<FoundProject | null> {
    if (!this.reaches(path)) {
      return null;
    }
    return this.request<FoundProject>('project', path).catch(error =>
      hasStatus(error, 404) ? null : Promise.reject(error)
    );
  }

  /** Writes the project file. False if it no longer held `expected`. */
  swapProjectFile(
    path: string,
    expected: string | null,
    text: string
  ): Promise<boolean> {
    return this._swap('project', path, expected, text);
  }

  /** Null without the extension. */
  async approvals(): Promise<ApprovalsFile | null> {
    if (!this.isEnabled) {
      return null;
    }
    return this.request<{ text: string | null }>('approvals', '').then(
      ({ text }) => ({ text, approvals: JSON.parse((text ?? '{}').trim()) }),
      error => (hasStatus(error, 404) ? null : Promise.reject(error))
    );
  }

  /** False if the file no longer held `expected`. */
  swapApprovals(expected: string | null, text: string): Promise<boolean> {
    return this._swap('approvals', '', expected, text);
  }

  /** The sources of a notebook's cells as they are saved; none if it cannot be read. */
  async cellSources(path: string): Promise<string[]> {
    const model = await this._services.contents
      .get(path, { type: 'notebook', content: true })
      .catch(() => null);
    const cells: { source: string | string[] }[] = model?.content.cells ?? [];
    return cells.map(({ source }) => [source].flat().join(''));
  }

  /** Of a file as it is saved; null if that cannot be told. */
  async hashOf(path: string): Promise<string | null> {
    const model = await this._services.contents
      .get(path, { content: false, hash: true })
      .catch(() => null);
    return model?.hash ?? null;
  }

  async entries(folder: string): Promise<FolderEntry[]> {
    return (await this.request<{ entries: FolderEntry[] }>('folder', folder))
      .entries;
  }

  /** The files around a notebook. `root` is its project's, as `places` has it. */
  filesAround(notebook: string, { root, folder }: Places): ProjectFiles {
    const { contents } = this._services;
    const drive =
      this.localPath(notebook) === null
        ? `${contents.driveName(notebook)}:`
        : '';
    const get: GetContents = async (path, type) =>
      // The extension lists a folder of many files far quicker than the Contents API.
      type === 'directory' && this.reaches(notebook)
        ? { content: await this.entries(path) }
        : contents.get(drive + path, {
            type,
            content: true,
            ...(type === 'file' && { format: 'text' })
          });
    const way = folder === '.' ? root : PathExt.relative(folder, root) || '.';
    return filesOnServer(
      get,
      PathExt.dirname(contents.localPath(notebook)),
      way
    );
  }

  /** The nearest ignore file at or above a folder. `path` is null if there is none. */
  ignoreFile(folder: string): Promise<{ path: string | null; text: string }> {
    return this.request('ignore', folder);
  }

  /** Saves the user's settings, unless they are no longer `expected`. */
  async swapSettings(
    expected: string,
    text: string
  ): Promise<'saved' | 'changed' | 'unavailable'> {
    if (!this.isEnabled) {
      return 'unavailable';
    }
    return this._swap('settings', '', expected, text).then(
      isSaved => (isSaved ? 'saved' : 'changed'),
      error => (hasStatus(error, 404) ? 'unavailable' : Promise.reject(error))
    );
  }

  /** Starts a kernel in a notebook's folder. The server ends it if it stays without a connection. */
  startKernel(name: string, path: string): Promise<Kernel.IModel> {
    const body = JSON.stringify({ name });
    return this.request('kernel', path, { method: 'POST', body });
  }

  private _swap(
    endpoint: string,
    path: string,
    expected: string | null,
    text: string
  ): Promise<boolean> {
    const body = JSON.stringify({ expected, text });
    return this.request(endpoint, path, { method: 'PUT', body }).then(
      () => true,
      error => (hasStatus(error, 409) ? false : Promise.reject(error))
    );
  }

  /** From the server's root; null for a file on another drive. */
  localPath(path: string): string | null {
    const { contents } = this._services;
    return LOCAL_DRIVES.includes(contents.driveName(path))
      ? contents.localPath(path)
      : null;
  }

  async request<T>(
    endpoint: string,
    path: string,
    init: RequestInit = {}
  ): Promise<T> {
    const local = this.localPath(path);
    if (!this.isEnabled || local === null) {
      throw new InputError(
        this.isEnabled
          ? `${path} is not on the server's own disk`
          : 'This needs the server extension. Run `jupyter server extension enable nbwarden.server`, and restart the server.'
      );
    }
    const settings = this._services.serverSettings;
    const url = URLExt.join(settings.baseUrl, 'nbwarden', endpoint);
    const response = await ServerConnection.makeRequest(
      url + URLExt.objectToQueryString({ path: local }),
      init,
      settings
    );
    if (!response.ok) {
      throw await ServerConnection.ResponseError.create(response);
    }
    return response.json();
  }
}
