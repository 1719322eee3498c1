// On Windows, a file that another program has open cannot be replaced, and perhaps not opened.
import * as fs from 'node:fs';

/** A virus scanner or an indexer has let go of a new file by then. */
const PAUSES_MS = [10, 30, 100, 300];

export function isHeld(error: unknown): boolean {
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  return (
    process.platform === 'win32' &&
    (code === 'EBUSY' ||
      (syscall === 'rename' && ['EPERM', 'EACCES'].includes(code)))
  );
}

/** Renames, and waits a moment for a program that holds either file. */
export function renamePatiently(from: string, to: string): void {
  for (const pause of PAUSES_MS) {
    try {
      return fs.renameSync(from, to);
    } catch (error) {
      if (!isHeld(error)) {
        throw error;
      }
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
  fs.renameSync(from, to);
}
