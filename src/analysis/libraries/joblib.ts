/** joblib. */
import { type Library, WRITES_SECOND } from './library';

export const joblib: Library = {
  effects: [['joblib.dump', WRITES_SECOND]],
  dataflow: {
    families: { object: 'joblib' },
    picklers: 'joblib.dump',
    unpicklers: 'joblib.load'
  }
};
