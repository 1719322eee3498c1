/** Tells which option a piece of code sets, apart from the value that it gives it. */
import {
  ACCUMULATES,
  ADDS_HANDLER,
  CHANGES_FOLDER,
  CHECKS_HANDLERS,
  NAMES_A_GROUP,
  SEEDS,
  SETS_OPTION,
  TAKES_OPTION_NAMES
} from '../../libraries/conventions';
import {
  type Call,
  type Expr,
  lastName,
  type Magic,
  partsOf
} from '../../syntax/ast';
import type { Resource } from './heap';
import type { Context, Pass } from './pass';

const ABSOLUTE = /^["']?(?:[/\\~${]|[A-Za-z]:)/;
const MOST_DEFINITIONS = 8;

/** Writes code down so that it can be compared, and collects the variables that it leaves open. */
class Spelling {
  readonly open = new Set<string>();
  private followed = 0;

  constructor(private readonly pass: Pass) {}

  of(expr: Expr): string {
    if (expr.kind === 'name') {
      const value = this.definitionOf(expr.id);
      if (value) {
        return this.of(value);
      }
      const [imported] = this.pass.assigned.get(expr.id)?.value ?? [];
      if (!/library|module|namespace/.test(imported?.kind ?? '')) {
        this.open.add(expr.id);
      }
    }
    const own = JSON.stringify(expr, (key, value) =>
      key === 'line' ? undefined : value
    );
    return [own, ...partsOf(expr).map(part => this.of(part))].join();
  }

  /** Null unless it is a dictionary whose keys the cell spells out. */
  keysOf(expr: Expr): string[] | null {
    if (expr.kind === 'name') {
      const value = this.definitionOf(expr.id);
      return value && this.keysOf(value);
    }
    return expr.kind === 'collection' &&
      expr.type === 'dict' &&
      expr.items.every(({ kind }) => kind !== 'starred')
      ? expr.items.filter((_, at) => at % 2 === 0).map(key => this.of(key))
      : null;
  }

  private definitionOf(name: string): Expr | null {
    const value = this.pass.definitions.get(name);
    return value && this.followed++ < MOST_DEFINITIONS ? value : null;
  }
}

function optionsOfCall(call: Call, path: string, spell: Spelling): string[] {
  const name = lastName(call.callee);
  const isForced = call.args.some(({ keyword }) => keyword === 'force');
  if (ACCUMULATES.test(path) && !isForced) {
    return [
      call.args.map(({ keyword, value }) => keyword + spell.of(value)).join()
    ];
  }
  const plain = call.args.filter(({ keyword }) => keyword === null);
  if (path.startsWith('warnings.')) {
    // The action is the value, and the rest says which warnings it is for.
    const filter = call.args.filter(
      arg => arg !== plain[0] && arg.keyword !== 'action'
    );
    return [filter.map(({ value }) => spell.of(value)).join()];
  }
  const takesNames = TAKES_OPTION_NAMES.test(name);
  const hasGroup = NAMES_A_GROUP.test(name) && plain.length > 0;
  const group = hasGroup ? spell.of(plain[0].value) : '';
  const options = call.args.flatMap(({ keyword, value }, at): string[] => {
    if (value.kind === 'starred') {
      return spell.keysOf(value.value) ?? [spell.of(value)];
    }
    const keys = spell.keysOf(value);
    if (keys || (hasGroup && at === 0)) {
      return keys ?? [];
    }
    if (keyword !== null) {
      return [keyword === 'rc' ? spell.of(value) : keyword];
    }
    if (!takesNames) {
      return [`argument ${at}`];
    }
    return at % 2 === 0 && value.kind !== 'constant' ? [spell.of(value)] : [];
  });
  return ['', ...options].map(option => group + option);
}

function textIn({ value }: Call['args'][number]): string {
  return value.kind === 'string' ? value.value : '';
}

function optionOfMagic({ name, argument }: Magic): string {
  return /^(?:env|set_env|config|alias)$/.test(name)
    ? argument.split(/[\s=]/)[0]
    : /_ext$|^(?:aimport|unalias)$/.test(name)
      ? argument
      : '';
}

/** For an assignment or a deletion: the attributes and keys that lead to the option. */
function optionOfTarget(target: Expr, spell: Spelling): string {
  return target.kind === 'attribute'
    ? `${optionOfTarget(target.value, spell)}.${target.name}`
    : target.kind === 'subscript'
      ? `${optionOfTarget(target.value, spell)}[${spell.of(target.index)}]`
      : '';
}

function optionsAt(site: Expr, path: string, spell: Spelling): string[] {
  return site.kind === 'call'
    ? optionsOfCall(site, path, spell)
    : site.kind === 'magic'
      ? [optionOfMagic(site)]
      : [optionOfTarget(site, spell)];
}

/** A move to a relative folder leads somewhere else each time. */
function movesOn(site: Expr, path: string): boolean {
  const folder =
    site.kind === 'magic'
      ? site.argument.replace(/^-q\s+/, '')
      : site.kind === 'call' && site.args.length > 0
        ? textIn(site.args[0])
        : '';
  return CHANGES_FOLDER.test(path) && folder !== '' && !ABSOLUTE.test(folder);
}

/** All loggers are one value to analysis, so the code that leads to one tells them apart. */
function ownerOf(site: Expr, path: string, spell: Spelling): string {
  return path.startsWith('logging.getLogger.') &&
    site.kind === 'call' &&
    site.callee.kind === 'attribute'
    ? spell.of(site.callee.value)
    : '';
}

function isRepeatable(
  { trace, guards, openLoops }: Pass,
  site: Expr,
  path: string,
  condition: string
): boolean {
  if (ADDS_HANDLER.test(path)) {
    const earlier = [...trace.settings.values()].map(({ option }) => option);
    return [condition, ...earlier].some(code => CHECKS_HANDLERS.test(code));
  }
  return guards.length > openLoops.length || !movesOn(site, path);
}

/** Notes that the code at this place sets options in `state`. `path` is the library's name for what it calls or assigns to. */
export function noteOptions(
  { pass, site }: Context,
  state: Resource,
  path: string,
  feltWith: 'libraries' | 'plots' = 'libraries'
): void {
  const [spell, guards] = [new Spelling(pass), new Spelling(pass)];
  const code = site as Expr;
  const condition = pass.guards
    .map(({ branches, index }) => [
      index,
      branches
        .slice(0, index + 1)
        .flatMap(({ tests }) => tests.map(test => guards.of(test)))
    ])
    .join();
  const owner = ownerOf(code, path, spell);
  const options = optionsAt(code, path, spell).map(
    own => `${path} ${owner}${own}`
  );
  const isUsedBefore = pass.optionUses.set(options.join(), feltWith);
  for (const option of options) {
    const setting = {
      option,
      namedBy: [...spell.open],
      condition,
      decidedBy: [...guards.open],
      isRepeatable: isRepeatable(pass, code, path, condition),
      isUsedBefore,
      isLast: pass.lastSite === site
    };
    pass.trace.settings.set(
      `${pass.trace.reads.get(state)} ${setting.option} ${condition} ${setting.isLast} ${setting.isUsedBefore}`,
      {
        ...setting,
        state
      }
    );
  }
}

/** Of a module that analysis does not know, only the name of a function tells that it sets an option. */
export function noteModuleCall(
  ctx: Context,
  modules: readonly Resource[]
): void {
  const site = ctx.site as Expr;
  const name = site.kind === 'call' ? lastName(site.callee) : '';
  if (SETS_OPTION.test(name) && !SEEDS.test(name)) {
    modules.forEach(module => noteOptions(ctx, module, `.${name}`));
  }
}
