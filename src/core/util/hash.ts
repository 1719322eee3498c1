// Hashes text.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';

/** In characters. */
const MOST_REMEMBERED = 4_000_000;
/** Each edit has the sources of all the other cells hashed again. */
const remembered = new Map<string, string>();
let weight = 0;

/** SHA-256 of the text as UTF-8, in hex. */
export function hashText(text: string): string {
  let hash = remembered.get(text);
  if (hash === undefined) {
    hash = bytesToHex(sha256(utf8ToBytes(text)));
    if (weight > MOST_REMEMBERED) {
      remembered.clear();
      weight = 0;
    }
    remembered.set(text, hash);
    weight += text.length + hash.length;
  }
  return hash;
}
