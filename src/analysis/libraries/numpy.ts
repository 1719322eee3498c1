/** NumPy. */
import {
  type Library,
  OPENS,
  READS_URL,
  WRITES_FIRST,
  WRITES_IF_GIVEN
} from './library';

export const numpy: Library = {
  aliases: { np: 'numpy' },
  effects: [
    ['numpy.save', { ...WRITES_FIRST, suffix: '.npy' }],
    ['numpy.{savez,savez_compressed}', { ...WRITES_FIRST, suffix: '.npz' }],
    ['numpy.savetxt', WRITES_FIRST],
    ['.tofile', WRITES_IF_GIVEN],
    ['numpy.memmap', { ...OPENS, mode: [2, 'mode'] }],
    ['numpy.{loadtxt,genfromtxt}', READS_URL]
  ]
};
