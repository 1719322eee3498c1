/** statsmodels. */
import type { Library } from './library';

export const statsmodels: Library = {
  dataflow: {
    families: { model: 'statsmodels' },
    samplers: 'statsmodels',
    readOnly: 'summary',
    evaluateText: 'dmatrix'
  }
};
