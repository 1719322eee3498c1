// Gives notebooks the values of their parameters.
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { ParameterFlags } from '../flags/parameters';
import { readNotebookFile, type NotebookFile } from '../notebook/file';
import { Secrets } from '../notebook/secrets';
import { givenInFlags, namesIn, type Given } from './given';
import { languageOf, Signature, unknownName } from './signature';
import { injectedSource } from './source';
import { toJson } from './values';

function secretsOf({ secrets }: Given): Secrets | undefined {
  return secrets.size ? new Secrets([...secrets.values()]) : undefined;
}

/** Throws `InputError` for a name that the notebook does not take. */
export function inject(
  file: NotebookFile,
  signature: Signature,
  given: Given
): NotebookFile {
  const { language, tagged, injected } = signature;
  namesIn(given).forEach(name => signature.check(name));
  return {
    ...file,
    injection: {
      source: injectedSource(language, given.values, given.secrets),
      after: Math.max(tagged, injected),
      replaces: injected,
      isUntagged: tagged < 0,
      values: toJson(given.values) as JsonObject
    },
    secrets: secretsOf(given)
  };
}

/** The file itself if nothing is given. */
export async function withParameters(
  file: NotebookFile,
  given: Given
): Promise<NotebookFile> {
  return namesIn(given).length
    ? inject(file, await Signature.of(file), given)
    : file;
}

export type OpenNotebook = (path: string) => Promise<NotebookFile>;

/** Null for a notebook that can take none. One that cannot be read fails when its turn comes. */
async function signatureIfAny(path: string): Promise<Signature | null> {
  try {
    return await Signature.of(readNotebookFile(path));
  } catch (error) {
    if (error instanceof InputError) {
      return null;
    }
    throw error;
  }
}

/**
 * For a run of several notebooks, each of which gets the parameters that it declares.
 * Throws `InputError` for a name that none of them takes.
 */
export async function openerFor(
  paths: readonly string[],
  given: Given
): Promise<OpenNotebook> {
  if (!namesIn(given).length) {
    return async path => readNotebookFile(path);
  }
  if (paths.length === 1) {
    const file = await withParameters(readNotebookFile(paths[0]), given);
    return async () => file;
  }
  const known = new Set<string>();
  for (const path of paths) {
    (await signatureIfAny(path))?.parameters.forEach(({ name }) =>
      known.add(name)
    );
  }
  const unknown = namesIn(given).find(name => !known.has(name));
  if (unknown !== undefined && paths.length) {
    const problem = `None of the notebooks has a parameter "${unknown}".`;
    throw unknownName(problem, unknown, [...known]);
  }
  const secrets = secretsOf(given);
  return async path => {
    const file = readNotebookFile(path);
    const signature = languageOf(file) && (await Signature.of(file));
    const own = <T>(all: ReadonlyMap<string, T>): Map<string, T> =>
      new Map(
        [...all].filter(([name]) => signature && signature.parameters.has(name))
      );
    const taken = { values: own(given.values), secrets: own(given.secrets) };
    // Any notebook can print the environment.
    return { ...(await withParameters(file, taken)), secrets };
  };
}

export async function notebookOpener(
  paths: readonly string[],
  flags: ParameterFlags
): Promise<OpenNotebook> {
  return openerFor(paths, await givenInFlags(flags));
}
