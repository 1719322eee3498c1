/** Rasterio. */
import { FIRST, type Library, OPENS, WRITES_SECOND } from './library';

export const rasterio: Library = {
  effects: [
    ['rasterio.open', OPENS],
    ['rasterio.shutil.{copy,copyfiles}', WRITES_SECOND],
    ['rasterio.shutil.delete', { effect: 'delete', target: FIRST }]
  ],
  results: { scratch: 'rasterio{,.io}.MemoryFile()' }
};
