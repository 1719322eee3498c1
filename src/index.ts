import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { runPlugins } from './lab/plugins';
import { safePlugins } from './lab/safe';
import { settingsPlugin } from './lab/settings';

export * from './tokens';

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  settingsPlugin,
  ...runPlugins,
  ...safePlugins
];

export default plugins;
