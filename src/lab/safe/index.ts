import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { ILiveSettings } from '../settings';
import { panelPlugin } from './panel';
import { SafeMode } from './safeMode';
import { settingsFormPlugin } from './settingsForm';
import { SharedSettings } from './sharedSettings';
import { ISafeMode } from './tokens';

const safeModePlugin: JupyterFrontEndPlugin<ISafeMode> = {
  id: 'nbwarden:safe-mode',
  description: 'Keeps approvals and project trust, and asks before a run.',
  autoStart: true,
  requires: [ILiveSettings, ISettingRegistry],
  optional: [ITranslator],
  provides: ISafeMode,
  activate: (
    app,
    settings: ILiveSettings,
    registry: ISettingRegistry,
    translator: ITranslator | null
  ) =>
    new SafeMode(
      app.serviceManager,
      new SharedSettings(settings, registry, app.serviceManager.settings),
      (translator ?? nullTranslator).load('nbwarden')
    )
};

export const safePlugins = [safeModePlugin, panelPlugin, settingsFormPlugin];
