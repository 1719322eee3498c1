// What is known of a run before it starts, as digests.
import * as fs from 'node:fs';
import { version } from '../../../package.json';
import type { Cell } from '../../core/notebook/notebook';
import type { RunOptions } from '../../core/run/host';
import type { Safety } from '../../core/safety/safety';
import { asObject, type JsonObject } from '../../core/util/json';
import type { KernelLaunch } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import { canonical, digestOf, slowDigestOf } from './digests';
import type { Places } from './places';
import { withoutProse } from './prose';

/** They choose notebooks or shape the report. Any other flag counts, so a new one is safe. */
const OF_NO_CONSEQUENCE = new Set([
  'cache',
  'config',
  'forceIgnore',
  'ignoreFile',
  'include',
  'jobs',
  'json',
  'junit',
  'lastFailed',
  'preload',
  'retries',
  'serve',
  'shard',
  'verbose'
]);

/** ./grants.ts judges these. */
const GRANTS = new Set(['okDests', 'okEffects', 'okHosts', 'okWrites']);

/** A notebook, and how it is to be run. */
export interface CacheJob {
  readonly file: NotebookFile;
  readonly root: string;
  readonly flags: object;
  readonly options: RunOptions;
  readonly safety: Safety | null;
  /** How its cells and functions stand with review. Null without safe mode. */
  review(): Promise<Record<'cells' | 'functions', object[]> | null>;
  /** What the kernel gets on top of this process's variables. */
  readonly env: Readonly<Record<string, string>>;
  /** With `--compare`: its mode and rules. */
  readonly comparison?: string;
}

/** For each part of a key, the reason to give when it differs. */
export const KEY_PARTS = {
  version: 'nbwarden has changed',
  notebook: 'the notebook has changed',
  parameters: 'its parameters have changed',
  flags: 'the flags have changed',
  grants: 'its grants or approvals have changed',
  outputs: 'its saved outputs, or the rules to compare them, have changed',
  kernel: 'its interpreter or kernelspec has changed'
};

export type Key = Record<keyof typeof KEY_PARTS, string>;

/** What `--compare` holds a run against. */
function savedOutputsOf({ cells, metadata }: JsonObject): unknown {
  const outputs = (cells as unknown[]).map(cell => asObject(cell).outputs);
  return [outputs.filter(Boolean), asObject(metadata).widgets];
}

let build: string | undefined;

/** The bundle's files are named after their contents, which tells builds of one version apart. */
function buildDigest(): string {
  return (build ??= digestOf(
    [version, ...fs.readdirSync(new URL('.', import.meta.url)).sort()].join()
  ));
}

export function keyOf(
  { file, flags, options, safety, comparison }: CacheJob,
  cells: readonly Cell[],
  launch: KernelLaunch,
  places: Places
): Key {
  const portable = (value: unknown): string =>
    places.portable(canonical(value));
  const relevant = Object.entries(flags).filter(
    ([name]) => !OF_NO_CONSEQUENCE.has(name) && !GRANTS.has(name)
  );
  const { executable } = launch;
  const target = fs.existsSync(executable) && fs.realpathSync(executable);
  const metadata = { ...asObject(file.content.metadata), widgets: undefined };
  // A choice of cells may go by their numbers or headings.
  const layout =
    options.choice.kind !== 'all' && cells.map(cell => cell.source);
  return {
    version: buildDigest(),
    notebook: digestOf(canonical([withoutProse(cells), metadata, layout])),
    parameters: slowDigestOf(
      'parameters',
      portable([file.injection?.source, file.secrets?.variables])
    ),
    flags: slowDigestOf(
      'flags',
      portable([Object.fromEntries(relevant), options])
    ),
    grants: digestOf(
      portable(
        safety && { ...safety, policy: safety.policy.allow, approvals: null }
      )
    ),
    outputs:
      comparison === undefined
        ? ''
        : digestOf(comparison + canonical(savedOutputsOf(file.content))),
    kernel: slowDigestOf(
      'kernel',
      portable([launch, target, process.arch, process.getuid?.()])
    )
  };
}
