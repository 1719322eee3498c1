// Runs `eval`'s code in the kernel of an `exec --watch`.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { DEFAULT_TIMEOUT } from '../../core/run/limits';
import { InputError } from '../../core/util/errors';
import { notEvaluated, type Evaluation } from '../../kernel/evaluate';
import type { SafeFlags } from '../flags/flags';
import type { LiveEvaluation, LiveJob } from '../headless/evaluateLive';
import { sameFile } from '../kernels/liveKernels';
import { absolute, shown } from '../system/files';
import {
  registeredWatches,
  type WatchEntry,
  type WatchRequest
} from './registry';

interface Watch extends WatchEntry {
  readonly socket: Socket;
}

async function reach(entry: WatchEntry): Promise<Watch[]> {
  const socket = connect(entry.address);
  return once(socket, 'connect').then(
    () => [{ ...entry, socket }],
    () => []
  );
}

/** The watch has a working directory of its own. */
function withAbsolutePaths(flags: SafeFlags): SafeFlags {
  return {
    ...flags,
    okWrites: flags.okWrites?.map(pattern => absolute(pattern)),
    okDests: flags.okDests?.map(folder => absolute(folder)),
    cacheDir: flags.cacheDir && absolute(flags.cacheDir)
  };
}

function ask(
  { socket, token }: Watch,
  { code, timeout, flags, signal }: LiveJob
): Promise<Evaluation> {
  const request: WatchRequest = {
    token,
    code,
    timeout,
    flags: withAbsolutePaths(flags)
  };
  return new Promise(resolve => {
    const fail = (why: string) => (): void => resolve(notEvaluated(why));
    const ended = fail('the watch ended before it answered');
    const silent = fail('the watch does not answer. Is it suspended?');
    const patience = setTimeout(silent, DEFAULT_TIMEOUT * 1000).unref();
    let stop = silent;
    signal.addEventListener('abort', () => stop());
    socket.on('error', ended).on('close', ended);
    createInterface({ input: socket })
      .on('error', ended)
      .on('line', line => {
        clearTimeout(patience);
        stop = () => socket.write('\n');
        if (line) {
          resolve(JSON.parse(line));
        }
      });
    socket.write(`${JSON.stringify(request)}\n`);
  });
}

/** Null if no such watch runs. Throws `InputError` if there are several. */
export async function evaluateInWatch(
  job: LiveJob
): Promise<LiveEvaluation | null> {
  const { notebook } = job;
  const entries = registeredWatches().filter(
    entry => !notebook || sameFile(entry.notebook, absolute(notebook))
  );
  const watches = (await Promise.all(entries.map(reach))).flat();
  const names = watches.map(watch => shown(watch.notebook)).sort();
  try {
    if (watches.length > 1) {
      const remedy =
        new Set(names).size > 1 ? 'Name a notebook' : 'End all but one';
      throw new InputError(
        [`Several watches are running. ${remedy}:`, ...names].join('\n  ')
      );
    }
    return watches.length
      ? { ...(await ask(watches[0], job)), notebook: names[0] }
      : null;
  } finally {
    watches.forEach(({ socket }) => socket.destroy());
  }
}
