// Safe mode's plugins.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { ISettingRegistry } from '@jupyterlab/settingregistry';
import { ITranslator, nullTranslator } from '@jupyterlab/translation';
import { ILiveSettings } from './common/settings';
import { panelPlugin } from './safety/panel';
import { SafeMode } from './safety/safeMode';
import { WardenServer } from './safety/server';
import { settingsFormPlugin } from './safety/settingsForm';
import { SharedSettings } from './safety/sharedSettings';
import { ISafeMode } from './safety/tokens';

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
