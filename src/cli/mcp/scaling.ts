// Scales a PNG or JPEG image down. It is loaded only for one that is too large.
import jpeg from 'jpeg-js';
import pica from 'pica';
import { PNG } from 'pngjs';

const JPEG_QUALITY = 85;
const JPEG_DECODER_MEGABYTES = 1536;

interface Encoded {
  readonly bytes: Buffer;
  readonly type: string;
}

/** JPEG has no transparency, and what a plot leaves clear would turn black. */
function putOnWhite(pixels: Uint8Array): void {
  for (let at = 0; at < pixels.length; at += 4) {
    const opacity = pixels[at + 3] / 255;
    for (let channel = at; channel < at + 3; channel++) {
      pixels[channel] = 255 - (255 - pixels[channel]) * opacity;
    }
  }
}

/** A PNG that would still have more than `mostBytes`, as a photo may, becomes a JPEG. */
export async function scaled(
  { bytes, type }: Encoded,
  longestSide: number,
  mostBytes: number
): Promise<Encoded> {
  const source =
    type === 'png'
      ? PNG.sync.read(bytes)
      : jpeg.decode(bytes, { maxMemoryUsageInMB: JPEG_DECODER_MEGABYTES });
  const ratio = Math.min(
    1,
    longestSide / Math.max(source.width, source.height)
  );
  const [width, height] = [source.width, source.height].map(side =>
    Math.max(1, Math.round(side * ratio))
  );
  const data = Buffer.from(
    await pica().resizeBuffer({
      src: source.data,
      width: source.width,
      height: source.height,
      toWidth: width,
      toHeight: height
    })
  );
  if (type === 'png') {
    const png = PNG.sync.write(
      Object.assign(new PNG(), { width, height, data })
    );
    if (png.length <= mostBytes) {
      return { bytes: png, type };
    }
    putOnWhite(data);
  }
  // A photo keeps its EXIF data, which says which way is up.
  const photo = jpeg.encode({ ...source, width, height, data }, JPEG_QUALITY);
  return { bytes: photo.data, type: 'jpeg' };
}
