/** Tools for testing and debugging, which can reach or replace any name. */
import type { Library } from './library';

export const testing: Library = {
  dataflow: {
    standard: 'unittest',
    patchers: 'unittest mock pytest freezegun time_machine',
    reflective: 'doctest pdb ipytest cProfile unittest.main'
  }
};
