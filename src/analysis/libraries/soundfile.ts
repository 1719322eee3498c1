/** soundfile. */
import { type Library, OPENS, WRITES_FIRST } from './library';

export const soundfile: Library = {
  effects: [
    ['soundfile.write', WRITES_FIRST],
    ['soundfile.SoundFile', OPENS]
  ]
};
