import type { Effect } from '../facts/facts';

/**
 * Folders as the kernel sees them: absolute, or else relative to the folder
 * where the kernel started.
 */
export interface Places {
  /** The project root. */
  readonly root: string;
  /** The notebook's own folder. */
  readonly folder: string;
}

/** What is allowed without an approval. */
export interface Policy {
  /** Callables inside which anything goes, by bare or dotted name. */
  readonly allow: readonly string[];
  /** Absolute, or relative to the project root. */
  readonly okDests: readonly string[];
  readonly okHosts: readonly string[];
  readonly okEffects: readonly Effect[];
}

export interface Replay {
  /** The folder of `cachy.jsonl`: absolute, or relative to the project root. */
  readonly folder: string;
  readonly domains: readonly string[];
}

export const DEFAULT_CACHE_DOMAINS: readonly string[] = [
  'chatgpt.com',
  'api.openai.com',
  'api.anthropic.com',
  'generativelanguage.googleapis.com',
  'api.deepseek.com',
  'api.fireworks.ai',
  'openrouter.ai',
  'api.groq.com',
  'api.together.xyz',
  'api.mistral.ai',
  'api.x.ai',
  'api.moonshot.ai'
];

/** Kinds of effect. `write` and `delete` hold inside the project root and at `targets`. */
export interface Grant {
  readonly effects: readonly Effect[];
  /** Paths as the code gives them: a relative one counts from the notebook's folder, and in a `GuardOrder` from where the kernel started. */
  readonly targets: readonly string[];
}

const NO_GRANT: Grant = { effects: [], targets: [] };

/** Everything that the guard needs to judge one cell. It goes to the kernel as JSON. */
export interface GuardOrder extends Policy {
  readonly root: string;
  readonly grant: Grant;
  /** Grants that hold inside a notebook function, or the methods of a notebook class. */
  readonly functions: Readonly<Record<string, Grant>>;
  readonly replay: Replay | null;
}

/** An effect that the guard stopped. */
export interface Block {
  readonly effect: Effect;
  /** An absolute path, a host or a command. */
  readonly target: string;
  /** What was stopped, such as `blocked write to /data/x.csv`. The host adds how to allow it. */
  readonly message: string;
  /** False if no grant can lift it, as for a miss in the replay cache. */
  readonly grantable: boolean;
}

/** In one cell's message. */
export const MOST_BLOCKS_NAMED = 3;

export function mergePolicies(...policies: readonly Policy[]): Policy {
  const all = <T>(pick: (policy: Policy) => readonly T[]): T[] => [
    ...new Set(policies.flatMap(pick))
  ];
  return {
    allow: all(policy => policy.allow),
    okDests: all(policy => policy.okDests),
    okHosts: all(policy => policy.okHosts),
    okEffects: all(policy => policy.okEffects)
  };
}

export function grantsAnything(order: GuardOrder | null): boolean {
  if (!order) {
    return false;
  }
  const { allow, okDests, okHosts, okEffects, grant, functions } = order;
  return [
    allow,
    okDests,
    okHosts,
    okEffects,
    grant.effects,
    Object.keys(functions)
  ].some(list => list.length > 0);
}

export function withoutGrants(order: GuardOrder): GuardOrder {
  return { ...order, ...mergePolicies(), grant: NO_GRANT, functions: {} };
}
