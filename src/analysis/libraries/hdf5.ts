/** The libraries for HDF5 and netCDF files. */
import { type Library, OPENS } from './library';

export const hdf5: Library = {
  effects: [
    ['h5py.File netCDF4.Dataset', OPENS],
    ['tables.open_file', OPENS]
  ]
};
