// Says what safe mode stopped.
import type { Translator } from '../util/translator';
import type { Block } from './policy';

export function describeBlock(trans: Translator, block: Block): string {
  const { reason } = block;
  switch (reason?.kind) {
    case 'write':
      return trans.__('this cell tried to write %1', reason.name);
    case 'write-into':
      return trans.__('this cell tried to write into %1', reason.name);
    case 'delete':
      return trans.__('this cell tried to delete %1', reason.name);
    case 'run':
      return trans.__('this cell tried to run `%1`', reason.name);
    case 'spawn':
      return trans.__(
        'this cell tried to start another process (%1)',
        reason.name
      );
    case 'connect':
      return trans.__('this cell tried to connect to %1', reason.name);
    case 'live-call':
      // nbskill's users test for the words `blocked live httpx2 call`.
      return trans.__(
        'this cell tried to reach %1 (blocked %2)',
        block.target,
        reason.name
      );
    case undefined:
      return block.message;
  }
}
