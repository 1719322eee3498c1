/** Altair and Bokeh. */
import type { Library } from './library';

export const charts: Library = {
  dataflow: { families: { chart: 'altair bokeh' } }
};
