import type { Setting } from '@jupyterlab/services';
import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import { JSONExt, type JSONValue } from '@lumino/coreutils';
import { InputError } from '../../core/errors';
import type { JsonObject } from '../../core/json';
import { SETTINGS_ID, type ILiveSettings } from '../settings';
import type { WardenServer } from './server';
import { takingTurns } from './turns';

const CHANNEL = 'nbwarden:settings';

/**
 * The settings, which every tab shares. JupyterLab reads them once and always
 * saves them whole, so a tab that fell behind would undo the others' approvals.
 */
export class SharedSettings {
  private readonly _inTurn = takingTurns();
  private _wasAway = false;

  constructor(
    readonly live: ILiveSettings,
    private readonly _registry: ISettingRegistry,
    private readonly _server: Setting.IManager,
    private readonly _warden: WardenServer
  ) {
    const tabs = new BroadcastChannel(CHANNEL);

    live.changed.connect(() => tabs.postMessage(null));
    tabs.addEventListener('message', () => {
      this._inTurn(() => this._read()).catch(console.warn);
    });
    window.addEventListener('focus', () => (this._wasAway = true));
  }

  /**
   * Waits for writes under way, and takes in what another browser or an editor
   * saved. That can only have happened while the person was away from this page,
   * and asking costs the server a slow parse.
   */
  catchUp(): Promise<void> {
    return this._inTurn(async () => {
      if (this._wasAway || !document.hasFocus()) {
        await this._read();
      }
    });
  }

  /** Applies a change to the setting as it now is on the server. */
  async update(
    name: 'approvals' | 'trustedProjects' | 'keepGoing' | 'safeMode',
    change: (value: unknown) => JsonObject | boolean
  ): Promise<void> {
    const write = async (): Promise<void> => {
      await this._read();
      const value = change(this.live.current[name]) as JSONValue;
      const isSaved = (): boolean =>
        JSONExt.deepEqual(this.live.current[name] as JSONValue, value);
      if (!isSaved()) {
        await this._checkFile();
        await this.live.stored.set(name, value);
      }
      // The registry may have read back through a request that began before the save.
      if (!isSaved()) {
        await this._read();
      }
    };
    // A page on plain HTTP has no locks.
    await this._inTurn(async () =>
      navigator.locks ? navigator.locks.request(CHANNEL, write) : write()
    );
  }

  /** A file that fails the schema reads as empty, and a save would replace all that it holds. */
  private async _checkFile(): Promise<void> {
    const problem =
      this.live.stored.raw === '{}' && (await this._warden.settingsProblem());
    if (problem) {
      throw new InputError(problem);
    }
  }

  private async _read(): Promise<void> {
    const { stored } = this.live;
    const saved = await this._server.fetch(SETTINGS_ID);
    if (saved.raw !== stored.raw) {
      await this._registry.reload(SETTINGS_ID);
    }
    this._wasAway = false;
  }
}
