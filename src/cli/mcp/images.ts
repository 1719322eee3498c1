// Reads an output's image, and makes it fit what models take.
import type { ImageContent } from '@modelcontextprotocol/sdk/types.js';
import { imageDimensionsFromData } from 'image-dimensions';

/** Models scale a larger image down themselves, or refuse it. */
const LONGEST_SIDE = 1568;
const MOST_BYTES = 3_000_000;
/** Decoded, each takes four bytes. */
const MOST_PIXELS = 64_000_000;
const SENT_TYPES = ['png', 'jpeg', 'gif', 'webp'];
const SCALED_TYPES = ['png', 'jpeg'];

export const IMAGE_TYPES = SENT_TYPES.map(type => `image/${type}`);

export interface Image {
  readonly bytes: Buffer;
  /** What the bytes are, whatever their output calls them. */
  readonly type: string;
  readonly width: number;
  readonly height: number;
}

function fits({ bytes, width, height }: Image): boolean {
  return Math.max(width, height) <= LONGEST_SIDE && bytes.length <= MOST_BYTES;
}

/** The image, or why it cannot be sent. */
export function readImage(base64: string): Image | string {
  const bytes = Buffer.from(base64, 'base64');
  // A copy, since the library takes a view to start where its buffer does.
  const header = imageDimensionsFromData(new Uint8Array(bytes));
  if (!header || !SENT_TYPES.includes(header.type)) {
    return 'its data is not an image';
  }
  const image = { bytes, ...header };
  const canScale =
    SCALED_TYPES.includes(image.type) &&
    image.width * image.height <= MOST_PIXELS;
  return fits(image) || canScale
    ? image
    : `too large. Show it as a PNG of at most ${LONGEST_SIDE} pixels a side`;
}

/** Rejects if the image must be scaled and is damaged. */
export async function contentOf(image: Image): Promise<ImageContent> {
  const { bytes, type } = fits(image)
    ? image
    : await (await import('./scaling')).scaled(image, LONGEST_SIDE, MOST_BYTES);
  return {
    type: 'image',
    mimeType: `image/${type}`,
    data: bytes.toString('base64')
  };
}
