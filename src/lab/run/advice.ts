// How to mend things in JupyterLab, in the words of a report.
import type { TranslationBundle } from '@jupyterlab/translation';
import type { Advice, Remedy } from '../../core/run/remedy';

type Sentences = Partial<Record<Remedy['kind'], string>>;

function adviceOf(trans: TranslationBundle, sentences: Sentences): Advice {
  const all: Sentences = {
    'allow-magics': trans.__(
      "Turn off Block IPython magics in nbwarden's settings to run it."
    ),
    'raise-memory': trans.__(
      "Free memory with del, or raise the limit with a #| memory: line in the cell or in nbwarden's settings."
    ),
    'free-memory': trans.__(
      'Free memory with del, shut down other kernels, or work on less data at a time.'
    ),
    ...sentences
  };
  return ({ kind }) => all[kind] ?? '';
}

export function cellAdvice(trans: TranslationBundle): Advice {
  return adviceOf(trans, {
    'raise-limit': trans.__(
      'To give it longer, right-click it and choose Run Options > Time Limit for This Cell.'
    ),
    retry: trans.__('To run it again, choose Retry on the cell.'),
    allow: trans.__('To allow it, choose Review and Allow on the cell.'),
    approve: trans.__('Approve it on the cell or in the nbwarden panel.'),
    'run-anyway': trans.__(
      'To run it all the same, choose Run Anyway on the cell.'
    ),
    'run-unguarded': trans.__(
      'Start a run from the toolbar, and agree to run unguarded.'
    )
  });
}

/** A snippet has no cell to click on, and no approval. */
export function snippetAdvice(trans: TranslationBundle): Advice {
  return adviceOf(trans, {
    'raise-limit': trans.__('To give it longer, pass a higher timeout.'),
    allow: trans.__(
      "Ask the user to allow it in nbwarden's settings, or to approve it in a cell."
    )
  });
}

/** A notebook that is being verified is not open. */
export function verifyAdvice(trans: TranslationBundle): Advice {
  const approve = trans.__(
    'To allow it, open the notebook, run it and approve the cell.'
  );
  return adviceOf(trans, {
    'raise-limit': trans.__(
      'To give it longer, set a time limit for that cell.'
    ),
    allow: approve,
    approve,
    'run-unguarded': trans.__(
      'Open the notebook, run it and agree to run without the guard.'
    )
  });
}
