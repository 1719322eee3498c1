/** From a rule and the values of a call's arguments to the paths, hosts and programs that it touches. */
import type { Effect, Finding } from '../../core/facts/facts';
import { mapAll } from '../util/collections';
import type { Rule, Slot } from '../libraries';
import { words } from '../util/words';
import {
  ANY_NAME,
  ANY_TEXT,
  basename,
  describePath,
  expandUser,
  hasExtension,
  isExact,
  isScratch,
  join,
  remoteScheme,
  resolve,
  splitExtension
} from './pathText';
import { exactLine, readLine } from './shellLine';
import {
  ANYTHING,
  isKind,
  itemOf,
  NONE,
  textOf,
  type Value,
  type Values
} from './values';

export type Target = Pick<
  Finding,
  'effect' | 'target' | 'pattern' | 'isRedirection' | 'isOptional'
>;

/** What a rule can ask about its call. */
export interface CallValues {
  /** Null if the argument is not given. */
  at(slot: Slot | undefined): Values | null;
  directory(): Values;
}

/** What a right calls a process that goes on running the notebook's code. */
const WORKER = 'python';
const STREAMS = /^\/dev\/(?:null|stdout|stderr|tty|fd\/[12])$/;

export function unknownTarget(effect: Effect): Target {
  return { effect, target: null, pattern: null };
}

