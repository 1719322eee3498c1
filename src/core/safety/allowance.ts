import { touchesFiles } from './approvals';
import type { Finding } from '../facts/facts';
import type { Places, Policy, Replay } from './policy';

const ABSOLUTE = /^(?:[/\\~]|[a-z]:)/i;

/** The parts of a path, by its spelling alone. Links are the guard's to resolve. */
export function segments(base: string, path: string): string[] {
  const whole = anchored(base, path);
  const parts = [ABSOLUTE.test(whole) ? '/' : '.'];
  for (const part of whole.split(/[/\\]/)) {
    if (part === '..' && parts.length > 1 && parts.at(-1) !== '..') {
      parts.pop();
    } else if (part && part !== '.') {
      parts.push(part);
    }
  }
  return parts;
}

/** A path that no longer depends on the working directory. `..` stays, since it may follow a link. */
export function anchored(base: string, path: string): string {
  return ABSOLUTE.test(path) ? path : `${base}/${path}`;
}

export function liesIn(path: string[], folder: string[]): boolean {
  return (
    folder.every((part, at) => path[at] === part) &&
    path[folder.length] !== '..'
  );
}

function sameHost(target: string, allowed: string): boolean {
  const [found, wanted] = [target, allowed].map(text =>
    text.trim().toLowerCase()
  );
  // With a port on one side only, the guard has the last word.
  const bare = (host: string): string => host.replace(/:\d+$/, '');
  return found === wanted || bare(found) === wanted || found === bare(wanted);
}

function namesCallable(allowed: string, name: string): boolean {
  return (
    allowed === name ||
    name.endsWith(`.${allowed}`) ||
    allowed.endsWith(`.${name}`)
  );
}

/** Whether policy allows a finding, or may allow it and only the guard can tell. */
export function leftToPolicy(
  {
    effect,
    target,
    callee,
    through
  }: Pick<Finding, 'effect' | 'target' | 'callee' | 'through'>,
  policy: Policy,
  replay: Replay | null,
  places: Places
): boolean {
  if (
    policy.okEffects.includes(effect) ||
    policy.allow.some(allowed =>
      [callee, ...through].some(name => namesCallable(allowed, name))
    )
  ) {
    return true;
  }
  if (touchesFiles(effect)) {
    return policy.okDests.some(
      folder =>
        target === null ||
        liesIn(segments(places.folder, target), segments(places.root, folder))
    );
  }
  return (
    effect === 'network' &&
    [...policy.okHosts, ...(replay?.domains ?? [])].some(
      host => target === null || sameHost(target, host)
    )
  );
}
