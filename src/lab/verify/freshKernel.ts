// A kernel of Verify's own for one notebook, which does not outlive the work.
import type { Warning } from '../../core/run/reasons';
import { URLExt } from '@jupyterlab/coreutils';
import {
  KernelConnection,
  ServerConnection,
  type Kernel,
  type ServiceManager
} from '@jupyterlab/services';
import { systemClock } from '../../core/util/clock';
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import {
  chooseKernelspec,
  kernelWish,
  missingKernelWarnings,
  usualPython
} from '../../core/verify/kernelChoice';
import type { WardenServer } from '../safety/server';

const RESTART_SECONDS = 10;
const SHUTDOWN_SECONDS = 15;
const SECONDS_BETWEEN_TRIES = [1, 2, 4];

const pause = (seconds: number): Promise<void> =>
  new Promise(resolve => systemClock.after(seconds, resolve));

async function shutDown(kernels: Kernel.IManager, id: string): Promise<void> {
  for (const seconds of SECONDS_BETWEEN_TRIES) {
    try {
      return await kernels.shutdown(id);
    } catch {
      await pause(seconds);
    }
  }
  return kernels.shutdown(id);
}

/** The kernelspec for a notebook with this metadata. */
export async function kernelFor(
  { kernelspecs }: ServiceManager.IManager,
  metadata: JsonObject
): Promise<{ name: string; warnings: Warning[] }> {
  await kernelspecs.ready;
  const languages = new Map(
    Object.entries(kernelspecs.specs?.kernelspecs ?? {}).map(([name, spec]) => [
      name,
      spec?.language ?? ''
    ])
  );
  const wish = kernelWish(metadata);
  const chosen = await chooseKernelspec(wish, async () => languages);
  const name =
    chosen ??
    usualPython(wish.name, kernelspecs.specs?.default ?? '', languages);
  if (!name) {
    throw new InputError('The server has no Python kernel.');
  }
  return {
    name,
    warnings: missingKernelWarnings(wish, chosen, `the kernel ${name}`)
  };
}

/** Starts a kernel in the notebook's folder, and shuts it down however the work or the page ends. */
export async function withFreshKernel<T>(
  services: ServiceManager.IManager,
  server: WardenServer,
  path: string,
  kernelspec: string,
  work: (kernel: Kernel.IKernelConnection) => Promise<T>
): Promise<T> {
  const { kernels, serverSettings } = services;
  const model = await server.startKernel(kernelspec, path);
  // The manager would close it on any list of kernels that predates this one.
  const kernel = new KernelConnection({
    model,
    serverSettings,
    handleComms: false
  });
  const abandon = (): void =>
    void ServerConnection.makeRequest(
      URLExt.join(serverSettings.baseUrl, 'api/kernels', kernel.id),
      { method: 'DELETE', keepalive: true },
      serverSettings
    );
  window.addEventListener('pagehide', abandon);
  let hasDied = false;
  kernel.statusChanged.connect((_, status) => {
    hasDied ||= status.endsWith('restarting');
  });
  try {
    return await work(kernel);
  } finally {
    if (hasDied) {
      // The server restarts it unasked, and cannot shut it down half-way through that.
      const answer = kernel.requestKernelInfo().catch(() => pause(1));
      await Promise.race([answer, pause(RESTART_SECONDS)]);
    }
    kernel.dispose();
    // If this fails, the listener stays for another try when the page closes.
    const gone = shutDown(kernels, kernel.id).then(
      () => window.removeEventListener('pagehide', abandon),
      console.warn
    );
    await Promise.race([gone, pause(SHUTDOWN_SECONDS)]);
  }
}
