/** seaborn. */
import type { Library } from './library';

export const seaborn: Library = {
  dataflow: {
    families: { plot: 'seaborn' },
    registerOnImport: 'seaborn',
    samplers: 'seaborn.{stripplot,catplot,regplot,lmplot,residplot}'
  }
};
