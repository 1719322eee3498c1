/** SymPy. */
import type { Library } from './library';

export const sympy: Library = {
  dataflow: {
    families: { data: 'sympy' },
    copies: ['sympy', { dimensions: 32 }],
    readOnlyOnData: 'subs evalf expand'
  }
};
