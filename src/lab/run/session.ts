// Gets a notebook connected to its kernel.
import type { NotebookPanel } from '@jupyterlab/notebook';
import type { Environment } from './environment';

/**
 * Resolves once the notebook has a kernel connection, or surely gets none.
 * With a person to ask, it starts a kernel as Shift+Enter would.
 */
export async function connectSession(
  { sessionDialogs }: Environment,
  { sessionContext: session, context: { model } }: NotebookPanel,
  interactive: boolean
): Promise<void> {
  if (session.session?.kernel) {
    return;
  }
  // A notebook is ready a little before JupyterLab takes these two steps itself.
  session.kernelPreference = {
    ...session.kernelPreference,
    name: model.defaultKernelName || session.kernelPreference.name,
    language: model.defaultKernelLanguage
  };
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
      if (
        session.isDisposed ||
        session.session?.kernel ||
        session.hasNoKernel
      ) {
        signals.forEach(signal => signal.disconnect(check));
        resolve();
      }
    };
    signals.forEach(signal => signal.connect(check));
    check();
  });
}
