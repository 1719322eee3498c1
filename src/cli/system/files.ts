// Paths, and reading and writing files so that a failure loses nothing.
import { isUtf8 } from 'node:buffer';
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { InputError, messageOf } from '../../core/util/errors';
import { isHeld, renamePatiently } from './heldFiles';

/** The system's words for a failure, without the call and path that Node adds. */
export function reasonOf(error: unknown): string {
  if (isHeld(error)) {
    return 'another program has it open';
  }
  const { errno = 0 } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? messageOf(error);
}

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT';
}

const HOME = path.sep === '/' ? /^~(?=$|\/)/ : /^~(?=$|[/\\])/;

/** A shell leaves `~` alone after a comma or an equals sign. */
export function absolute(file: string): string {
  return path.resolve(file.replace(HOME, homedir));
}

export function isFolder(file: string): boolean {
  return (
    fs.existsSync(absolute(file)) && fs.statSync(absolute(file)).isDirectory()
  );
}

/** In the disk's own case, where it ignores case, so that one file has one name. */
export function asOnDisk(file: string): string {
  try {
    const real = fs.realpathSync.native(file);
    return real.toLowerCase() === file.toLowerCase() ? real : file;
  } catch {
    return file;
  }
}

export function withSlashes(file: string): string {
  return file.split(path.sep).join('/');
}

/** The way down from a folder to a file; null if the file lies elsewhere. */
export function pathBelow(folder: string, file: string): string | null {
  const way = path.relative(folder, file);
  return way.split(path.sep)[0] === '..' || path.isAbsolute(way)
    ? null
    : withSlashes(way);
}

/** Relative where the file lies below the working directory. */
export function shown(file: string): string {
  const way = pathBelow(process.cwd(), file);
  return way === '' ? '.' : (way ?? file);
}

export function decodeText(bytes: Uint8Array, name: string): string {
  // Deno's decoder is ten times slower if it does the checking.
  if (!isUtf8(bytes)) {
    throw new InputError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
  return new TextDecoder().decode(bytes);
}

/** Null if there is no such file. */
export function readText(file: string): string | null {
  let bytes: Buffer;
  try {
    bytes = fs.readFileSync(file);
  } catch (error) {
    if (isMissing(error)) {
      return null;
    }
    throw new InputError(`Cannot read ${shown(file)}: ${reasonOf(error)}.`);
  }
  return decodeText(bytes, shown(file));
}

/** Where a write to this path lands, even through a link to nothing yet. */
function followLinks(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch (error) {
    if (!isMissing(error)) {
      throw error;
    }
    const folder = fs.realpathSync(path.dirname(file));
    return fs.lstatSync(file, { throwIfNoEntry: false })
      ? followLinks(path.resolve(folder, fs.readlinkSync(file)))
      : path.join(folder, path.basename(file));
  }
}

function existingFolderAbove(file: string): string {
  const folder = path.dirname(file);
  return fs.existsSync(folder) || folder === file
    ? folder
    : existingFolderAbove(folder);
}

/** Deno's `access` goes by the mode alone: it knows nothing of root, further groups, ACLs or read-only disks. */
function tryWritingIn(folder: string): void {
  const file = path.join(folder, TEMPORARY + randomBytes(6).toString('hex'));
  fs.closeSync(fs.openSync(file, 'wx'));
  fs.rmSync(file, { force: true });
}

/** Throws `InputError` unless `writeWhole` can be expected to work, once any missing folders are made if the caller `makesFolders`. */
export function checkWritable(file: string, makesFolders = false): void {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      throw new Error('it is a folder');
    }
    // Root may write anything, but a file that nobody may write is meant to stay.
    if (stats && !(stats.mode & 0o222)) {
      throw new Error('it is read-only');
    }
    // On Windows, whoever holds the file now may have let go by the time it is saved.
    if (stats?.isFile() && process.platform !== 'win32') {
      fs.closeSync(fs.openSync(file, fs.constants.O_WRONLY));
    }
    if (makesFolders && !fs.existsSync(path.dirname(file))) {
      tryWritingIn(existingFolderAbove(file));
    } else if (stats?.isFile() ?? true) {
      tryWritingIn(path.dirname(followLinks(file)));
    }
  } catch (error) {
    const reason = isMissing(error)
      ? 'its folder does not exist'
      : reasonOf(error);
    throw new InputError(`Cannot write ${shown(file)}: ${reason}.`);
  }
}

/** In pieces, a file need never be in memory whole. */
export type Contents = string | Iterable<Buffer>;

function writePieces(descriptor: number, data: Contents): void {
  for (const piece of typeof data === 'string' ? [data] : data) {
    fs.writeFileSync(descriptor, piece);
  }
}

