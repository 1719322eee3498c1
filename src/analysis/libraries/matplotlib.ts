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
  results: { handle: 'matplotlib.backends.backend_pdf.PdfPages()' },
  dataflow: {
    families: { plot: 'matplotlib mpl_toolkits pylab' },
    registerOnImport: 'mpl_toolkits pylab',
    setters: `matplotlib.{rc_file,rc_file_defaults} matplotlib.pyplot.{autumn,bone,cool,copper,
      flag,gray,hot,hsv,inferno,jet,magma,nipy_spectral,pink,plasma,prism,spring,summer,
      viridis,winter} pylab.{autumn,bone,cool,copper,flag,gray,hot,hsv,inferno,jet,magma,
      nipy_spectral,pink,plasma,prism,spring,summer,viridis,winter}`,
    keepFiguresOpen: `matplotlib.use matplotlib.pyplot.{switch_backend,ioff} pylab.{switch_backend,
      ioff}`,
    notSetters: 'setp'
  }
};
