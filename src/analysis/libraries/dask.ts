/** Dask. */
import { type Library, READS_URL } from './library';

export const dask: Library = {
  effects: [['dask.dataframe.read_{csv,parquet,json}', READS_URL]]
};
