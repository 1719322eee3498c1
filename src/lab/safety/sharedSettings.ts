// Reads and writes what a person has stored, in step with their other tabs and browsers.
import type { Setting } from '@jupyterlab/services';
import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import { JSONExt, type JSONValue } from '@lumino/coreutils';
import { Signal } from '@lumino/signaling';
import pLimit from 'p-limit';
import { mergeApprovals } from '../../core/safety/userApprovals';
import { asObject, type JsonObject } from '../../core/util/json';
import { SETTINGS_ID, type ILiveSettings } from '../common/settings';
import type { ApprovalsFile, WardenServer } from './server';
import { untilSaved } from './writes';

const CHANNEL = 'nbwarden:settings';

type Name = 'approvals' | 'trustedProjects' | 'keepGoing' | 'safeMode';

const isEqual = (a: unknown, b: unknown): boolean =>
  JSONExt.deepEqual(a as JSONValue, b as JSONValue);

/**
 * The settings, which every tab shares. JupyterLab reads them once and always
 * saves them whole, so a tab that fell behind would undo the others' changes.
 *
 * Approvals are in a file of the server extension, since the server parses all
 * settings at each page load, slowly. Without the extension they are a setting.
 */
export class SharedSettings {
  private readonly _queue = pLimit(1);
  /** Fires when a setting or an approval has changed. */
  readonly changed = new Signal<this, void>(this);
  private readonly _tabs = new BroadcastChannel(CHANNEL);
  private _wasAway = false;
  /** Undefined until it is read; null without the extension. */
  private _file?: ApprovalsFile | null;
  private _approvals?: JsonObject;

  constructor(
    readonly live: ILiveSettings,
    private readonly _registry: ISettingRegistry,
    private readonly _server: Setting.IManager,
    private readonly _warden: WardenServer
  ) {
    live.changed.connect(() => {
      this._tabs.postMessage(null);
      this._onChange();
    });
    this._tabs.addEventListener('message', () => {
      this._queue(() => this._read()).catch(console.warn);
    });
    window.addEventListener('focus', () => (this._wasAway = true));
  }

  /** By notebook. The same object until something changes. */
  get approvals(): JsonObject {
    return (this._approvals ??= mergeApprovals(
      this._file?.approvals,
      this.live.current.approvals
    ));
  }

  /**
   * Waits for writes under way, and takes in what another browser or an editor
   * saved. That can only have happened while the person was away from this page,
   * and asking costs the server a slow parse.
   */
  catchUp(): Promise<void> {
    return this._queue(async () => {
      if (this._wasAway || !document.hasFocus()) {
        await this._read();
      } else if (this._file === undefined) {
        await this._readFile();
      }
    });
  }

  /** Applies a change to the setting as it now is on the server. */
  update(
    name: Name,
    change: (value: unknown) => JsonObject | boolean
  ): Promise<void> {
    return this._exclusively(() => this._update(name, change));
  }

  /** Applies a change to the approvals as they now are on the server. Those in the settings move to the file. */
  updateApprovals(change: (approvals: unknown) => JsonObject): Promise<void> {
    return this._exclusively(async () => {
      await this._read();
      if (!this._file) {
        return this._update('approvals', change);
      }
      const moved = this.live.current.approvals;
      await untilSaved('your approvals', async () => {
        const text = JSON.stringify(change(this.approvals), null, 1);
        const { text: expected } = this._file!;
        const isSaved =
          text === (expected ?? '{}') ||
          (await this._warden.swapApprovals(expected, text));
        await this._readFile();
        return isSaved;
      });
      this._tabs.postMessage(null);
      if (Object.keys(asObject(moved)).length) {
        await this._dropFromSettings(moved);
      }
    });
  }

  /** Settings that cannot be saved matter only if they hold an approval that has just been revoked. */
  private async _dropFromSettings(moved: JsonObject): Promise<void> {
    try {
      await this._update('approvals', saved =>
        isEqual(saved, moved) ? {} : asObject(saved)
      );
    } catch (error) {
      if (!isEqual(this.approvals, this._file?.approvals)) {
        throw error;
      }
    }
  }

  private _exclusively(write: () => Promise<void>): Promise<void> {
    // A page on plain HTTP has no locks.
    return this._queue(async () =>
      navigator.locks ? navigator.locks.request(CHANNEL, write) : write()
    );
  }

  private _update(
    name: Name,
    change: (value: unknown) => JsonObject | boolean
  ): Promise<void> {
    return untilSaved('the settings', async () => {
      await this._read();
      const value = change(this.live.current[name]) as JSONValue;
      return this._holds(name, value) || this._save(name, value);
    });
  }

  private _onChange(): void {
    this._approvals = undefined;
    this.changed.emit();
  }

  private _holds(name: Name, value: JSONValue): boolean {
    return isEqual(this.live.current[name], value);
  }

  /** False if another browser has saved since the settings were read. */
  private async _save(name: Name, value: JSONValue): Promise<boolean> {
    const { stored } = this.live;
    const text = JSON.stringify({ ...stored.user, [name]: value }, null, 4);
    switch (await this._warden.swapSettings(stored.raw, text)) {
      case 'changed':
        return false;
      case 'saved':
        await this._registry.reload(SETTINGS_ID);
        break;
      case 'unavailable':
        await stored.set(name, value);
    }
    // The registry may have read back through a request that began before the save.
    if (!this._holds(name, value)) {
      await this._read();
    }
    return true;
  }

  private async _read(): Promise<void> {
    const { stored } = this.live;
    const [saved] = await Promise.all([
      this._server.fetch(SETTINGS_ID),
      this._readFile()
    ]);
    if (saved.raw !== stored.raw) {
      await this._registry.reload(SETTINGS_ID);
    }
    this._wasAway = false;
  }

  private async _readFile(): Promise<void> {
    const before = this._file?.text;
    this._file = await this._warden.approvals();
    if (this._file?.text !== before) {
      this._onChange();
    }
  }
}
