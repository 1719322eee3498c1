/** The module `random`. */
import type { Library } from './library';

export const random: Library = {
  dataflow: {
    families: { random: 'random' },
    behaviours: {
      collect: 'random.{sample,choices}',
      pick: 'random.choice',
      mutate: 'random.shuffle'
    },
    standard: 'random',
    generators: 'Random SystemRandom'
  }
};
