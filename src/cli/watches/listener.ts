// The socket on which `exec --watch` takes code from `nbwarden eval`.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import { createInterface } from 'node:readline';
import { messageOf } from '../../core/util/errors';
import { notEvaluated, type Evaluation } from '../../kernel/evaluate';
import { register, type WatchRequest } from './registry';

type Evaluate = (
  request: WatchRequest,
  signal: AbortSignal
) => Promise<Evaluation>;

function requestIn(line: string, token: string): WatchRequest | null {
  try {
    const request = JSON.parse(line);
    return timingSafeEqual(Buffer.from(request.token), Buffer.from(token))
      ? request
      : null;
  } catch {
    return null;
  }
}

function attend(socket: Socket, token: string, evaluate: Evaluate): void {
  const stop = new AbortController();
  const abort = (): void => stop.abort(new Error('eval was stopped'));
  const lines = createInterface({ input: socket });
  socket.on('error', abort).on('close', abort);
  lines.on('error', abort).once('line', async line => {
    const request = requestIn(line, token);
    if (!request) {
      socket.destroy();
      return;
    }
    lines.on('line', abort);
    socket.write('\n');
    const evaluation = await evaluate(request, stop.signal).catch(error =>
      notEvaluated(messageOf(error))
    );
    socket.end(`${JSON.stringify(evaluation)}\n`);
  });
}

/** Resolves to the function that closes the socket, and removes its traces. */
export async function listenForEval(
  notebook: string,
  evaluate: Evaluate
): Promise<() => void> {
  const [id, token] = [8, 32].map(size => randomBytes(size).toString('hex'));
  // Only its owner can enter it. Beside the entry, a socket's path could be too long.
  const folder = fs.mkdtempSync(path.join(tmpdir(), 'nbwarden-'));
  const address =
    process.platform === 'win32'
      ? `\\\\.\\pipe\\nbwarden-${id}`
      : path.join(folder, 'eval');
  const server = createServer(socket =>
    attend(socket.unref(), token, evaluate)
  );
  let unregister: (() => void) | undefined;
  const close = (): void => {
    unregister?.();
    server.close();
    fs.rmSync(folder, { recursive: true, force: true });
  };
  try {
    await once(server.listen(address), 'listening');
    unregister = register(id, { notebook, address, token });
    return close;
  } catch (error) {
    close();
    throw error;
  }
}
