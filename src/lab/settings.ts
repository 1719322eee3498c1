import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { Token } from '@lumino/coreutils';
import { Signal, type ISignal } from '@lumino/signaling';
import type { JsonObject } from '../core/util/json';
import type { Policy } from '../core/safety/policy';

export const SETTINGS_ID = 'nbwarden:plugin';

/** As described in `schema/plugin.json`, which the registry has checked them against. */
export interface Settings extends Policy {
  readonly timeout: number;
  readonly keepGoing: boolean;
  readonly skipTags: readonly string[];
  readonly safeMode: boolean;
  readonly blockMagics: boolean;
  readonly httpReplay: boolean;
  readonly cacheDir: string;
  readonly cacheDomains: readonly string[];
  readonly localImports: boolean;
  readonly approvals: JsonObject;
  readonly trustedProjects: JsonObject;
}

export interface ILiveSettings {
  /** The same object until a setting changes. */
  readonly current: Settings;
  readonly changed: ISignal<ILiveSettings, void>;
  /** For writing. */
  readonly stored: ISettingRegistry.ISettings;
}

export const ILiveSettings = new Token<ILiveSettings>(
  'nbwarden:ILiveSettings',
  "nbwarden's settings as they are now."
);

class LiveSettings implements ILiveSettings {
  readonly changed: Signal<this, void> = new Signal(this);

  constructor(readonly stored: ISettingRegistry.ISettings) {
    stored.changed.connect(() => this.changed.emit());
  }

  get current(): Settings {
    return this.stored.composite as unknown as Settings;
  }
}

export const settingsPlugin: JupyterFrontEndPlugin<ILiveSettings> = {
  id: SETTINGS_ID,
  description: "Loads nbwarden's settings, menus and shortcuts.",
  autoStart: true,
  requires: [ISettingRegistry],
  provides: ILiveSettings,
  activate: async (_, registry: ISettingRegistry) =>
    new LiveSettings(await registry.load(SETTINGS_ID))
};
