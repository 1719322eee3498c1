// Safe mode as a host hands it to the engine.
import type { Approvals } from './approvals';
import type { Policy, Replay } from './policy';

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
