import type { Effect } from '../../core/facts/facts';
import { mapAll } from '../collections';
import {
  argumentOf,
  type Call,
  type Expr,
  type Magic,
  partsOf
} from '../syntax/ast';
import { roleOf } from '../syntax/magics';
import type { Names } from './names';
import type { Site } from './outline';
import { type Location, NOWHERE, Places, remoteScheme } from './places';
import { MAGIC_CALLS, type Rule, RULES, SHELL_CALLS, type Slot } from './table';

/** An effect where it happens. */
export interface Hit {
  readonly effect: Effect;
  readonly reason: string;
  readonly target: string | null;
  readonly callee: string;
  readonly line: number;
  readonly shell: boolean;
}

type Text = Location & { kind: 'text' };

const CHANGE =
  /(?:^|;)\s*(?:--.*\n\s*)*(?:insert|update|delete|replace|create|drop|alter|vacuum|copy)\b/i;

function hostOf({ start, whole, own }: Text): string | null {
  const scheme = remoteScheme(start);
  if (!own || !scheme) {
    return own && whole && /^[\w.-]+$/.test(start) ? start.toLowerCase() : null;
  }
  // A bucket's name is no host, and an unfinished URL may go on to another.
  const isBucket = /^(?:s3|gs|gcs|az|abfs|hf)/.test(scheme);
  const authority = /^[^/]*\/\/([^/?#]*)([/?#]?)/.exec(start)!;
  const host = /(?:^|@)([\w.-]+)(?::\d+)?$/.exec(authority[1])?.[1];
  return host && !isBucket && (whole || authority[2])
    ? host.toLowerCase()
    : null;
}

function pathOf(
  { start, whole, own }: Text,
  extension?: string | null
): string | null {
  // Some libraries expand `~` and `file:`, and others do not.
  if (!whole || !own || /^$|^~|^\w\w+:/.test(start)) {
    return null;
  }
  if (extension === null) {
    return /[^/]\.\w+$/.test(start) ? start : null;
  }
  return extension && !start.endsWith(extension) ? start + extension : start;
}

/** Such as `f'{name}.png'` or `os.path.join(folder, 'a.png')`. */
function endsInExtension(expr: Expr): boolean {
  const last = partsOf(expr).at(-1);
  return expr.kind === 'string'
    ? /\.[a-z]\w*$/i.test(expr.value)
    : last !== undefined && endsInExtension(last);
}

export function magicHits(
  magic: Pick<Magic, 'name' | 'argument' | 'text' | 'line'>
): Hit[] {
  const { name, argument, line } = magic;
  const callee = name === '!' ? '!' : (magic.text === null ? '%' : '%%') + name;
  const hit = {
    reason: `magic:${callee}`,
    target: null,
    callee,
    line,
    shell: false
  };
  switch (roleOf(name)) {
    case 'shell': {
      const reason =
        name === '!' ? `shell:!${/^\S*/.exec(argument)![0]}` : hit.reason;
      return [{ ...hit, reason, effect: 'process', shell: true }];
    }
    case 'sql':
      return [{ ...hit, effect: 'network' }];
    case 'file': {
      const file =
        /^(?:(?:-a|--append)\s+)?(?:([^\s"'{$~\\-][^\s"'{$\\]*)|(["'])([^"'{$~\\]+)\2)(?:\s+(?:-a|--append))?$/.exec(
          argument
        );
      return [
        { ...hit, effect: 'write', target: file?.[1] ?? file?.[3] ?? null }
      ];
    }
    default:
      return [];
  }
}

/** Applies the table to calls. */
export class Rules {
  private readonly places: Places;

  constructor(private readonly names: Names) {
    this.places = new Places(names);
  }

  /** `isOurs` says that it is surely a method of one of the notebook's classes. */
  called(call: Call, site: Site, isOurs: boolean): Hit[] {
    const { callee } = call;
    const found = this.names
      .libraryNames({ ...site, expr: callee })
      .filter(
        name =>
          RULES.has(name) || SHELL_CALLS.has(name) || MAGIC_CALLS.has(name)
      );
    if (
      found.length === 0 &&
      !isOurs &&
      callee.kind === 'attribute' &&
      RULES.has(`.${callee.name}`)
    ) {
      found.push(`.${callee.name}`);
    }
    return mapAll(found, name => this.hits(name, call, site));
  }

  /** For a library function that is handed to other code, with arguments that we cannot see. */
  passed(site: Site, line: number): Hit[] {
    return mapAll(this.names.libraryNames(site), name =>
      (RULES.get(name) ?? [])
        .filter(({ when }) => when === undefined)
        .map(({ effect }) => ({
          ...describe(name, line),
          effect,
          target: null
        }))
    );
  }

  private hits(name: string, call: Call, site: Site): Hit[] {
    const { line } = call;
    if (SHELL_CALLS.has(name)) {
      return [
        {
          ...describe(name, line),
          effect: 'process',
          target: null,
          shell: true
        }
      ];
    }
    if (MAGIC_CALLS.has(name)) {
      const [first, second, third] = call.args.map(({ value }) =>
        value.kind === 'string' ? value.value : '$'
      );
      const [magic, ...rest] = (first ?? '').replace(/^%/, '').split(' ');
      return magicHits({
        name: magic,
        argument: second ?? rest.join(' '),
        text: third ?? null,
        line
      });
    }
    return (RULES.get(name) ?? []).flatMap(rule => {
      const outcome = this.apply(rule, call, site);
      const hit = describe(name, line);
      const reason = rule.when === 'mode' ? `${hit.reason}(write)` : hit.reason;
      return outcome ? { ...hit, ...outcome, reason } : [];
    });
  }

  private apply(
    rule: Rule,
    call: Call,
    site: Site
  ): Pick<Hit, 'effect' | 'target'> | null {
    const pick = (slot: Slot | undefined): Expr | undefined => {
      if (slot === 'self') {
        return call.callee.kind === 'attribute' ? call.callee.value : undefined;
      }
      return slot && argumentOf(call, slot[0], slot.slice(1) as string[]);
    };
    const locate = (expr: Expr | undefined) =>
      expr ? this.places.locate({ ...site, expr }) : NOWHERE;
    const textOf = (expr: Expr | undefined): Text => {
      const found = locate(expr);
      return found.kind === 'text' ? found : NOWHERE;
    };
    const subject = pick(rule.target);
    const isAddress =
      rule.effect === 'network' && subject?.kind === 'collection';
    const location = locate(isAddress ? subject.items[0] : subject);
    if (location.kind === 'scratch') {
      return null;
    }
    const remote = remoteScheme(location.start) !== null;
    const applies = (): boolean => {
      switch (rule.when) {
        case undefined:
          return (
            rule.effect !== 'network' || !location.start.startsWith('file:')
          );
        case 'given':
          return subject !== undefined && subject.kind !== 'constant';
        case 'url':
          return remote;
        case 'filename':
          return (
            /[^/]\.\w+$/.test(location.start) ||
            (subject !== undefined && endsInExtension(subject)) ||
            (location.start !== '' && !location.whole)
          );
        case 'mode': {
          const mode = pick(rule.mode);
          const options = mode?.kind === 'choice' ? mode.options : [mode];
          return options.some(option =>
            /^[wax]|^[rbt]*[wax+]/.test(textOf(option).start)
          );
        }
        case 'alone':
          return call.args.length === 1;
        case 'change':
          return CHANGE.test(textOf(pick([0, 'query'])).start);
        case 'inherited':
          return (
            subject?.kind === 'name' && !this.isBoundHere(subject.id, site)
          );
      }
    };
    if (!applies()) {
      return null;
    }
    return remote || rule.effect === 'network'
      ? { effect: 'network', target: hostOf(location) }
      : { effect: rule.effect, target: pathOf(location, rule.extension) };
  }

  private isBoundHere(name: string, site: Site): boolean {
    let { scope } = site;
    while (
      !scope.bindings.has(name) &&
      scope.parent &&
      (scope.kind !== 'function' || scope.parent.parent)
    ) {
      scope = scope.parent;
    }
    return scope.bindings.has(name);
  }
}

function describe(name: string, line: number): Omit<Hit, 'effect' | 'target'> {
  const callee = name.replace(/^\./, '').replaceAll('()', '');
  return { reason: `call:${callee}`, callee, line, shell: false };
}
