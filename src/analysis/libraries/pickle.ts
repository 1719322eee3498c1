/** The module `pickle`. */
import type { Library } from './library';

export const pickle: Library = {
  dataflow: {
    families: { object: 'pickle' },
    standard: 'pickle',
    picklers: 'pickle.{dump,dumps}',
    unpicklers: 'pickle.{load,loads,Unpickler}'
  }
};
