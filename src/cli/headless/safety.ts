// Safe mode as the flags and the project file set it.
import {
  withSafeModeOff,
  type Admission,
  type Safety
} from '../../core/safety/safety';
import { DEFAULT_CACHE_DOMAINS, mergePolicies } from '../../core/safety/policy';
import { projectApprovals } from '../../core/safety/project';
import { projectPolicy } from '../../core/safety/projectFile';
import type { SafeFlags } from '../flags/flags';
import type { Project } from './project';

/** The flags and the project file together. `policyPath` places a path from a flag. */
export function safetyOf(
  flags: SafeFlags,
  { file, notebook, granted }: Pick<Project, 'file' | 'notebook' | 'granted'>,
  admission: Admission,
  policyPath: (path: string) => string
): Safety | null {
  const replay = flags.replayHttp
    ? {
        folder: flags.cacheDir ? policyPath(flags.cacheDir) : '.',
        domains: flags.cacheDomains ?? DEFAULT_CACHE_DOMAINS
      }
    : null;
  if (!flags.safe) {
    return withSafeModeOff(replay);
  }
  const {
    allow = [],
    okWrites = [],
    okDests = [],
    okHosts = [],
    okEffects = []
  } = flags;
  return {
    admission,
    policy: mergePolicies(
      projectPolicy(file),
      granted?.policy ?? mergePolicies(),
      {
        allow,
        okWrites: okWrites.map(pattern => policyPath(pattern)),
        okDests: okDests.map(dest => policyPath(dest)),
        okHosts,
        okEffects
      }
    ),
    blockMagics: flags.blockMagics ?? false,
    replay,
    approvals: [
      projectApprovals(file, notebook),
      ...(granted?.approvals ?? [])
    ],
    unguardedOk: false
  };
}
