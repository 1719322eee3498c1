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

/** Afterwards no write waits for a pipe's reader, and one that fails is an `error` event. */
export function prepareStandardStreams(): void {
  for (const name of ['stdout', 'stderr'] as const) {
    const stream = process[name];
    const stats = fstatSync(stream.fd);
    if (stats.isFIFO() || stats.isSocket()) {
      if (process.versions.deno && process.platform !== 'win32') {
        const value = queueingStream(stream.fd);
        Object.defineProperty(process, name, { value });
      }
    } else if (!stream.isTTY) {
      writeWholly(stream);
    }
  }
}
