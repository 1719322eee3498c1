// Hashes text.
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { LRUCache } from 'lru-cache';

/** Each edit has the sources of all the other cells hashed again. The size is in characters. */
const remembered = new LRUCache<string, string>({
  maxSize: 4_000_000,
  sizeCalculation: (hash, text) => text.length + hash.length,
  memoMethod: text => bytesToHex(sha256(utf8ToBytes(text)))
});

/** SHA-256 of the text as UTF-8, in hex. */
export function hashText(text: string): string {
  return remembered.memo(text);
}
