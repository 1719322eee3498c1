// Says why a cell is out of date, or why Run Changed runs it.
import type { Translator } from '../util/translator';
import type { PlanCause } from './changedCells';
import type { Leftover } from './leftover';

const MOST_NAMES = 3;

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
    case 'needed': {
      const { names } = cause;
      const more = names.length > MOST_NAMES ? ['…'] : [];
      return names.length
        ? trans.__(
            'for %1',
            [...names.slice(0, MOST_NAMES), ...more].join(', ')
          )
        : trans.__('may be needed');
    }
  }
}

export function describeLeftover(
  trans: Translator,
  { name, index, from, isUnbound }: Leftover
): string {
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
