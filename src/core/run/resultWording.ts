// Says what became of a cell's saved result.
import { asksToSave } from '../notebook/cacheLine';
import type { Translator } from '../util/translator';
import { formatBytes, MEGABYTE } from './memoryLimits';
import type { CellReport } from './report';
import type { NotSaved, Outdated, ResultReceipt } from './resultTerms';

export type ResultReport = Pick<
  CellReport,
  | 'restored'
  | 'computedAt'
  | 'computedSeconds'
  | 'resultSaved'
  | 'notSavedBecause'
  | 'notRestoredBecause'
>;

/** Under the switch, nobody expects a quicker cell to be saved. */
const NOTABLE_SECONDS = 1;

export function formatSize(bytes: number): string {
  return bytes < MEGABYTE ? `${Math.ceil(bytes / 1000)}kB` : formatBytes(bytes);
}

export function describeNotSaved(trans: Translator, reason: NotSaved): string {
  switch (reason.why) {
    case 'not-worth-it':
      return trans.__('loading it would not be much quicker than running it');
    case 'varies':
      return trans.__(
        'it reads the clock or draws without a seed. Add #| cache: true to keep one result'
      );
    case 'server':
      return trans.__(
        'it reads a server or a database. Add #| cache: true to keep one answer'
      );
    case 'secret':
      return trans.__('it rests on a secret');
    case 'input':
      return trans.__(
        'it reads %1, and there is no telling whether a %2 has changed',
        reason.name,
        reason.type
      );
    case 'value':
      return trans.__(
        '%1 holds a %2, which does not survive pickling',
        reason.name,
        reason.type
      );
    case 'change':
      return trans.__(
        'it changes a %2 in %1, which cannot be put back in place',
        reason.name,
        reason.type
      );
    case 'setting':
      return trans.__(
        'it changes %1. Move that to a cell of its own',
        reason.name
      );
    case 'module-state':
      return trans.__('it changes state that is kept in %1', reason.name);
    case 'opaque':
      return trans.__('it uses %1, which may read or do anything', reason.name);
    case 'process':
      return trans.__(
        'it starts a program. Name the files that this reads in a #| depends: line'
      );
    case 'native-read':
      return trans.__(
        'compiled code reads files that cannot be seen. Name them in a #| depends: line'
      );
    case 'native-write':
      return trans.__(
        'compiled code writes %1. Move that to a cell of its own',
        reason.path
      );
    case 'background':
      return trans.__('it leaves a thread or a task running');
    case 'output':
      return trans.__(
        'it shows an interactive widget, updates an earlier one, or shows more than can be kept'
      );
    case 'file':
      return trans.__('%1 has changed since the cell read it', reason.path);
    case 'append':
      return trans.__(
        'it adds to %1, which a restore would not. Move that to a cell of its own',
        reason.path
      );
    case 'too-large':
      return trans.__(
        'it takes %1, and the store holds %2. NBWARDEN_RESULTS_SIZE raises that',
        formatSize(reason.bytes),
        formatSize(reason.most)
      );
    case 'store':
      return trans.__('the store cannot be used: %1', reason.error);
    case 'not-held':
      return trans.__('the kernel no longer has its inputs as they were');
  }
}

function describeOutdated(trans: Translator, reason: Outdated): string {
  switch (reason.why) {
    case 'file':
      return trans.__('%1 has changed', reason.path);
    case 'written-file':
      return trans.__('%1, which it wrote, has changed or gone', reason.path);
    case 'module':
      return trans.__('the module %1 has changed', reason.name);
    case 'package':
      return trans.__('the package %1 has changed', reason.name);
    case 'setting':
      return trans.__('a setting has changed: %1', reason.name);
    case 'library-state':
      return trans.__('the state that %1 keeps has changed', reason.name);
    case 'random-state':
      return trans.__('a random generator is in another state');
    case 'damaged':
      return trans.__('its saved result was damaged');
  }
}

/** A receipt, as the report of a cell that took `seconds` has it. */
export function resultReport(
  trans: Translator,
  receipt: ResultReceipt,
  source: string,
  seconds: number
): ResultReport {
  if (receipt.kind === 'restored') {
    return {
      restored: true,
      computedAt: new Date(receipt.computedAt * 1000).toISOString(),
      computedSeconds: Number(receipt.seconds.toFixed(3))
    };
  }
  const earlier = receipt.outdated && {
    notRestoredBecause: describeOutdated(trans, receipt.outdated)
  };
  if (receipt.kind === 'saved') {
    return { resultSaved: true, ...earlier };
  }
  return asksToSave(source) || seconds >= NOTABLE_SECONDS
    ? { notSavedBecause: describeNotSaved(trans, receipt.reason), ...earlier }
    : {};
}
