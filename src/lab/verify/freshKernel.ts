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
import { kernelWish, matchKernelspec } from '../../core/verify/verification';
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

async function kernelFor(
  { kernelspecs }: ServiceManager.IManager,
  metadata: JsonObject
): Promise<string> {
  await kernelspecs.ready;
  const languages = new Map(
    Object.entries(kernelspecs.specs?.kernelspecs ?? {}).map(([name, spec]) => [
      name,
      spec?.language ?? ''
    ])
  );
  const wish = kernelWish(metadata);
  const usual = kernelspecs.specs?.default ?? '';
  const name =
    matchKernelspec(wish, languages) ??
    (languages.get(usual)?.toLowerCase() === wish.language ? usual : null);
  if (name === null) {
    throw new InputError(
      `its kernel, ${wish.name ?? wish.language}, is not installed`
    );
  }
  return name;
}

/** Starts a kernel in the notebook's folder, and shuts it down however the work or the page ends. */
export async function withFreshKernel<T>(
  services: ServiceManager.IManager,
  server: WardenServer,
  path: string,
  metadata: JsonObject,
  work: (kernel: Kernel.IKernelConnection) => Promise<T>
): Promise<T> {
  const { kernels, serverSettings } = services;
  const model = await server.startKernel(
    await kernelFor(services, metadata),
    path
  );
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
