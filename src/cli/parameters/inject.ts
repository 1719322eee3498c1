// Gives notebooks the values of their parameters.
import { InputError } from '../../core/util/errors';
import type { JsonObject } from '../../core/util/json';
import type { ParameterFlags } from '../flags/parameters';
import { readNotebookFile, type NotebookFile } from '../notebook/file';
import { Secrets } from '../notebook/secrets';
import { givenInFlags, namesIn, type Given } from './given';
import { languageOf, Signature, unknownName } from './signature';
import { injectedSource } from './source';
import { valueFor, type TypedValue } from './typedValue';
import { toJson } from './values';

/** A notebook with its parameters, and the values that those got. */
export interface WithValues {
  readonly file: NotebookFile;
  readonly given: Given;
}

function secretsOf({ secrets }: Given<unknown>): Secrets | undefined {
  return secrets.size ? new Secrets([...secrets.values()]) : undefined;
}

function only<V>(given: Given<V>, has: (name: string) => boolean): Given<V> {
  const own = <T>(all: ReadonlyMap<string, T>): Map<string, T> =>
    new Map([...all].filter(([name]) => has(name)));
  return { values: own(given.values), secrets: own(given.secrets) };
}

/** Each `parameters` cell is followed by the values of the names that it assigns. */
function sourcesOf(
  { language, tagged, injected }: Signature,
  given: Given
): Map<number, string> {
  const shares: [number, Given][] = tagged.size
    ? [...tagged].map(([index, declared]) => [
        index,
        only(given, name => declared.some(each => each.name === name))
      ])
    : [[injected[0] ?? -1, given]];
  return new Map(
    shares
      .filter(([, share]) => namesIn(share).length)
      .map(([index, { values, secrets }]) => [
        index,
        injectedSource(language, values, secrets)
      ])
  );
}

/** Throws `InputError` for a name that the notebook does not take. */
export function inject(
  file: NotebookFile,
  signature: Signature,
  typed: Given<TypedValue>
): WithValues {
  namesIn(typed).forEach(name => signature.check(name));
  const values = new Map(
    [...typed.values].map(([name, value]) => [
      name,
      valueFor(value, signature.shapeOf(name))
    ])
  );
  const given = { ...typed, values };
  const injection = {
    source: injectedSource(signature.language, values, given.secrets),
    sources: sourcesOf(signature, given),
    replaces: signature.injected,
    isUntagged: !signature.tagged.size,
    values: toJson(values) as JsonObject
  };
  return { file: { ...file, injection, secrets: secretsOf(given) }, given };
}

export async function applyParameters(
  file: NotebookFile,
  typed: Given<TypedValue>
): Promise<WithValues> {
  return namesIn(typed).length
    ? inject(file, await Signature.of(file), typed)
    : { file, given: { values: new Map(), secrets: new Map() } };
}

/** The file itself if nothing is given. */
export async function withParameters(
  file: NotebookFile,
  typed: Given<TypedValue>
): Promise<NotebookFile> {
  return (await applyParameters(file, typed)).file;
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
  given: Given<TypedValue>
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
    const taken = only(given, name => signature?.parameters.has(name) ?? false);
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
