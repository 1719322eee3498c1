/** Finds the rules of the libraries that apply to a call. */
import type { Finding } from '../../core/facts/facts';
import { mapAll } from '../util/collections';
import {
  MAGIC_CALLS,
  type Rule,
  RULES,
  SHELL_CALLS,
  type Slot
} from '../libraries';
import {
  argumentOf,
  type Call,
  type Expr,
  lastName,
  type Magic
} from '../syntax/ast';
import { words } from '../util/words';
import type { Evaluator } from './evaluator';
import type { Frame } from './frames';
import { magicHits, readingsOf } from './magics';
import type { Names } from './names';
import type { Site } from './outline';
import { ANY_TEXT, literal } from './pathText';
import {
  type CallValues,
  type Target,
  targetsOf,
  targetsOfLine,
  unknownTarget
} from './targets';
import { textOf } from './values';

/** A place in the source that may have an effect. */
export interface Hit extends Pick<
  Finding,
  'reason' | 'callee' | 'line' | 'shell' | 'enforceable'
> {
  /** The expressions that decide its target; null if they cannot be told. */
  readonly subjects: readonly Site[] | null;
  /** What it touches when it runs in that frame; empty if it is harmless there. */
  targets(frame: Frame): Target[];
}

const CHANGE =
  /(?:^|;)\s*(?:--.*\n\s*)*(?:insert|update|delete|replace|create|drop|alter|vacuum|copy)\b/i;
const SHELL: Rule = { effect: 'process', command: [0, 'cmd'] };

function pick(call: Call, slot: Slot | undefined): Expr | undefined {
  if (slot === 'self') {
    return call.callee.kind === 'attribute' ? call.callee.value : undefined;
  }
  return slot && argumentOf(call, slot[0], slot.slice(1) as string[]);
}

function describe(name: string, rule: Rule, line: number) {
  const callee = name.replace(/^\./, '').replaceAll('()', '');
  return {
    reason: `call:${callee}${rule.when === 'mode' ? '(write)' : ''}`,
    callee,
    line,
    shell: rule === SHELL,
    enforceable: rule.enforceable ?? true
  };
}

function isBoundHere(name: string, { scope }: Site): boolean {
  while (
    !scope.bindings.has(name) &&
    scope.parent &&
    (scope.kind !== 'function' || scope.parent.parent)
  ) {
    scope = scope.parent;
  }
  return scope.bindings.has(name);
}

/** Whether the form of the call allows the rule. */
function fits(rule: Rule, call: Call, site: Site): boolean {
  const subject = pick(call, rule.target);
  switch (rule.when) {
    case 'given':
      return subject !== undefined && subject.kind !== 'constant';
    case 'alone':
      return call.args.length === 1;
    case 'inherited':
      return subject?.kind === 'name' && !isBoundHere(subject.id, site);
    default:
      return true;
  }
}

/** Whether the mode or the SQL of the call is one that writes. */
function writes(rule: Rule, call: Call, values: CallValues): boolean {
  const matches = (slot: Slot | undefined, form: RegExp) =>
    values.at(slot)?.some(value => form.test(textOf(value))) ?? false;
  if (rule.flags) {
    const mode = pick(call, rule.mode);
    const spelled =
      mode?.kind === 'constant' ? mode.text : mode && lastName(mode);
    return words(rule.flags).includes(spelled ?? '');
  }
  return rule.when === 'mode'
    ? matches(rule.mode, /^[rbt]*[wax+]/)
    : rule.when !== 'change' || matches([0, 'query'], CHANGE);
}

export class Rules {
  constructor(
    private readonly names: Names,
    private readonly evaluator: Evaluator
  ) {}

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
      found.length > 0 ||
      isOurs ||
      callee.kind !== 'attribute' ||
      !RULES.has(`.${callee.name}`)
    ) {
      return mapAll(found, name => this.hits(name, call, site));
    }
    // An unknown object that only has a writer's method is no reason to refuse a cell.
    const isKnown = this.names
      .referents({ ...site, expr: callee })
      .every(({ kind }) => kind === 'library');
    return this.hits(`.${callee.name}`, call, site).map(hit => ({
      ...hit,
      enforceable: hit.enforceable || !isKnown
    }));
  }

  /** For a library function that is handed to other code, with arguments that we cannot see. */
  passed(site: Site, line: number): Hit[] {
    return mapAll(this.names.libraryNames(site), name =>
      (RULES.get(name) ?? [])
        .filter(({ when }) => when === undefined)
        .map(rule => ({
          ...describe(name, rule, line),
          subjects: null,
          targets: () => [unknownTarget(rule.effect)]
        }))
    );
  }

  magic(
    magic: Pick<Magic, 'name' | 'argument' | 'text' | 'line'>,
    site: Site
  ): Hit[] {
    return magicHits(magic).map(({ effect, text, ...hit }) => ({
      ...hit,
      line: magic.line,
      enforceable: true,
      subjects: [site],
      targets: frame => {
        const directory = () => this.evaluator.directory(site, frame);
        if (effect === 'write') {
          const at = (slot?: Slot) =>
            slot ? [text === null ? ANY_TEXT : literal(text)] : null;
          return targetsOf({ effect, target: 'self' }, { at, directory });
        }
        if (text === null) {
          return [unknownTarget(effect)];
        }
        const { open, exact } = readingsOf(text);
        return targetsOfLine(open, { at: () => null, directory }, exact);
      }
    }));
  }

  private hits(name: string, call: Call, site: Site): Hit[] {
    const { line } = call;
    if (MAGIC_CALLS.has(name)) {
      const [first, second, third] = call.args.map(({ value }) =>
        value.kind === 'string' ? value.value : '$'
      );
      const [magic, ...rest] = (first ?? '').replace(/^%/, '').split(' ');
      return this.magic(
        {
          name: magic,
          argument: second ?? rest.join(' '),
          text: third ?? null,
          line
        },
        site
      );
    }
    const sites = (...slots: (Slot | undefined)[]) =>
      mapAll(slots, (slot): Site | [] => {
        const expr = pick(call, slot);
        return expr ? { ...site, expr } : [];
      });
    return (SHELL_CALLS.has(name) ? [SHELL] : RULES.get(name)!)
      .filter(rule => fits(rule, call, site))
      .map(rule => ({
        ...describe(name, rule, line),
        subjects:
          rule.target || rule.command
            ? sites(rule.target, rule.command, rule.into)
            : [site],
        targets: frame => {
          const values: CallValues = {
            at: slot =>
              sites(slot).map(one => this.evaluator.values(one, frame))[0] ??
              null,
            directory: () => this.evaluator.directory(site, frame)
          };
          return writes(rule, call, values) ? targetsOf(rule, values) : [];
        }
      }));
  }
}