function withOpen(descriptor: number, use: (descriptor: number) => void): void {
  try {
    use(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Makes a file that did not exist, and leaves none if that fails. */
function writeNew(file: string, data: Contents, mode?: number): void {
  withOpen(fs.openSync(file, 'wx', mode), descriptor => {
    try {
      writePieces(descriptor, data);
      fs.fsyncSync(descriptor);
    } catch (error) {
      fs.rmSync(file, { force: true });
      throw error;
    }
  });
}

/** A name that leaves room for a date or a suffix: it holds 255 bytes, and a character takes up to four. */
export function shortened(name: string): string {
  return Buffer.byteLength(name) > 220 ? [...name].slice(0, 55).join('') : name;
}

/** Where a file's new contents are while it is rewritten in place. */
export function spareOf(file: string): string {
  const { dir, base } = path.parse(followLinks(file));
  return path.join(dir, `${shortened(base)}.nbwarden-saving`);
}

const TEMPORARY = '.~nbwarden-';
/** No write takes this long, so a temporary file of this age has lost its process. */
const ABANDONED_MS = 3_600_000;

/** How the names of this file's temporary copies start. */
function temporaryStem(target: string): string {
  const hash = createHash('sha256').update(path.basename(target)).digest('hex');
  return `${TEMPORARY}${hash.slice(0, 12)}-`;
}

/** Removes what a killed write of this file left behind, and old leftovers of its neighbours. */
export function removeLeftovers(file: string): void {
  try {
    const target = followLinks(file);
    const folder = path.dirname(target);
    const stem = temporaryStem(target);
    for (const name of fs.readdirSync(folder)) {
      const found = path.join(folder, name);
      if (
        name.startsWith(stem) ||
        (name.startsWith(TEMPORARY) &&
          Date.now() - fs.lstatSync(found).mtimeMs > ABANDONED_MS)
      ) {
        fs.rmSync(found, { force: true });
      }
    }
  } catch {
    // A folder that cannot be tidied is no reason not to save.
  }
}

export interface WriteOptions {
  /** For a file that does not exist yet. */
  readonly mode?: number;
  /** Called when the new contents are ready. It throws to leave the file as it is. */
  confirm?(): void;
}

/**
 * Replaces a file at one stroke, and keeps its mode, its owner and symbolic
 * links to it. A rename would cut a hard link or replace a pipe, so those
 * are written in place.
 */
export function writeWhole(
  file: string,
  data: Contents,
  { mode, confirm }: WriteOptions = {}
): void {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  if (old && !old.isFile()) {
    return withOpen(fs.openSync(file, 'w'), into => writePieces(into, data));
  }
  const target = followLinks(file);
  const name = temporaryStem(target) + randomBytes(6).toString('hex');
  const temporary = path.join(path.dirname(target), name);
  removeLeftovers(target);
  writeNew(temporary, data, old?.mode ?? mode);
  try {
    confirm?.();
    if (old && old.nlink > 1) {
      return rewrite(target, old.size, temporary);
    }
    if (old) {
      keepOwner(temporary, old);
      fs.chmodSync(temporary, old.mode);
    }
    renamePatiently(temporary, target);
  } catch (error) {
    // A file that is mounted by itself, as into a container, or held open cannot be replaced.
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!old || syscall !== 'rename' || !(code === 'EBUSY' || isHeld(error))) {
      throw error;
    }
    rewrite(target, old.size, temporary);
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/** The spare is whole before the first byte changes, and stays if the file may be damaged. */
function rewrite(file: string, oldSize: number, temporary: string): void {
  const bytes = fs.readFileSync(temporary);
  const spare = spareOf(file);
  withOpen(fs.openSync(file, 'r+'), descriptor => {
    // JSON and XML may end in spaces, so a full disk finds the old file still whole.
    try {
      fs.appendFileSync(
        file,
        Buffer.alloc(Math.max(0, bytes.length - oldSize), ' ')
      );
      renamePatiently(temporary, spare);
    } catch (error) {
      fs.ftruncateSync(descriptor, oldSize);
      throw error;
    }
    try {
      fs.writeFileSync(descriptor, bytes);
      fs.ftruncateSync(descriptor, bytes.length);
      fs.fsyncSync(descriptor);
    } catch (error) {
      throw new Error(
        `${reasonOf(error)}, so it may be damaged: copy ${shown(spare)} over it`
      );
    }
  });
  fs.rmSync(spare, { force: true });
}

function keepOwner(file: string, { uid, gid }: fs.Stats): void {
  try {
    fs.chownSync(file, -1, gid);
    fs.chownSync(file, uid, -1);
  } catch {
    // Only root may give a file away.
  }
}
