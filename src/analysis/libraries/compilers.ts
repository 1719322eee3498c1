/** JAX and Numba. */
import type { Library } from './library';

export const compilers: Library = {
  dataflow: { families: { object: 'jax numba' } }
};
