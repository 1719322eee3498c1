import type { Advice } from '../../core/run/host';

const SENTENCES = {
  raiseLimit:
    'To give it longer, right-click it and choose Run Options > Time Limit for This Cell.',
  retry: 'To run it again, choose Retry on the cell.',
  allow: 'To allow it, choose Review and Allow on the cell.',
  approve: 'Approve it on the cell or in the nbwarden panel.',
  runAnyway: 'To run it all the same, choose Run Anyway on the cell.',
  runMagics: "Turn off Block IPython magics in nbwarden's settings to run it.",
  runUnguarded: 'Start a run from the toolbar, and agree to run unguarded.'
};

export const ADVICE: Advice = {
  ...SENTENCES,
  raiseLimit: () => SENTENCES.raiseLimit,
  allow: () => SENTENCES.allow
};

/** Beside a button, the sentence that points to it only takes room. */
export function withoutAdvice(message: string): string {
  const { raiseLimit, retry, allow, approve, runAnyway } = SENTENCES;
  const advice = [raiseLimit, retry, allow, approve, runAnyway].find(sentence =>
    message.endsWith(sentence)
  );
  return advice ? message.slice(0, -advice.length).trimEnd() : message;
}
