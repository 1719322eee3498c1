// Notices a kernel connection that seems open and carries nothing, as after a laptop's sleep.
import type { Kernel } from '@jupyterlab/services';
import type { Clock } from '../../core/util/clock';
import type { OutputLogClient } from './outputLog';

const SILENCE_SECONDS = 5;
/** A handshake can stall too, and JupyterLab gives up after seven that fail. */
const HANDSHAKE_SECONDS = 20;

/** While something is awaited and nothing comes, has the server ping, and reconnects if that fails. */
export class StallWatch {
  private _heardAt: number;
  private _cancel: (() => void) | null = null;
  private _isDisposed = false;

  constructor(
    private readonly _kernel: Kernel.IKernelConnection,
    private readonly _record: OutputLogClient,
    private readonly _clock: Clock,
    private readonly _isAwaiting: () => boolean
  ) {
    this._heardAt = _clock.now();
  }

  /** Call it for each message, and when the connection changes. */
  hear(): void {
    this._heardAt = this._clock.now();
  }

  start(): void {
    if (!this._isDisposed) {
      this._cancel ??= this._clock.after(SILENCE_SECONDS, async () => {
        await this._check();
        this._cancel = null;
        if (this._isAwaiting()) {
          this.start();
        }
      });
    }
  }

  dispose(): void {
    this._isDisposed = true;
    this._cancel?.();
  }

  private async _check(): Promise<void> {
    const { _kernel: kernel, _heardAt: heardAt } = this;
    const isSuspect = (): boolean =>
      !this._isDisposed &&
      this._heardAt === heardAt &&
      !kernel.isDisposed &&
      this._isAwaiting();
    const least =
      kernel.connectionStatus === 'connected'
        ? SILENCE_SECONDS / 2
        : HANDSHAKE_SECONDS;
    if (this._clock.now() - heardAt < least || !isSuspect()) {
      return;
    }
    // Without a server to ask, a new connection would fail too.
    const answers = await this._record
      .answers(kernel.clientId)
      .catch(() => true);
    if (!answers && isSuspect()) {
      this.hear();
      kernel.reconnect().catch(() => undefined);
    }
  }
}
