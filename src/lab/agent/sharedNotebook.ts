// One open notebook, as an agent may use it. Refusals are for the agent to read, and so are not translated.
import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import type { NotebookPanel } from '@jupyterlab/notebook';
import pLimit from 'p-limit';
import { packGrants, type SentGrants } from '../../core/agent/grants';
import type {
  BlockedCell,
  ChangeReply,
  PageRequest
} from '../../core/agent/requests';
import { findSeen } from '../../core/agent/seenCell';
import { InputError } from '../../core/util/errors';
import type { INotebookRuns } from '../common/tokens';
import type { NotebookSafety } from '../safety/notebookSafety';
import { OPEN_PANEL } from '../safety/panel';
import type { SafeMode } from '../safety/safeMode';
import { CellEditor } from './cellEditor';
import { Disk } from './disk';
import { showResults } from './results';
import { keepWaitingBlocks } from './waitingBlocks';

export class SharedNotebook {
  readonly context: NotebookPanel['context'];
  private readonly _editor: CellEditor;
  private readonly _disk: Disk;
  private readonly _queue = pLimit(1);
  private _hasAgent = false;
  private _wasChanged = false;
  private _blockNotice?: string;

  constructor(
    private readonly _runs: INotebookRuns,
    private readonly _safeMode: SafeMode,
    private readonly _app: Pick<JupyterFrontEnd, 'shell' | 'commands'>
  ) {
    this.context = _runs.panel.context;
    this._editor = new CellEditor(_runs);
    this._disk = new Disk(_runs, _safeMode.server);
    void this.context.ready.then(
      () => this.context.isDisposed || keepWaitingBlocks(_runs, this._safety)
    );
  }

  /** From the server's root; null if it is on another drive. */
  get path(): string | null {
    return this._safeMode.server.localPath(this.context.path);
  }

  /** Serves one request at a time. Throws `InputError`. */
  serve(request: PageRequest): Promise<unknown> {
    this._hasAgent = true;
    return this._queue(async () => {
      await this.context.ready;
      return this._serve(request);
    });
  }

  /** While the page was cut off, its agent worked on the file. */
  catchUp(): void {
    if (this._hasAgent) {
      this.serve({ kind: 'reload' }).catch(console.warn);
    }
  }

  private async _serve(request: PageRequest): Promise<unknown> {
    switch (request.kind) {
      case 'read':
        await this._disk.reloadIfBehind();
        return this.context.model.toJSON();
      case 'reload':
        return this._disk.reloadIfBehind();
      case 'apply':
        return this._change(() => this._editor.apply(request.edit));
      case 'show':
        return this._change(() => showResults(this._runs, request.results));
      case 'post':
        return this._post(request.blocked);
      case 'granted':
        return this._granted();
      default:
        throw new InputError(
          'JupyterLab has another version of nbwarden. Ask your user to reload its page.'
        );
    }
  }

  private get _safety(): NotebookSafety {
    return this._safeMode.forNotebook(this._runs.panel, this._runs.notebook);
  }

  private async _change(change: () => void): Promise<ChangeReply> {
    const { context } = this;
    if (context.model.readOnly || context.contentsModel?.writable === false) {
      throw new InputError(`${context.path} is read-only in JupyterLab.`);
    }
    const isSaved = await this._disk.change(change);
    if (!this._wasChanged) {
      this._wasChanged = true;
      Notification.info(
        this._safeMode.trans.__(
          'An agent is working in %1.',
          PathExt.basename(context.path)
        ),
        { autoClose: 5000 }
      );
    }
    return { isSaved };
  }

  private async _granted(): Promise<SentGrants> {
    const { permissions } = this._safety;
    await permissions.refresh().catch(error => {
      // A broken project file grants nothing, and the person's own approvals stand.
      if (!permissions.project?.problem) {
        throw error;
      }
    });
    return packGrants(permissions.allowed());
  }

  private async _review(): Promise<void> {
    const { shell, commands } = this._app;
    const { panel } = this._runs;
    // In Notebook 7, opening the page's own notebook again leaves the page blank.
    if (panel.isDisposed) {
      await commands.execute('docmanager:open', { path: this.context.path });
    } else {
      shell.activateById(panel.id);
      // The panel follows the focus, which moves with the next frame.
      await new Promise(requestAnimationFrame);
    }
    await commands.execute(OPEN_PANEL);
  }

  private _post(blocked: readonly BlockedCell[]): void {
    const { trans } = this._safeMode;
    const { path } = this.context;
    const cells = this._runs.notebook.cells();
    const numbers = blocked.flatMap(({ cell, blocks }) => {
      const index = findSeen(cells, cell);
      if (cells[index]?.source !== cell.source) {
        return [];
      }
      this._safety.noteAgentBlocks(cells[index], blocks);
      return index + 1;
    });
    if (!numbers.length) {
      throw new InputError('the cell has been edited since it ran');
    }
    if (this._blockNotice) {
      Notification.dismiss(this._blockNotice);
    }
    this._blockNotice = Notification.warning(
      trans._n(
        "An agent's run of %3 needs your approval for cell %2.",
        "An agent's run of %3 needs your approval for cells %2.",
        numbers.length,
        numbers.join(', '),
        PathExt.basename(path)
      ),
      {
        autoClose: 15_000,
        actions: [
          { label: trans.__('Review'), callback: () => void this._review() }
        ]
      }
    );
    if (!this._safety.safety()) {
      throw new InputError(
        'safe mode is off in JupyterLab, and the approvals panel lists the block only once they turn it on'
      );
    }
  }
}
