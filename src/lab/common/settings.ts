// nbwarden's settings, as they are at each moment.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';
import {
  ITranslator,
  nullTranslator,
  type TranslationBundle
} from '@jupyterlab/translation';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { Token } from '@lumino/coreutils';
import { Signal, type ISignal } from '@lumino/signaling';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { readMemorySize, type MemorySize } from '../../core/run/memoryLimits';
import type { Options } from '../../core/run/options';
import type { JsonObject } from '../../core/util/json';
import type { Policy } from '../../core/safety/policy';

export const SETTINGS_ID = 'nbwarden:plugin';
const TYPING_MS = 2000;

/** As described in `schema/plugin.json`, which the registry has checked them against. */
export interface Settings extends Policy, Required<Options<'settings'>> {
  readonly timeout: number;
  readonly memoryLimit: MemorySize;
  readonly staleMarks: boolean;
  readonly safeMode: boolean;
  readonly blockMagics: boolean;
  readonly httpReplay: boolean;
  readonly cacheDir: string;
  readonly cacheDomains: readonly string[];
  readonly recordAllOutput: boolean;
  readonly desktopNotifications: boolean;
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
  private _sizeWarning?: number;
  private _memo?: { composite: Settings; current: Settings };

  constructor(
    readonly stored: ISettingRegistry.ISettings,
    private readonly _trans: TranslationBundle
  ) {
    stored.changed.connect(() => this.changed.emit());
  }

  get current(): Settings {
    const composite = this.stored.composite as unknown as Settings;
    if (this._memo?.composite !== composite) {
      this._memo = {
        composite,
        current: {
          ...this._checked(composite),
          memoryLimit: this._size(composite.memoryLimit)
        }
      };
    }
    return this._memo.current;
  }

  private _size(typed: unknown): MemorySize {
    const size = String(typed).trim() ? readMemorySize(typed) : 'auto';
    clearTimeout(this._sizeWarning);
    if (size === undefined) {
      // The Settings Editor saves at each key, so half a size is no mistake yet.
      this._sizeWarning = window.setTimeout(
        () =>
          Notification.warning(
            this._trans.__(
              "nbwarden's memory limit cannot be %1, so auto applies. Give a size such as 500MB or 2GB.",
              JSON.stringify(typed)
            ),
            { autoClose: 10_000 }
          ),
        TYPING_MS
      );
    }
    return size ?? 'auto';
  }

  /** The schema cannot refuse a negative limit: JupyterLab would then drop all of a person's settings. */
  private _checked(settings: Settings): Settings {
    const { timeout } = settings;
    if (timeout >= 0) {
      return settings;
    }
    if (timeout !== this._memo?.composite.timeout) {
      Notification.warning(
        this._trans.__(
          "nbwarden's time limit cannot be %1, so %2 seconds apply. For no limit, set it to 0.",
          timeout,
          DEFAULT_TIMEOUT
        ),
        { autoClose: 10_000 }
      );
    }
    return { ...settings, timeout: DEFAULT_TIMEOUT };
  }
}

export const settingsPlugin: JupyterFrontEndPlugin<ILiveSettings> = {
  id: SETTINGS_ID,
  description: "Loads nbwarden's settings, menus and shortcuts.",
  autoStart: true,
  requires: [ISettingRegistry],
  optional: [ITranslator],
  provides: ILiveSettings,
  activate: async (
    _,
    registry: ISettingRegistry,
    translator: ITranslator | null
  ) =>
    new LiveSettings(
      await registry.load(SETTINGS_ID),
      (translator ?? nullTranslator).load('nbwarden')
    )
};
