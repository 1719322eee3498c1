// Makes standard output and standard error behave alike in every runtime.
import { fstatSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';

/**
 * Deno's own stream blocks on a full pipe. A reader that pauses, as `less`
 * does, would then hold up limits, saving and Ctrl+C.
 */
function queueingStream(fd: number): Socket {
  const socket = new Socket({ fd, readable: false, writable: true });
  const { _handle: handle } = socket as unknown as {
    _handle: { setBlocking(isBlocking: boolean): void };
  };
  // The next program that writes to this pipe expects it as it was.
  process.on('exit', () => handle.setBlocking(true));
  // If the descriptor were closed, the next file would get its number.
  socket._destroy = (error, done) => done(error);
  return Object.assign(socket, { fd });
}

/** Node takes a write for whole when the disk had room for a part of it, and Deno throws. */
function writeWholly(stream: NodeJS.WriteStream & { fd: number }): void {
  stream._write = (chunk: Buffer, _, done) => {
    try {
      writeFileSync(stream.fd, chunk);
    } catch (error) {
      return done(error as Error);
    }
    done();
  };
}

/** Deno's `fstat` throws on Windows for all but a file. There, every pipe blocks anyway. */
function isPosixPipe(fd: number): boolean {
  const stats = process.platform === 'win32' ? undefined : fstatSync(fd);
  return Boolean(stats?.isFIFO() || stats?.isSocket());
}

/** Afterwards a write that fails is an `error` event, and on POSIX none waits for a pipe's reader. */
export function prepareStandardStreams(): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const stream = process[name];
    if (isPosixPipe(stream.fd)) {
      if (process.versions.deno) {
        const value = queueingStream(stream.fd);
        Object.defineProperty(process, name, { value });
      }
    } else if (!stream.isTTY) {
      writeWholly(stream);
    }
  }
}
