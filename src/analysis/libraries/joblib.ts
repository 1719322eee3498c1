/** joblib. */
import { type Library, WRITES_SECOND } from './library';

export const joblib: Library = {
  effects: [
    ['joblib.dump', WRITES_SECOND],
    [
      'joblib.Parallel',
      {
        effect: 'process',
        workers: true,
        target: [0, 'n_jobs'],
        unless: [
          [[0, 'n_jobs'], '1 None'],
          [[1, 'backend'], 'threading sequential dask ray'],
          [[null, 'prefer'], 'threads'],
          [[null, 'require'], 'sharedmem']
        ]
      }
    ]
  ],
  dataflow: {
    families: { object: 'joblib' },
    picklers: 'joblib.dump',
    unpicklers: 'joblib.load'
  }
};
