import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { runPlugins } from './lab/plugins';
import { safePlugins } from './lab/safety';
import { settingsPlugin } from './lab/settings';
import { verifyPlugin } from './lab/verify';

export * from './tokens';

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  settingsPlugin,
  ...runPlugins,
  ...safePlugins,
  verifyPlugin
];

export default plugins;
