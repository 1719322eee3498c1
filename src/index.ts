// The extension's plugins, and what it exports to other extensions.
import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { agentPlugin } from './lab/agent';
import { runPlugins } from './lab/runPlugins';
import { safePlugins } from './lab/safetyPlugins';
import { settingsPlugin } from './lab/common/settings';
import { verifyPlugin } from './lab/verify';

export * from './api/tokens';

const plugins: JupyterFrontEndPlugin<unknown>[] = [
  settingsPlugin,
  ...runPlugins,
  ...safePlugins,
  agentPlugin,
  verifyPlugin
];

export default plugins;
