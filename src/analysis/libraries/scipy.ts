/** SciPy. */
import { type Library, WRITES_FIRST } from './library';

export const scipy: Library = {
  effects: [
    ['scipy.io.savemat', WRITES_FIRST],
    ['scipy.sparse.save_npz', { ...WRITES_FIRST, suffix: '.npz' }],
    ['scipy.io.wavfile.write', WRITES_FIRST]
  ],
  dataflow: {
    families: { data: 'scipy' },
    copies: ['scipy', { dimensions: 32 }],
    samplers: 'scipy',
    notSamplers: `scipy.{linalg,special,signal,interpolate,integrate} scipy.stats.{ttest_ind,
      ttest_rel,ttest_1samp,pearsonr,spearmanr,chi2_contingency,f_oneway,linregress,zscore}`,
    readOnlyOnData: `toarray todense pdf cdf ppf pmf sf isf logpdf logpmf logcdf interval`
  }
};
