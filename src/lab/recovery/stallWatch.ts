// Notices a kernel connection that seems open and carries nothing, as after a laptop's sleep.
import type { Kernel } from '@jupyterlab/services';
import type { Clock } from '../../core/util/clock';
import type { RecordClient } from './record';

const SILENCE_SECONDS = 5;

/** While something is awaited and nothing comes, has the server ping, and reconnects if that fails. */
export class StallWatch {
  private _heardAt = 0;
  private _cancel: (() => void) | null = null;
  private _isDisposed = false;

  constructor(
    private readonly _kernel: Kernel.IKernelConnection,
    private readonly _record: RecordClient,
    private readonly _clock: Clock,
    private readonly _isAwaiting: () => boolean
  ) {}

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
      kernel.connectionStatus === 'connected' &&
      this._isAwaiting();
    if (this._clock.now() - heardAt < SILENCE_SECONDS / 2 || !isSuspect()) {
      return;
    }
    // Without a server to ask, a new connection would fail too.
    const answers = await this._record
      .answers(kernel.clientId)
      .catch(() => true);
    if (!answers && isSuspect()) {
      kernel.reconnect().catch(() => undefined);
    }
  }
}
