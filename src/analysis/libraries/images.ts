/** imageio and scikit-image. */
import { type Library, READS_URL, WRITES_FIRST } from './library';

export const images: Library = {
  effects: [
    ['imageio.{imwrite,imsave,mimsave} skimage.io.imsave', WRITES_FIRST],
    ['{imageio,skimage.io}.imread', READS_URL]
  ],
  dataflow: {
    families: { data: 'skimage', object: 'PIL' },
    copies: ['skimage', { dimensions: 32 }],
    samplers: 'skimage'
  }
};
