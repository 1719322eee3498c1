/** IPython's own functions. */
import { paths, wordSet } from '../util/words';
import type { Library } from './library';

/** Shell escapes by another spelling. */
export const SHELL_CALLS = new Set(
  paths('get_ipython().{system,system_raw,system_piped,getoutput}')
);

/** Calls that run the magic which their first argument names. */
export const MAGIC_CALLS = new Set(
  paths('get_ipython().{run_line_magic,run_cell_magic,magic}')
);

/** IPython's records of earlier inputs and results. */
export const HISTORY =
  /^(?:_{1,3}|_\d+|_i{1,3}|_i\d+|_[iod]h|In|Out|_exit_code)$/;

/** The magics that show every variable or input. */
export const LISTING_MAGICS = wordSet(
  'who whos who_ls history hist psearch tb'
);

/** Commands that change no file, unless their output is redirected. */
export const HARMLESS_COMMANDS =
  wordSet(`ls ll lf lk lx ldir dir cat head tail wc grep du df tree
  file stat which man more less nvidia-smi`);
export const FILELESS_COMMANDS = wordSet(
  'echo sleep pwd date whoami hostname uname true false'
);

export const ipython: Library = {
  synonyms: { get_ipython: 'IPython{,.core.getipython}.get_ipython' },
  inspectors: 'display IPython.display.display show_doc',
  dataflow: {
    families: { object: 'IPython ipywidgets' },
    behaviours: {
      look: 'IPython.display.{display,clear_output}',
      reflect: 'IPython.get_ipython'
    },
    feltEverywhere: 'IPython'
  }
};
