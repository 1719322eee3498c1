// What may be allowed, and what the guard is told and reports.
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
  /** Files, folders or globs open to `write`: absolute, or relative to the project root. */
  readonly okWrites: readonly string[];
  /** Folders open to `write` and `delete`, placed likewise. */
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

/** One effect at the targets that a person saw. */
export interface Right {
  readonly effect: Effect;
  /**
   * Null for any target at all. For `network` a host or `host:port`, and for
   * `process` a program's base name, or `!` and a whole shell line.
   *
   * For `write` and `delete` a pattern of exact entries: `*` and `?` stay in
   * one segment, `**` crosses segments, a last `**` includes the folder itself,
   * and `[*]`, `[?]` and `[[]` are those characters. A relative one counts from
   * the notebook's folder, and in a `GuardOrder` from where the kernel started.
   */
  readonly target: string | null;
}

/** Everything that the guard needs to judge one cell. It goes to the kernel as JSON. */
export interface GuardOrder extends Policy {
  readonly root: string;
  readonly grant: readonly Right[];
  /** Grants that hold inside a notebook function, or the methods of a notebook class. */
  readonly functions: Readonly<Record<string, readonly Right[]>>;
  readonly replay: Replay | null;
  /** The databases that some cell may change. Any cell may connect to one, which makes its file. */
  readonly databases?: readonly Right[];
  /** The same for all cells of a run. Each may delete the files that the run has made. */
  readonly run?: string;
  /** Whether nbwarden started this kernel, which then stays guarded until it exits. */
  readonly lasting?: boolean;
}

/** An effect that the guard stopped. */
export interface Block {
  readonly effect: Effect;
  /** An absolute path, a host or a command. */
  readonly target: string;
  /** For `process`: the program's base name, as a right names it. */
  readonly program?: string;
  /** For `delete`: the target is no folder. */
  readonly isFile?: true;
  /** The `Finding.pattern` of what review found in a refused cell, or the folder of a `write-into`. */
  readonly pattern?: string | null;
  /** What was stopped, such as `this cell tried to write x.csv`. The host adds how to allow it. */
  readonly message: string;
  /** What the guard saw, with the target as a person would name it. Absent where only `message` says. */
  readonly reason?: {
    readonly kind:
      | 'write'
      | 'write-into'
      | 'delete'
      | 'run'
      | 'spawn'
      | 'connect'
      | 'live-call';
    readonly name: string;
  };
  /** False if no grant can lift it, as for a miss in the replay cache. */
  readonly grantable: boolean;
}

export function mergePolicies(...policies: readonly Policy[]): Policy {
  const all = <T>(pick: (policy: Policy) => readonly T[]): T[] => [
    ...new Set(policies.flatMap(pick))
  ];
  return {
    allow: all(policy => policy.allow),
    okWrites: all(policy => policy.okWrites),
    okDests: all(policy => policy.okDests),
    okHosts: all(policy => policy.okHosts),
    okEffects: all(policy => policy.okEffects)
  };
}

/** A policy as people type it, without stray spaces and empty entries. */
export function tidyPolicy(policy: Policy): Policy {
  const tidy = (list: readonly string[]): string[] =>
    list.map(entry => entry.trim()).filter(Boolean);
  return {
    allow: tidy(policy.allow),
    okWrites: tidy(policy.okWrites),
    okDests: tidy(policy.okDests),
    okHosts: tidy(policy.okHosts),
    okEffects: policy.okEffects
  };
}

export function grantsAnything(order: GuardOrder | null): boolean {
  if (!order) {
    return false;
  }
  const { grant, functions } = order;
  return [
    grant,
    Object.keys(functions),
    ...Object.values(mergePolicies(order))
  ].some(list => list.length > 0);
}

export function withoutGrants(order: GuardOrder): GuardOrder {
  return {
    ...order,
    ...mergePolicies(),
    grant: [],
    functions: {},
    databases: [],
    run: undefined
  };
}
