// Rights and policy in words, for a terminal.
import * as path from 'node:path';
import type { Effect } from '../../core/facts/facts';
import { PROJECT_FILE, type ProjectFile } from '../../core/safety/projectFile';
import { extentOf } from '../../core/safety/remedies';
import { distinctRights, type GrantedRight } from '../../core/safety/rights';
import { grantsOf, type PolicyList } from '../../core/safety/trust';
import { shown } from '../system/files';
import { count, inline } from './screen';

const VERBS: Record<Effect, string> = {
  write: 'write',
  delete: 'delete',
  process: 'run',
  network: 'connect to'
};
const UNKNOWN_TARGETS: Record<Effect, string> = {
  write: 'any file in the project',
  delete: 'any file in the project',
  process: 'any program',
  network: 'any host'
};
const POLICY_WORDS: Record<PolicyList, string> = {
  ok_effects: 'these effects anywhere:',
  allow: 'anything inside',
  ok_dests: 'writing and deleting under',
  ok_writes: 'writing',
  ok_hosts: 'connecting to'
};
const MOST_RIGHTS_NAMED = 5;

/** Such as `write plot.png`. */
export function describeRight(right: GrantedRight): string {
  const extent = extentOf(right);
  const what =
    extent.kind === 'unknown'
      ? UNKNOWN_TARGETS[right.effect]
      : {
          exact: extent.name,
          line: `exactly this line: ${extent.name}`,
          tree: `${extent.name === '.' ? "the notebook's folder" : extent.name} and anything in it`,
          folder: `any file in ${extent.name === '.' ? "the notebook's folder" : extent.name}`,
          glob: `any file that matches ${extent.name}`
        }[extent.kind];
  return `${VERBS[right.effect]} ${what}`;
}

/** What a project file allows, for the first lines of a run. None if it allows no effect. */
export function projectGrantLines(root: string, file: ProjectFile): string[] {
  const grants = grantsOf(file);
  const lines = Object.entries(POLICY_WORDS).flatMap(([list, words]) => {
    const values = grants.flatMap(grant =>
      grant.kind === 'policy' && grant.list === list ? grant.value : []
    );
    return values.length ? `${words} ${values.join(', ')}` : [];
  });
  for (const kind of ['cell', 'function'] as const) {
    const approved = grants.flatMap(grant =>
      grant.kind === kind ? grant : []
    );
    const rights = distinctRights(approved.flatMap(grant => grant.rights)).map(
      describeRight
    );
    const unbound = approved.flatMap(({ effects, rights }) =>
      effects.filter(effect => !rights.some(right => right.effect === effect))
    );
    // What destroys comes first, since a long list is cut.
    const all = [...new Set(unbound), ...rights].sort(
      (a, b) =>
        Number(b.startsWith('delete')) - Number(a.startsWith('delete')) ||
        a.localeCompare(b)
    );
    const more = all.length - MOST_RIGHTS_NAMED;
    const named = [
      ...all.slice(0, MOST_RIGHTS_NAMED),
      ...(more > 0 ? [`${more} more (see \`nbwarden approvals\`)`] : [])
    ];
    if (approved.length) {
      lines.push(
        `${count(approved.length, `approved ${kind}`)}${named.length ? `: ${named.join('; ')}` : ''}`
      );
    }
  }
  const name = shown(path.join(root, PROJECT_FILE));
  return lines.length
    ? [`${name} allows:`, ...lines.map(line => `  ${line}`)].map(line =>
        inline(line)
      )
    : [];
}
