// The project file's format, and its policy.
import { InputError, messageOf } from '../util/errors';
import { isEffect } from '../facts/facts';
import { asObject, asStrings, isObject, type JsonObject } from '../util/json';
import { PROJECT } from '../util/sharedRules';
import { tidyPolicy, type Policy } from './policy';
import type { Allowance } from './remedies';

export const PROJECT_FILE = PROJECT.file;
const VERSION = PROJECT.version;

/** The project file as parsed, with every key that we do not know. Never changed in place. */
export type ProjectFile = Readonly<JsonObject>;

export const EMPTY_PROJECT: ProjectFile = { functions: {}, version: VERSION };

/** `text` is null if there is no such file; `name` is for messages. */
export function parseProjectFile(
  text: string | null,
  name: string
): ProjectFile {
  if (text === null) {
    return EMPTY_PROJECT;
  }
  const refuse = (problem: string): InputError =>
    new InputError(`${name} ${problem}. It was left as it is.`);
  let file: unknown;
  try {
    file = JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch (error) {
    throw refuse(
      /^<{7} /m.test(text)
        ? 'is not valid JSON: it has merge conflict markers'
        : `is not valid JSON: ${text.trim() ? messageOf(error) : 'it is empty'}`
    );
  }
  if (!isObject(file)) {
    throw refuse('is not a JSON object');
  }
  const version = file.version ?? VERSION;
  if (typeof version !== 'number' || version > VERSION) {
    throw refuse(
      `has version ${JSON.stringify(version)}, and this nbwarden reads version ${VERSION}`
    );
  }
  for (const section of PROJECT.sections) {
    if (!isObject(file[section] ?? {})) {
      throw refuse(`has a "${section}" that is not an object`);
    }
  }
  for (const key of Object.keys(PROJECT.policyLists)) {
    const list = asObject(file.policy)[key] ?? [];
    if (!Array.isArray(list) || asStrings(list).length < list.length) {
      throw refuse(`has a "policy.${key}" that is not a list of strings`);
    }
  }
  const unknown = okEffectsOf(file).find(effect => !isEffect(effect));
  if (unknown !== undefined) {
    throw refuse(`has the unknown effect "${unknown}" in "policy.ok_effects"`);
  }
  return { ...EMPTY_PROJECT, ...file };
}

/** Two files have the same content exactly if this gives the same text. */
export function formatProjectFile(file: ProjectFile): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value)
      ? Object.fromEntries(
          Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))
        )
      : value;
  return `${JSON.stringify(file, sorted, 2)}\n`;
}

function okEffectsOf(file: ProjectFile): string[] {
  return asStrings(asObject(file.policy).ok_effects).map(effect =>
    effect.trim().toLowerCase()
  );
}

export function projectPolicy(file: ProjectFile): Policy {
  const policy = asObject(file.policy);
  return tidyPolicy({
    allow: asStrings(policy.allow),
    okWrites: asStrings(policy.ok_writes),
    okDests: asStrings(policy.ok_dests),
    okHosts: asStrings(policy.ok_hosts),
    okEffects: okEffectsOf(file).filter(isEffect)
  });
}

/** Always allows a path or a host in this project. */
export function allowInProject(
  file: ProjectFile,
  { list, value }: Allowance
): ProjectFile {
  const policy = asObject(file.policy);
  const values = [...new Set([...asStrings(policy[list]), value])];
  return { ...file, policy: { ...policy, [list]: values } };
}
