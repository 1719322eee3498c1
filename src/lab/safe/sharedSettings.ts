import type { Setting } from '@jupyterlab/services';
import type { ISettingRegistry } from '@jupyterlab/settingregistry';
import { JSONExt, type JSONValue } from '@lumino/coreutils';
import type { JsonObject } from '../../core/json';
import { SETTINGS_ID, type ILiveSettings } from '../settings';
import { takingTurns } from './turns';

const CHANNEL = 'nbwarden:settings';

/**
 * The settings, which every tab shares. JupyterLab reads them once and always
 * saves them whole, so a tab that fell behind would undo the others' approvals.
 */
export class SharedSettings {
  private readonly _inTurn = takingTurns();

  constructor(
    readonly live: ILiveSettings,
    private readonly _registry: ISettingRegistry,
    private readonly _server: Setting.IManager
  ) {
    const tabs = new BroadcastChannel(CHANNEL);
    const follow = (): void => void this.catchUp().catch(console.warn);
    live.changed.connect(() => tabs.postMessage(null));
    tabs.addEventListener('message', follow);
    // Another browser, or a server on another port, is not on the channel.
    window.addEventListener('focus', follow);
  }

  /** Takes in what was saved elsewhere. */
  async catchUp(): Promise<void> {
    await this._inTurn(() => this._read());
  }

  /** Applies a change to the setting as it now is on the server. */
  async update(
    name: 'approvals' | 'trustedProjects',
    change: (value: unknown) => JsonObject
  ): Promise<void> {
    const write = async (): Promise<void> => {
      const warning = await this._read();
      if (warning) {
        // The server then sends no settings, and a save would replace them all.
        throw new Error(
          `nbwarden's settings file is invalid, so nothing was saved in it. ${warning.split('\n')[0]}`
        );
      }
      const before = this.live.current[name];
      const after = change(before) as JSONValue;
      if (!JSONExt.deepEqual(before as JSONValue, after)) {
        await this.live.stored.set(name, after);
        // The registry may have read back through a request that began before the save.
        await this._read();
      }
    };
    // A page on plain HTTP has no locks.
    await this._inTurn(async () =>
      navigator.locks ? navigator.locks.request(CHANNEL, write) : write()
    );
  }

  /** Gives the server's complaint about the settings file, if it has one. */
  private async _read(): Promise<string | null> {
    const { stored } = this.live;
    const saved = await this._server.fetch(SETTINGS_ID);
    if (saved.raw !== stored.raw) {
      await this._registry.reload(SETTINGS_ID);
    }
    return typeof saved.warning === 'string' ? saved.warning : null;
  }
}
