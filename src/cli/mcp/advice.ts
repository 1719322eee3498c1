// How to mend things, in words for an agent.
import type { Advice } from '../../core/run/remedy';
import { describeMeans, meansFor, terminalAdvice } from '../terminal/advice';

const askFor = (change: string): string =>
  `You cannot allow this yourself. If it is needed, ask your user to restart nbwarden mcp ${change}`;

/**
 * An agent can change its own call and the notebook. All else is its user's to
 * grant. `isAsked` says that a block is put before them.
 */
export function agentAdvice(folder: string | null, isAsked = false): Advice {
  return (remedy, cell) => {
    switch (remedy.kind) {
      case 'raise-limit':
        if (remedy.origin === 'ceiling') {
          return askFor('with a higher --timeout');
        }
        return remedy.origin === 'run' || remedy.origin === 'default'
          ? 'Call again with a higher timeout.'
          : terminalAdvice(folder)(remedy, cell);
      case 'raise-memory':
        return remedy.origin === 'ceiling'
          ? `Free memory with del, or use less. ${askFor('with a higher --memory-limit')}`
          : terminalAdvice(folder)(remedy, cell);
      case 'free-memory':
        return terminalAdvice(folder)(remedy, cell);
      case 'allow': {
        if (isAsked) {
          return 'Only your user can allow this.';
        }
        const means = meansFor([{ blocks: remedy.blocks, folder, cell }]);
        return askFor(
          [
            ...(means.flags ? [describeMeans({ ...means, commands: [] })] : []),
            ...means.commands.map(command => `after running \`${command}\``)
          ].join(', ')
        );
      }
      case 'retry':
        return 'Change the cell, or call again with a higher timeout or with retry.';
      case 'approve':
        return askFor('after approving the cell with `nbwarden approvals`.');
      case 'run-anyway':
        return 'Make that cell finish first.';
      case 'allow-magics':
        return askFor('without --block-magics');
      case 'run-unguarded':
        return askFor('with --no-safe');
    }
  };
}
