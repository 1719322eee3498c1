// Safe mode's plugins.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { ILiveSettings } from '../settings';
import { panelPlugin } from './panel';
import { SafeMode } from './safeMode';
import { WardenServer } from './server';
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
    { serviceManager: services },
    settings: ILiveSettings,
    registry: ISettingRegistry,
    translator: ITranslator | null
  ) => {
    const server = new WardenServer(services);
    return new SafeMode(
      services,
      server,
      new SharedSettings(settings, registry, services.settings, server),
      (translator ?? nullTranslator).load('nbwarden')
    );
  }
};

export const safePlugins = [safeModePlugin, panelPlugin, settingsFormPlugin];
