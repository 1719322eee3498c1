// Talks to the Python process that starts kernels and passes their messages on.
import { spawn } from 'node:child_process';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { partOf } from './connection';

/** The body's length and the kernel's number. */
const HEAD = 8;

export interface Listener {
  /** A kernel's message, in the layout of Jupyter's v1 WebSocket protocol. */
  onMessage?(data: ArrayBuffer): void;
  /** `lost` comes from this side: the relay has gone. */
  onEvent(name: string, details: Record<string, string>): void;
}

const CHANNELS = ['iopub', 'shell', 'control'];

/** The Python that nbwarden is installed in. */
export function ownPython(): string {
  return process.env.NBWARDEN_PYTHON ?? 'python3';
}

interface Pipe {
  readonly from: Readable;
  readonly to: Writable;
}

/** With `-m`, a file in the working directory could stand in for a module. */
const serving = (descriptor: number): string[] => [
  '-c',
  `import sys; sys.path[:] = filter(None, sys.path); import nbwarden.relay as r; r.serve(${descriptor})`
];

/** Windows hands a child only its standard streams. Inheriting none keeps Ctrl+C from it. */
function openStandardStreams(): Pipe {
  const child = spawn(ownPython(), serving(0), { windowsHide: true });
  child.stderr.on('data', text => process.stderr.write(text));
  child.on('error', () => child.stdout.destroy());
  child.stdout.on('close', () => child.stdin.destroy());
  return { from: child.stdout, to: child.stdin };
}

function openPipe(): Pipe {
  if (process.platform === 'win32') {
    return openStandardStreams();
  }
  const socket = openSocket();
  return { from: socket, to: socket };
}

function openSocket(): Socket {
  const inherited = process.env.NBWARDEN_RELAY_FD;
  delete process.env.NBWARDEN_RELAY_FD;
  if (inherited) {
    return new Socket({ fd: Number(inherited) });
  }
  const child = spawn(ownPython(), serving(3), {
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit', 'pipe']
  });
  const pipe = child.stdio[3] as Socket;
  child.on('error', () => pipe.destroy());
  return pipe;
}

/** Our end of the pipe to python/nbwarden/relay, whose pipe.py describes the frames. */
export class Relay {
  private readonly _pipe = openPipe();
  private readonly _listeners = new Map<number, Listener>();
  private readonly _closed: Promise<void>;
  private _chunks: Buffer[] = [];
  private _buffered = 0;
  private _wanted = HEAD;
  private _lastNumber = 0;

  constructor() {
    const { from, to } = this._pipe;
    from.on('data', chunk => this._onData(chunk));
    [from, to].forEach(stream => stream.on('error', () => undefined));
    this._closed = new Promise(resolve => from.on('close', resolve));
    void this._closed.then(() =>
      this._listeners.forEach(listener => listener.onEvent('lost', {}))
    );
  }

  get alive(): boolean {
    return this._pipe.to.writable;
  }

  /** Returns a new number, under which orders go and events come. */
  listen(listener: Listener): number {
    this._listeners.set(++this._lastNumber, listener);
    return this._lastNumber;
  }

  forget(number: number): void {
    this._listeners.delete(number);
  }

  order(number: number, name: string, details: unknown = {}): void {
    const parts = [Buffer.from(name), Buffer.from(JSON.stringify(details))];
    const table = Buffer.alloc(32);
    const middle = table.length + parts[0].length;
    [3, table.length, middle, middle + parts[1].length].forEach((value, at) =>
      table.writeBigUInt64LE(BigInt(value), 8 * at)
    );
    this.send(number, Buffer.concat([table, ...parts]));
  }

  send(number: number, body: Buffer): void {
    const head = Buffer.allocUnsafe(HEAD);
    head.writeUInt32LE(body.length, 0);
    head.writeUInt32LE(number, 4);
    if (this.alive) {
      this._pipe.to.write(Buffer.concat([head, body]));
    }
  }

  /** The relay ends its kernels, and then itself. */
  close(): Promise<void> {
    this._pipe.to.end();
    return this._closed;
  }

  private _onData(chunk: Buffer): void {
    this._chunks.push(chunk);
    this._buffered += chunk.length;
    if (this._buffered < this._wanted) {
      return;
    }
    let data = this._chunks.length > 1 ? Buffer.concat(this._chunks) : chunk;
    for (;;) {
      this._wanted = HEAD + (data.length < HEAD ? 0 : data.readUInt32LE(0));
      if (data.length < this._wanted) {
        break;
      }
      this._dispatch(data.readUInt32LE(4), data.subarray(HEAD, this._wanted));
      data = data.subarray(this._wanted);
    }
    this._chunks = data.length ? [data] : [];
    this._buffered = data.length;
  }

  private _dispatch(number: number, body: Buffer): void {
    const listener = this._listeners.get(number);
    const name = partOf(body, 0).toString();
    if (CHANNELS.includes(name)) {
      listener?.onMessage?.(new Uint8Array(body).buffer);
    } else {
      listener?.onEvent(name, JSON.parse(partOf(body, 1).toString()));
    }
  }
}
