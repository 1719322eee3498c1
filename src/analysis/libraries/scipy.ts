/** SciPy. */
import { type Library, WRITES_FIRST } from './library';

export const scipy: Library = {
  effects: [
    ['scipy.io.savemat', WRITES_FIRST],
    ['scipy.sparse.save_npz', { ...WRITES_FIRST, suffix: '.npz' }],
    ['scipy.io.wavfile.write', WRITES_FIRST]
  ]
};
