import type { RunOptions } from '../run/host';
import { asObject, type JsonObject } from '../util/json';
import { skipsExec } from '../notebook/marks';
import type { Notebook } from '../notebook/notebook';
import { emptyReport, type NotebookReport } from '../run/report';

/** How `verify` runs a notebook unless it is told otherwise. Its admission is `guarded`. */
export const VERIFY_OPTIONS: RunOptions = {
  choice: { kind: 'all' },
  defaultTimeout: 120,
  keepGoing: false,
  skipTags: [],
  fingerprints: 'ignore',
  hold: true,
  localImports: false,
  outputs: false
};

/** The report of a notebook that `verify` does not run at all; null if it runs. */
export function skippedByVerify(notebook: Notebook): NotebookReport | null {
  return skipsExec(notebook.cells())
    ? emptyReport(notebook.path, 'skipped', 'its front matter says skip_exec')
    : null;
}

export interface KernelWish {
  /** The kernelspec that the notebook names. */
  readonly name: string | null;
  /** In lower case; null if the notebook does not say and its kernel's name gives no hint. */
  readonly language: string | null;
}

export function kernelWish(metadata: JsonObject): KernelWish {
  const text = (value: unknown): string | null =>
    (typeof value === 'string' && value.trim().toLowerCase()) || null;
  const spec = asObject(metadata.kernelspec);
  const name = text(spec.name);
  const stated =
    text(spec.language) ?? text(asObject(metadata.language_info).name);
  const isPython = stated
    ? /^i?python\d*$/.test(stated)
    : (name ?? 'py').includes('py');
  return { name, language: isPython ? 'python' : stated };
}

/** Among kernelspecs (name to language): the one that is named, else the only one for the language. */
export function matchKernelspec(
  wish: KernelWish,
  languages: ReadonlyMap<string, string>
): string | null {
  const names = [...languages.keys()];
  const speakers = names.filter(
    name => languages.get(name)!.toLowerCase() === wish.language
  );
  return (
    names.find(name => name.toLowerCase() === wish.name) ??
    (speakers.length === 1 ? speakers[0] : null)
  );
}
