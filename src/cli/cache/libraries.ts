// Finds the constants in a compiled library, which are a small part of it.
import * as fs from 'node:fs';

/** 64 bits, least significant byte first. */
const ELF_MAGIC = Buffer.from('\x7fELF\x02\x01', 'latin1');
const HEADER_SIZE = 64;
const PROGBITS = 1;
const ALLOC = 2;
const EXECINSTR = 4;

/** As a read stream takes it: `end` is the last byte. */
export interface ByteRange {
  readonly start: number;
  readonly end: number;
}

/** The sections that are loaded and hold no instructions. Null unless it is an ELF file that lists them. */
export function dataSections(file: string): ByteRange[] | null {
  const descriptor = fs.openSync(file, 'r');
  const read = (position: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    fs.readSync(descriptor, bytes, 0, length, position);
    return bytes;
  };
  try {
    const header = read(0, HEADER_SIZE);
    if (!header.subarray(0, ELF_MAGIC.length).equals(ELF_MAGIC)) {
      return null;
    }
    const tableStart = Number(header.readBigUInt64LE(0x28));
    const table = read(tableStart, header.readUInt16LE(0x3c) * HEADER_SIZE);
    const ranges: ByteRange[] = [];
    for (let at = 0; at < table.length; at += HEADER_SIZE) {
      const flags = table.readUInt32LE(at + 8) & (ALLOC | EXECINSTR);
      const start = Number(table.readBigUInt64LE(at + 24));
      const size = Number(table.readBigUInt64LE(at + 32));
      if (table.readUInt32LE(at + 4) === PROGBITS && flags === ALLOC && size) {
        ranges.push({ start, end: start + size - 1 });
      }
    }
    return ranges.length ? ranges : null;
  } finally {
    fs.closeSync(descriptor);
  }
}
