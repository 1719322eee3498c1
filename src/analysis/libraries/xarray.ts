/** xarray. */
import { type Library, READS_URL, WRITES_IF_GIVEN } from './library';

export const xarray: Library = {
  effects: [
    ['.to_netcdf', WRITES_IF_GIVEN],
    ['.to_zarr', { ...WRITES_IF_GIVEN, target: [0, 'store'], tree: 'always' }],
    ['xarray.open_dataset', READS_URL]
  ],
  dataflow: { families: { object: 'xarray' } }
};
