// Chooses what would mend a cell's failure. Each host words that for its own user.
import type { Block } from '../safety/policy';
import type { LimitOrigin } from './limits';
import type { MemoryOrigin } from './memoryLimits';
import type { Reason } from './reasons';

/** Where blocks happened, for advice that names the cell. */
export interface BlockedCell {
  readonly notebook: string;
  readonly index: number;
}

export type Remedy =
  | { readonly kind: 'raise-limit'; readonly origin: LimitOrigin }
  | { readonly kind: 'raise-memory'; readonly origin: MemoryOrigin }
  | { readonly kind: 'allow'; readonly blocks: readonly Block[] }
  | {
      readonly kind:
        | 'free-memory'
        | 'retry'
        | 'approve'
        | 'run-anyway'
        | 'allow-magics'
        | 'run-unguarded';
    };

/** Whole sentences; '' where the host's user cannot do that. */
export type Advice = (remedy: Remedy, cell?: BlockedCell) => string;

export function remedyOf(reason: Reason): Remedy | null {
  switch (reason.kind) {
    case 'timed-out':
    case 'too-slow':
      return { kind: 'raise-limit', origin: reason.origin };
    case 'out-of-memory':
      return reason.scope === 'cell'
        ? { kind: 'raise-memory', origin: reason.origin }
        : { kind: 'free-memory' };
    case 'timed-out-before':
      return { kind: 'retry' };
    case 'held':
      return { kind: 'run-anyway' };
    case 'unguardable':
      return { kind: 'run-unguarded' };
    case 'blocked': {
      const blocks = reason.blocks.filter(block => block.grantable);
      return blocks.length ? { kind: 'allow', blocks } : null;
    }
    case 'refused':
      return reason.refusal === 'magics'
        ? { kind: 'allow-magics' }
        : reason.refusal === 'unapproved'
          ? { kind: 'approve' }
          : { kind: 'allow', blocks: reason.blocks };
    default:
      return null;
  }
}
