// Notices when standard output loses what is written to it.
import { setImmediate } from 'node:timers/promises';
import { reasonOf } from './files';

/** The reader has had enough, as `head` does, or the terminal is closed. */
const READER_GONE = ['EPIPE', 'ECONNRESET'];

/**
 * A write that fails must not cost a run its results, so it only counts at the end.
 * The function that is returned waits for all writes, and gives the reason why one failed.
 */
export function watchStandardOutput(): () => Promise<string | undefined> {
  const { stdout } = process;
  let failure: string | undefined;
  stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (!stdout.isTTY && !READER_GONE.includes(error.code!)) {
      failure ??= reasonOf(error);
    }
  });
  return async () => {
    if (stdout.writableLength) {
      await new Promise(resolve => stdout.write('', resolve));
    }
    // The event for an error follows its write's callback.
    await setImmediate();
    return failure;
  };
}
