// Why the server keeps no copy of a notebook's output.
import type { TranslationBundle } from '@jupyterlab/translation';

/** `gateway`, `connection` and `storage` are the server's words: see output_log/setup.py. */
export type Unrecorded =
  'no-extension' | 'gateway' | 'connection' | 'storage' | 'refused';

export function describeUnrecorded(
  trans: TranslationBundle,
  cause: Unrecorded
): string {
  switch (cause) {
    case 'no-extension':
      return trans.__("nbwarden's server extension is not enabled");
    case 'gateway':
      return trans.__('the kernel runs behind a gateway');
    case 'connection':
      return trans.__("another extension handles the kernel's messages");
    case 'storage':
      return trans.__("the notebook is not on the server's own disk");
    case 'refused':
      return trans.__('the server cannot record it, and its log says why');
  }
}
