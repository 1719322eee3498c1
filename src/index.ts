import type { JupyterFrontEndPlugin } from '@jupyterlab/application';
import { settingsPlugin } from './lab/settings';

const plugins: JupyterFrontEndPlugin<unknown>[] = [settingsPlugin];

export default plugins;
