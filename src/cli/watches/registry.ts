// How `eval` finds a running `exec --watch`: by a file that only its user can read, as with a Jupyter server.
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import * as path from 'node:path';
import type { SafeFlags } from '../flags/flags';
import { runtimeFolder } from '../kernels/liveKernels';

export interface WatchEntry {
  /** Absolute. */
  readonly notebook: string;
  /** Of a Unix socket, or of a named pipe on Windows. */
  readonly address: string;
  readonly token: string;
}

/**
 * A client's first line. The watch accepts it with an empty line, and answers with an `Evaluation`.
 * A further line, or the end of the connection, stops the code.
 */
export interface WatchRequest {
  readonly token: string;
  readonly code: string;
  readonly timeout?: number;
  /** Its paths are absolute. */
  readonly flags: SafeFlags;
}

const NAME = /^nbwarden-watch-.*\.json$/;

/** Returns the function that removes the entry. */
export function register(id: string, entry: WatchEntry): () => void {
  const file = path.join(runtimeFolder(), `nbwarden-watch-${id}.json`);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, JSON.stringify({ ...entry, host: hostname() }), {
    mode: 0o600,
    flag: 'wx'
  });
  return () => fs.rmSync(file, { force: true });
}

const isOwn = (file: string): boolean =>
  !process.getuid || fs.statSync(file).uid === process.getuid();

/** Null for one that is half written, or of another user or machine. */
function readEntry(file: string): WatchEntry | null {
  try {
    const entry = JSON.parse(fs.readFileSync(file, 'utf8'));
    // Anybody can make a socket where a killed watch once had its own.
    return entry.host === hostname() && isOwn(file) && isOwn(entry.address)
      ? entry
      : null;
  } catch {
    return null;
  }
}

/** A watch that was killed has left its entry behind. */
export function registeredWatches(): WatchEntry[] {
  const folder = runtimeFolder();
  return (fs.existsSync(folder) ? fs.readdirSync(folder) : [])
    .filter(name => NAME.test(name))
    .flatMap(name => readEntry(path.join(folder, name)) ?? []);
}
