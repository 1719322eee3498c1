// Tells whether text that is about to be stored holds a secret.
import * as path from 'node:path';
import type { Secrets } from '../notebook/secrets';

const SECRET_NAME = /TOKEN|SECRET|PASSW|CREDENTIAL|KEY$/i;
/** A shorter value would be found by chance. */
const SHORTEST_SECRET = 6;

/** `declared` are those of `--secret`. Others are known by their variable's name. */
export function holdsSecret(
  text: string,
  environment: ReadonlyMap<string, string>,
  declared: Secrets | undefined
): boolean {
  const isSecret = ([name, value]: [string, string]): boolean =>
    SECRET_NAME.test(name) &&
    value.length >= SHORTEST_SECRET &&
    !path.isAbsolute(value);
  return (
    (declared !== undefined && declared.hide(text) !== text) ||
    [...environment].filter(isSecret).some(([, value]) => text.includes(value))
  );
}
