import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { safePlugins } from './lab/safe';
import { settingsPlugin } from './lab/settings';

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  settingsPlugin,
  ...safePlugins
];

export default plugins;
