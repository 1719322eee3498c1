// Safe mode as a host hands it to the engine.
import { EFFECTS } from '../facts/facts';
import type { Approvals } from './approvals';
import { mergePolicies, type Policy, type Replay } from './policy';

/** Which cells may start without an approval. The guard covers all that do. */
export type Admission =
  /** Those in which review finds no effect. */
  | 'harmless'
  /** None. */
  | 'approved'
  /** All but shell escapes. */
  | 'guarded';

/** Safe mode as it stands at one moment. */
export interface Safety {
  readonly admission: Admission;
  readonly policy: Policy;
  readonly blockMagics: boolean;
  readonly replay: Replay | null;
  readonly approvals: readonly Approvals[];
  /** Whether a person agreed to run on a kernel that cannot be guarded. */
  readonly unguardedOk: boolean;
  /** Whether the system holds every write and delete of this kernel, those of native code too. */
  readonly confined?: boolean;
}

/** What holds with safe mode off. Replay is the guard's work, and a call that should be replayed must never go live. */
export function withSafeModeOff(replay: Replay | null): Safety | null {
  return (
    replay && {
      admission: 'guarded',
      policy: { ...mergePolicies(), okEffects: EFFECTS },
      blockMagics: false,
      replay,
      approvals: [],
      unguardedOk: true
    }
  );
}
