import type { ISessionContext } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Environment } from '../environment';

function isStarting(session: ISessionContext): boolean {
  return session.session?.kernel
    ? session.kernelDisplayStatus === 'terminating'
    : !session.hasNoKernel;
}

/**
 * Resolves once the notebook has a kernel connection, or surely gets none.
 * With a person to ask, it starts a kernel as Shift+Enter would.
 */
export async function connectSession(
  { sessionDialogs }: Environment,
  { sessionContext: session }: NotebookPanel,
  interactive: boolean
): Promise<void> {
  // This only joins the start that opening the notebook began.
  await session.initialize();
  if (interactive && session.hasNoKernel && (await session.startKernel())) {
    await sessionDialogs?.selectKernel(session);
  }
  await new Promise<void>(resolve => {
    const signals = [
      session.kernelChanged,
      session.statusChanged,
      session.disposed
    ];
    const check = (): void => {
      if (session.isDisposed || !isStarting(session)) {
        signals.forEach(signal => signal.disconnect(check));
        resolve();
      }
    };
    signals.forEach(signal => signal.connect(check));
    check();
  });
}
