// Hashes files and values, and searches files, each as seldom as is safe.
import { createHash, scryptSync } from 'node:crypto';
import * as fs from 'node:fs';
import { dataSections } from './libraries';
import { escapeRegExp, isInstalled } from './places';

/** Two changes this close together may leave a file the same times. */
const COARSEST_TIME_MS = 2000;
/** A larger file is read in pieces, and its digest is kept for later runs. */
const LARGE = 2 ** 20;
/** Longer than any word that is searched for. */
const OVERLAP = 8192;

/** Those of ext4, XFS and Btrfs, and of the overlays that containers put on them. */
const TIMES_MAPPED_WRITES = new Set([
  0xef53, 0x58465342, 0x9123683e, 0x794c7630
]);

/** The same for equal data, in whatever order its fields were set. */
export function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (_, each) => {
    if (each instanceof Map || each instanceof Set) {
      return [...each];
    }
    return each?.constructor === Object
      ? Object.fromEntries(
          Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))
        )
      : each;
  });
}

export function digestOf(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex');
}

const slowDigests = new Map<string, string>();

/** For what may be a secret: each guess at it costs as much as this does. */
export function slowDigestOf(name: string, value: string): string {
  const key = `${name}=${value}`;
  if (!slowDigests.has(key)) {
    const digest = scryptSync(value, `nbwarden ${name}`, 16, { N: 2 ** 12 });
    slowDigests.set(key, digest.toString('hex'));
  }
  return slowDigests.get(key)!;
}

/** As the relay's `stamp_of`. Deno tells a write's time to the millisecond, and a change's to the second. */
export function stampOf(stats: fs.BigIntStats): string {
  return `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs / 1000n}`;
}

function piecesOf(file: string): Iterable<Buffer> | AsyncIterable<Buffer> {
  return fs.statSync(file).size < LARGE
    ? [fs.readFileSync(file)]
    : fs.createReadStream(file, { highWaterMark: LARGE });
}

async function* searchedPiecesOf(file: string): AsyncIterable<Buffer> {
  const sections = fs.statSync(file).size < LARGE ? null : dataSections(file);
  if (!sections) {
    return yield* piecesOf(file);
  }
  for (const section of sections) {
    yield* fs.createReadStream(file, { ...section, highWaterMark: LARGE });
  }
}

/** The digests of large files, by path. A stamp means nothing after a restart or on another machine. */
export interface KeptDigests {
  readonly boot: string;
  readonly files: Record<string, readonly [stamp: string, digest: string]>;
}

export class FileDigests {
  private readonly _boot = fs.readFileSync(
    '/proc/sys/kernel/random/boot_id',
    'utf8'
  );
  private readonly _known = new Map<string, Promise<string>>();
  private readonly _large: KeptDigests['files'];
  private _hasNews = false;

  constructor(kept: KeptDigests | null) {
    this._large = kept?.boot === this._boot ? { ...kept.files } : {};
  }

  /** Null if there is nothing new to keep. */
  takeNews(): KeptDigests | null {
    const hasNews = this._hasNews;
    this._hasNews = false;
    return hasNews ? { boot: this._boot, files: this._large } : null;
  }

  of(file: string, stats: fs.BigIntStats): Promise<string> {
    const isRecent = Date.now() - Number(stats.ctimeMs) < COARSEST_TIME_MS;
    if (isRecent || !(isInstalled(file) || isWorthStamping(file, stats))) {
      return hashFile(file, stats);
    }
    const key = `${stampOf(stats)} ${file}`;
    if (!this._known.has(key)) {
      this._known.set(key, this._ofSettled(file, stats));
    }
    return this._known.get(key)!;
  }

  private async _ofSettled(
    file: string,
    stats: fs.BigIntStats
  ): Promise<string> {
    const [stamp, kept] = this._large[file] ?? [];
    if (stamp === stampOf(stats)) {
      return kept;
    }
    if (!isInstalled(file)) {
      await flush(file);
    }
    const digest = await hashFile(file, stats);
    if (stats.size >= LARGE) {
      this._large[file] = [stampOf(stats), digest];
      this._hasNews = true;
    }
    return digest;
  }
}

function isWorthStamping(file: string, stats: fs.BigIntStats): boolean {
  return (
    stats.size >= LARGE && TIMES_MAPPED_WRITES.has(fs.statfsSync(file).type)
  );
}

/** A write through a memory map changes a file's times only if its page was clean. */
async function flush(file: string): Promise<void> {
  const handle = await fs.promises.open(file);
  await handle.datasync().finally(() => handle.close());
}

/** Rejects unless the file is as `stats` says from start to end. */
async function hashFile(file: string, stats: fs.BigIntStats): Promise<string> {
  const hash = createHash('sha256');
  for await (const piece of piecesOf(file)) {
    hash.update(piece);
  }
  if (stampOf(fs.statSync(file, { bigint: true })) !== stampOf(stats)) {
    throw new Error(`${file} is being written`);
  }
  return hash.digest('hex');
}

/** Those of the words that occur in a file, between what the patterns `before` and `after` match. */
export async function wordsIn(
  file: string,
  words: readonly string[],
  [before, after] = ['', '']
): Promise<string[]> {
  const wanted = new Map(
    words.map(word => [Buffer.from(word).toString('latin1'), word])
  );
  const found: string[] = [];
  let text = '';
  for await (const piece of wanted.size ? searchedPiecesOf(file) : []) {
    text = text.slice(-OVERLAP) + piece.toString('latin1');
    // One word may begin inside another, so each search starts where the last match did.
    for (let from = 0; wanted.size;) {
      const any = [...wanted.keys()].map(escapeRegExp).join('|');
      const pattern = new RegExp(`${before}(${any})${after}`, 'g');
      pattern.lastIndex = from;
      const match = pattern.exec(text);
      if (!match) {
        break;
      }
      found.push(wanted.get(match[1])!);
      wanted.delete(match[1]);
      from = match.index;
    }
  }
  return found;
}
