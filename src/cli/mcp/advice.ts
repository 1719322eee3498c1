// How to mend things, in words for an agent.
import type { Advice } from '../../core/run/host';
import { meansOf, remedyFor, terminalAdvice } from '../terminal/advice';

const askFor = (change: string): string =>
  `You cannot allow this yourself. If it is needed, ask your user to restart nbwarden mcp ${change}`;

/** An agent can change its own call and the notebook. All else is its user's to grant. */
export function agentAdvice(folder: string | null): Advice {
  return {
    raiseLimit(limit) {
      switch (limit.origin) {
        case 'run':
        case 'default':
          return 'Call again with a higher timeout.';
        case 'ceiling':
          return askFor('with a higher --timeout');
        default:
          return terminalAdvice(folder).raiseLimit(limit);
      }
    },
    retry:
      'Change the cell, or call again with a higher timeout or with retry.',
    allow(blocks, cell) {
      const remedy = remedyFor([{ blocks, folder, cell }]);
      return askFor(
        [
          ...(remedy.flags ? [meansOf({ ...remedy, commands: [] })] : []),
          ...remedy.commands.map(command => `after running \`${command}\``)
        ].join(', ')
      );
    },
    approve: askFor('after approving the cell with `nbwarden approvals`.'),
    runAnyway: 'Make that cell finish first.',
    runMagics: askFor('without --block-magics'),
    runUnguarded: askFor('with --no-safe')
  };
}
