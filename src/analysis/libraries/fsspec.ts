/** fsspec and aiofiles, which stand in for `open`. */
import { type Library, OPENS, READS_URL } from './library';

export const fsspec: Library = {
  effects: [
    ['{fsspec,aiofiles}.open', OPENS],
    ['fsspec.open', READS_URL]
  ]
};
