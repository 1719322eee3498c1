import type { Setting } from '@jupyterlab/services';
import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import { JSONExt, type JSONValue } from '@lumino/coreutils';
import type { JsonObject } from '../../core/util/json';
import { SETTINGS_ID, type ILiveSettings } from '../settings';
import type { WardenServer } from './server';
import { takingTurns } from './turns';

const CHANNEL = 'nbwarden:settings';
const MOST_ATTEMPTS = 10;

type Name = 'approvals' | 'trustedProjects' | 'keepGoing' | 'safeMode';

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
    name: Name,
    change: (value: unknown) => JsonObject | boolean
  ): Promise<void> {
    const write = async (): Promise<void> => {
      for (let attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        await this._read();
        const value = change(this.live.current[name]) as JSONValue;
        if (this._holds(name, value) || (await this._save(name, value))) {
          return;
        }
      }
      throw new Error('The settings keep changing, and were left as they are.');
    };
    // A page on plain HTTP has no locks.
    await this._inTurn(async () =>
      navigator.locks ? navigator.locks.request(CHANNEL, write) : write()
    );
  }

  private _holds(name: Name, value: JSONValue): boolean {
    return JSONExt.deepEqual(this.live.current[name] as JSONValue, value);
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
    const saved = await this._server.fetch(SETTINGS_ID);
    if (saved.raw !== stored.raw) {
      await this._registry.reload(SETTINGS_ID);
    }
    this._wasAway = false;
  }
}
