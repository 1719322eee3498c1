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
  ],
  dataflow: {
    families: { data: 'numpy', random: 'numpy.random' },
    behaviours: {
      fresh: `numpy.{array,copy,zeros_like,ones_like,empty_like,full_like,concatenate,stack,
        vstack,hstack,column_stack,append,where,sort,argsort,unique,sum,mean,std,var,median,
        min,max,argmin,argmax,abs,sqrt,exp,log,sin,cos,tan,dot,matmul,cumsum,clip,round,
        linspace,arange,tile,repeat,log1p,log10,percentile,corrcoef,histogram}`
    },
    outputPositions: {
      1: `numpy.{sqrt,square,exp,log,log2,log10,log1p,sin,cos,tan,tanh,abs,absolute,
        negative,sign,floor,ceil,rint,reciprocal,logical_not,invert,isnan,isinf,isposinf,
        isneginf,isfinite}`,
      2: `numpy.{add,subtract,multiply,divide,true_divide,floor_divide,power,mod,maximum,
        minimum,dot,matmul,round,logical_and,logical_or} .clip`,
      3: 'numpy.clip'
    },
    copies: ['numpy', { dimensions: 32, keepsDictionaries: true }],
    constants: 'numpy.{nan,inf,pi,e}',
    readOnly: `sum mean std var min max argmin argmax any all round prod cumsum cumprod clip dot flatten
      tolist item nonzero argsort`,
    readOnlyOnData: 'take repeat searchsorted trace conj argpartition tobytes',
    views: 'reshape ravel view transpose swapaxes squeeze astype',
    toPlain: 'tolist',
    masks: 'isnan isfinite',
    notSetters: 'setdiff1d setxor1d',
    generators: 'default_rng RandomState Generator SeedSequence',
    mapFiles: {
      'numpy.memmap': { mode: [2, 'mode'], byDefault: 'r+' },
      'numpy.lib.format.open_memmap': { mode: [1, 'mode'], byDefault: 'r+' },
      'numpy.load': { mode: [1, 'mmap_mode'], byDefault: 'r' }
    }
  }
};
