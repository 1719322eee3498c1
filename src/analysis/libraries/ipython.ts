/** IPython's own functions. */
import { paths } from '../words';
import type { Library } from './library';

/** Shell escapes by another spelling. */
export const SHELL_CALLS = new Set(
  paths('get_ipython().{system,system_raw,system_piped,getoutput}')
);

/** Calls that run the magic which their first argument names. */
export const MAGIC_CALLS = new Set(
  paths('get_ipython().{run_line_magic,run_cell_magic,magic}')
);

export const ipython: Library = {
  synonyms: { get_ipython: 'IPython{,.core.getipython}.get_ipython' },
  inspectors: 'display IPython.display.display show_doc'
};
