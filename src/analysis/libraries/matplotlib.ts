/** Matplotlib. */
import { type Library, WRITES_FIRST } from './library';

export const matplotlib: Library = {
  aliases: { plt: 'matplotlib.pyplot' },
  synonyms: { 'matplotlib.pyplot': 'pylab' },
  effects: [
    [
      '{,matplotlib.pyplot}.savefig',
      { ...WRITES_FIRST, defaultSuffix: '.png' }
    ],
    [
      'matplotlib.{pyplot,image}.imsave matplotlib.backends.backend_pdf.PdfPages',
      WRITES_FIRST
    ]
  ],
  results: { handle: 'matplotlib.backends.backend_pdf.PdfPages()' }
};