function hostOf(text: string): Target {
  const scheme = remoteScheme(text);
  // A bucket's name is no host.
  const isBucket = /^(?:s3|gs|gcs|az|abfs|hf)/.test(scheme ?? '');
  const authority = scheme ? /\/\/([^/?#]*)/.exec(text)![1] : text;
  const [, host, port] =
    /(?:^|@)([\w.-]+)(?:(:\d+)|:[\uE000\uE001])?$/.exec(authority) ?? [];
  const target = host && !isBucket ? host.toLowerCase() : null;
  return {
    effect: 'network',
    target,
    pattern: target && target + (port ?? '')
  };
}

function program(path: string): Target {
  const name = path.split(/[/\\]/).pop()!;
  const target = /^[\w.+-]+$/.test(name) && !path.includes('=') ? name : null;
  return { effect: 'process', target, pattern: target };
}

/** `exact` is the line as the shell will get it, as far as that is known. */
export function targetsOfLine(
  line: string,
  call: CallValues,
  exact = line
): Target[] {
  const parts = readLine(line);
  if (!parts) {
    const target = isExact(exact) ? exactLine(exact) : null;
    return [{ effect: 'process', target, pattern: target }];
  }
  const outputs = mapAll(call.at([null, 'cwd']) ?? [''], folder =>
    parts.outputs
      .filter(path => !STREAMS.test(path))
      .flatMap(path =>
        pathsOf(
          folder === NONE ? path : resolve(textOf(folder), expandUser(path)),
          { effect: 'write' },
          call
        )
      )
  );
  return [
    ...parts.programs.map(program),
    ...outputs.map(one => ({ ...one, isRedirection: true as const }))
  ];
}

function programs(rule: Rule, call: CallValues): Target[] {
  if (!rule.workers) {
    return mapAll(call.at(rule.command) ?? ANYTHING, command =>
      isKind(command, 'collection')
        ? itemOf([command], 0).map(first => program(textOf(first)))
        : targetsOfLine(textOf(command), call)
    );
  }
  // Without `target`, an approval ends when the code that feeds the workers changes.
  return !rule.target
    ? [{ ...program(WORKER), target: null }]
    : call.at(rule.target)
      ? [program(WORKER)]
      : [];
}

/** The path with what the library adds to it, and the files that it writes beside it. */
function filesOf(path: string, rule: Rule, call: CallValues): string[] {
  const { suffix, defaultSuffix, suffixBy, sidecars, into } = rule;
  if (suffix) {
    return [path.endsWith(suffix) ? path : path + suffix];
  }
  if (defaultSuffix) {
    const isBare = splitExtension(path)[1] === '' && !call.at([null, 'format']);
    return [isBare ? path + defaultSuffix : path];
  }
  if (suffixBy) {
    const suffixes = new Map(Object.entries(suffixBy[1]));
    return (call.at(suffixBy[0]) ?? ANYTHING).map(
      key => path + (suffixes.get(textOf(key)) ?? `.${ANY_NAME}`)
    );
  }
  if (into && !hasExtension(path)) {
    const inside = (call.at(into) ?? ANYTHING).map(source =>
      join(path, basename(textOf(source)))
    );
    // Only the disk can tell whether a plain name is a folder.
    return /(?:^|\/)(?:\.{0,2}|[~\uE004\uE005])$/.test(path)
      ? inside
      : [path, ...inside];
  }
  const [ending, others] =
    Object.entries(sidecars ?? {}).find(([end]) => path.endsWith(end)) ?? [];
  const stem = path.slice(0, path.length - (ending?.length ?? 0));
  return [path, ...(others ? words(others).map(other => stem + other) : [])];
}

function isTree(path: string, { tree, into }: Rule, call: CallValues): boolean {
  if (typeof tree === 'object') {
    return call.at(tree)?.some(value => value !== NONE) ?? false;
  }
  const isFile = () =>
    hasExtension(path) ||
    call.at(into)?.every(source => hasExtension(textOf(source)));
  return tree === 'always' || (tree === 'unless-extension' && !isFile());
}

function pathsOf(value: Value, rule: Rule, call: CallValues): Target[] {
  const { effect } = rule;
  const text = textOf(value);
  // Libraries differ in what they make of `file:` and the like.
  if (/^\w\w+:/.test(text)) {
    return [unknownTarget(effect)];
  }
  const isOpen = isKind(value, 'handle');
  return mapAll(isOpen ? [text] : filesOf(text, rule, call), file =>
    mapAll(call.directory(), (folder): Target | [] => {
      const path = resolve(textOf(folder), expandUser(file));
      if (isScratch(path)) {
        return [];
      }
      const { target, pattern } = describePath(path);
      return pattern !== null &&
        !isOpen &&
        isTree(file, rule, call) &&
        !pattern.endsWith('**')
        ? {
            effect,
            target,
            pattern: pattern === '.' ? '**' : join(pattern, '**')
          }
        : { effect, target, pattern };
    })
  );
}

/** Whether the rule holds for this target, as far as that depends on the target. */
function holdsFor(text: string, { when, effect }: Rule): boolean {
  switch (when) {
    case 'url':
      return remoteScheme(text) !== null;
    case 'filename':
      return hasExtension(text) || (!isExact(text) && isExact(text[0]));
    default:
      return effect !== 'network' || !text.startsWith('file:');
  }
}

function pathsInSql(form: RegExp, call: CallValues): Values {
  return mapAll(call.at([0, 'query']) ?? [], query =>
    [...textOf(query).matchAll(form)].map(([, path]) => path)
  );
}

/** Empty if the call is harmless with these arguments. */
export function targetsOf(rule: Rule, call: CallValues): Target[] {
  const escapes = (rule.unless ?? []).map(([slot, harmless]) =>
    (call.at(slot) ?? ['']).map(one => words(harmless).includes(textOf(one)))
  );
  if (escapes.some(each => each.every(Boolean))) {
    return [];
  }
  const targets = possibleTargets(rule, call);
  const isOptional =
    targets.length > 0 &&
    (escapes.flat().includes(true) ||
      rule.unless?.some(([slot]) => call.at(slot)?.some(isUnknown)) ||
      (call.at(rule.mode)?.length ?? 0) > 1 ||
      call.at(rule.target)?.some(one => isHarmless(one, rule)) ||
      (rule.effect !== 'process' &&
        rule.effect !== 'network' &&
        call.directory().some(one => isScratch(textOf(one)))));
  return isOptional ? targets.map(one => ({ ...one, isOptional })) : targets;
}

const isUnknown = (value: Value): boolean => !isExact(textOf(value));

const isHarmless = (value: Value, rule: Rule): boolean =>
  value === NONE || isScratch(textOf(value)) || !holdsFor(textOf(value), rule);

function possibleTargets(rule: Rule, call: CallValues): Target[] {
  const { effect, when, fallback } = rule;
  if (effect === 'process') {
    return programs(rule, call);
  }
  const given = rule.sql ? pathsInSql(rule.sql, call) : call.at(rule.target);
  if (!given && when === 'given') {
    return [];
  }
  return mapAll(given ?? [fallback ?? ANY_TEXT], one => {
    if (one === NONE && !fallback && effect !== 'network') {
      return [];
    }
    const value = one === NONE ? (fallback ?? ANY_TEXT) : one;
    // An address is a pair of a host and a port.
    const places =
      effect === 'network' && isKind(value, 'collection')
        ? itemOf([value], 0)
        : [value];
    return mapAll(places, place => {
      const text = textOf(place);
      if (isScratch(text) || !holdsFor(text, rule)) {
        return [];
      }
      return effect === 'network' || remoteScheme(text)
        ? hostOf(text)
        : pathsOf(place, rule, call);
    });
  });
}
