/** SymPy. */
import type { Library } from './library';

export const sympy: Library = {
  dataflow: {
    families: { data: 'sympy' },
    dimensions: { 32: 'sympy' },
    readOnlyOnData: 'subs evalf expand'
  }
};
