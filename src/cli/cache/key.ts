// What is known of a run before it starts, as digests.
import * as fs from 'node:fs';
import { version } from '../../../package.json';
import type { RunOptions } from '../../core/run/host';
import type { Safety } from '../../core/safety/safety';
import { asObject, type JsonObject } from '../../core/util/json';
import type { KernelLaunch } from '../kernels/kernels';
import type { NotebookFile } from '../notebook/file';
import { digestOf, slowDigestOf } from './digests';
import type { Places } from './places';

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
  'serve',
  'shard',
  'verbose'
]);

/** A notebook, and how it is to be run. */
export interface CacheJob {
  readonly file: NotebookFile;
  readonly root: string;
  readonly flags: object;
  readonly options: RunOptions;
  readonly safety: Safety | null;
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

/** The same for equal data, in whatever order its fields were set. */
function canonical(value: unknown): string {
  return JSON.stringify(value ?? null, (_, each) => {
    if (each instanceof Map || each instanceof Set) {
      return [...each];
    }
    return each?.constructor === Object
      ? Object.fromEntries(
          Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))
        )
      : each;
  });
}

function withoutResults(content: JsonObject): unknown {
  const cells = (content.cells as unknown[]).map(asObject).map(cell => ({
    ...cell,
    outputs: undefined,
    execution_count: undefined,
    metadata: { ...asObject(cell.metadata), execution: undefined }
  }));
  const metadata = { ...asObject(content.metadata), widgets: undefined };
  return { ...content, cells, metadata };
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
  launch: KernelLaunch,
  places: Places
): Key {
  const portable = (value: unknown): string =>
    places.portable(canonical(value));
  const relevant = Object.entries(flags).filter(
    ([name]) => !OF_NO_CONSEQUENCE.has(name)
  );
  const { executable } = launch;
  const target = fs.existsSync(executable) && fs.realpathSync(executable);
  return {
    version: buildDigest(),
    notebook: digestOf(canonical(withoutResults(file.content))),
    parameters: slowDigestOf(
      'parameters',
      portable([file.injection?.source, file.secrets?.variables])
    ),
    flags: slowDigestOf(
      'flags',
      portable([Object.fromEntries(relevant), options])
    ),
    grants: digestOf(portable(safety)),
    outputs:
      comparison === undefined
        ? ''
        : digestOf(comparison + digestOf(file.bytes)),
    kernel: slowDigestOf(
      'kernel',
      portable([launch, target, process.arch, process.getuid?.()])
    )
  };
}
