// Says why a cell is out of date, or why Run Changed runs it.
import type { Translator } from '../util/translator';
import type { PlanCause } from './changedCells';
import type { Leftover } from './leftover';

const MOST_NAMES = 3;

function listed(names: readonly (string | number)[]): string {
  const more = names.length > MOST_NAMES ? ['…'] : [];
  return [...names.slice(0, MOST_NAMES), ...more].join(', ');
}

/** A phrase that follows the cell, such as "rate changed in cell 3". */
export function describeCause(trans: Translator, cause: PlanCause): string {
  switch (cause.kind) {
    case 'edited':
      return trans.__('edited since it ran');
    case 'never-ran':
      return trans.__('has not run on this kernel');
    case 'unfinished':
      return trans.__('did not finish');
    case 'failed':
      return trans.__('did not succeed last time');
    case 'cleared':
      return trans.__('its output was cleared');
    case 'remote':
      return trans.__('reads a server or a database');
    case 'repeated':
      return trans.__(
        'has run more than once, and changes %1 each time',
        cause.name
      );
    case 'file':
      return cause.module === 'renewed'
        ? trans.__('%1 keeps values from an earlier run', cause.path)
        : cause.members.length
          ? trans.__('%1 changed in %2', listed(cause.members), cause.path)
          : trans.__('%1 has changed', cause.path);
    case 'order':
      return trans.__(
        'may read anything, and the cells above have not run in order since'
      );
    case 'undefined':
      return trans.__('reads %1, which no cell above defines', cause.name);
    case 'old-value':
      return trans.__(
        '%1 may have an old value, since cell %2 may not have set it',
        cause.name,
        cause.index + 1
      );
    case 'changed': {
      const name = cause.name ?? trans.__('something that it uses');
      return cause.index === null
        ? trans.__('%1 changed in code that is no longer in the notebook', name)
        : trans.__('%1 changed in cell %2', name, cause.index + 1);
    }
    case 'needed':
      return cause.names.length
        ? trans.__('for %1', listed(cause.names))
        : trans.__('may be needed');
  }
}

/** `indexes` are those of the cells that Run Changed left alone. */
export function describeUnwatched(
  trans: Translator,
  indexes: readonly number[]
): string {
  const cells = listed(indexes.map(index => index + 1));
  return indexes.length > 1
    ? trans.__('Cells %1 read a server, which cannot be watched.', cells)
    : trans.__('Cell %1 reads a server, which cannot be watched.', cells);
}

export function describeLeftover(
  trans: Translator,
  { name, index, from, isUnbound, isModule }: Leftover
): string {
  if (isModule) {
    return trans.__(
      'the kernel keeps something of %1 as it was before it changed. Restart the kernel to be sure',
      name
    );
  }
  if (isUnbound) {
    return trans.__(
      'cell %1 did not set %2 this time, and the kernel no longer has its value from the cells above. Run Changed again, or restart the kernel',
      index + 1,
      name
    );
  }
  const origin =
    from === null
      ? trans.__('code that is no longer in the notebook')
      : from === index
        ? trans.__('its own last run')
        : trans.__('cell %1 below it', from + 1);
  return trans.__(
    'cell %1 may differ from a full run, since the kernel keeps %2 from %3. Restart the kernel to be sure',
    index + 1,
    name,
    origin
  );
}
