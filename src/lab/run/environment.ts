// The services of JupyterLab that runs use.
import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { ISessionContextDialogs } from '@jupyterlab/apputils';
import type { IDocumentManager } from '@jupyterlab/docmanager';
import type { INotebookTracker } from '@jupyterlab/notebook';
import type { TranslationBundle } from '@jupyterlab/translation';
import type { ISafeMode } from '../safety/tokens';
import type { ILiveSettings } from '../common/settings';

/** What runs and their views need from the application. */
export interface Environment {
  readonly app: JupyterFrontEnd;
  readonly tracker: INotebookTracker;
  readonly settings: ILiveSettings;
  readonly safeMode: ISafeMode;
  readonly trans: TranslationBundle;
  /** Null where a page shows one document only, as in Notebook 7. */
  readonly documents: IDocumentManager | null;
  readonly sessionDialogs: ISessionContextDialogs | null;
}
