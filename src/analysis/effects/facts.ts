/** The entry to review: the facts about a notebook's cells and functions. */
import type {
  CellFacts,
  FunctionFacts,
  NotebookFacts
} from '../../core/facts/facts';
import { withoutCacheLine } from '../../core/notebook/cacheLine';
import { hashText } from '../../core/util/hash';
import type { Cell } from '../../core/notebook/notebook';
import { entry, once } from '../util/collections';
import type { Project } from '../syntax/project';
import type { Sources } from '../syntax/sources';
import { type Expr, partsOf, type Program } from '../syntax/ast';
import { wordSet } from '../util/words';
import { CallGraph } from './callGraph';
import { certaintyOf } from './certainty';
import { Evaluator } from './evaluator';
import { onlyFrees } from './freeing';
import { reachHasher } from './hashes';
import { Inputs, sourceHash } from './inputs';
import { Names } from './names';
import { type Outline } from './outline';
import { moduleOutlineOf, outlineOf } from './outliner';
import { Rules } from './rules';
import { type Arrival, arrivalsOf, findingsOf, type Routine } from './trails';

const NO_FACTS: CellFacts = {
  findings: [],
  hasMagics: false,
  reaches: [],
  onlyFunctions: null,
  onlyFrees: false
};
const EXPORT = /^[ \t]*#[ \t]*\|[ \t]*export/im;
const MAGIC_METHODS = ['.run_line_magic', '.run_cell_magic', '.magic'];

/** Names and attributes through which code can reach a function without naming it. */
const REFLECTION = wordSet(
  `globals locals vars eval exec __main__ user_ns user_global_ns f_globals __globals__
   doctest pytest ipytest run_cell`
);

export function notebookFacts(
  cells: readonly Cell[],
  sources: Sources,
  project?: Project
): NotebookFacts {
  const code = cells.filter(({ type }) => type === 'code');
  const programs = programsOf(code, sources);
  const outlines = new Map(
    [...programs].map(([key, program]) => [key, outlineOf(program)])
  );
  const { modules, paths, texts } = outlinesOf(project);
  const all = [...outlines.values(), ...modules.values()];
  const names = new Names(new Set(all));
  const evaluator = new Evaluator(names, all, paths);
  const routines = new CallGraph(
    names,
    new Rules(names, evaluator),
    outlines,
    modules
  );
  const membersOf = (name: string) => [...routines.byOwner.get(name)!.values()];

  const used = new Map<string, string[]>();
  const uses = (name: string) =>
    entry(used, name, () => [
      ...routines.lineage(name),
      ...membersOf(name).flatMap(member => [...routines.usedBy(member)])
    ]);
  const reachedFrom = (start: Iterable<string>): string[] => {
    const found = new Set(start);
    found.forEach(name => uses(name).forEach(one => found.add(one)));
    return [...found].sort();
  };
  const sourceOf = (name: string) =>
    names.definitions
      .get(name)!
      .map(({ source }) => source)
      .join('\n\n');
  const hashOf = reachHasher<string>(uses, name => {
    const each = names.definitions
      .get(name)!
      .map(one => sourceHash(one, one.source));
    return each.length === 1 ? each[0] : hashText(each.join());
  });

  const functions = new Map<string, FunctionFacts>();
  for (const [cellKey, outline] of outlines) {
    for (const { name, kind, line } of outline.definitions) {
      const findings = once(() =>
        findingsOf(
          routines
            .lineage(name)
            .flatMap(membersOf)
            .flatMap(({ trails }) =>
              trails.map(trail => ({ trail, targets: trail.cause.targets }))
            )
        )
      );
      functions.set(name, {
        name,
        kind: kind === 'class' ? 'class' : 'function',
        place: { cellKey, line },
        get source() {
          return sourceOf(name);
        },
        get hash() {
          return hashOf(name);
        },
        get findings() {
          return findings();
        }
      });
    }
  }

  const indexes = new Map([...outlines.keys()].map((key, at) => [key, at]));
  const analyses = new Map<string, { routine: Routine; arrivals: Arrival[] }>();
  const analysisOf = (key: string) =>
    entry(analyses, key, () => {
      const routine = routines.ofCell(key, outlines.get(key)!);
      return {
        routine,
        arrivals: arrivalsOf(routine, evaluator.cellFrame(indexes.get(key)!))
      };
    });
  const moduleHashes = new Map<number | string, string>();
  const moduleHash = (of: number | string) =>
    entry(moduleHashes, of, () => {
      const reached =
        modules.size === 0
          ? []
          : typeof of === 'string'
            ? reachedFrom([of])
            : reachedFrom(routines.usedBy(analysisOf(code[of].key).routine));
      const hashes = reached.filter(name => !functions.has(name)).map(hashOf);
      return hashes.length > 0 ? hashText(hashes.join()) : '';
    });
  const inputsOver = (textOf: (source: string) => string): Inputs =>
    new Inputs(
      code.map(({ key, source }) => ({
        outline: outlines.get(key)!,
        source: textOf(source)
      })),
      evaluator,
      names.mutated,
      moduleHash
    );
  const inputs = once(() => inputsOver(withoutCacheLine));
  const verbatimInputs = once(() =>
    code.every(({ source }) => withoutCacheLine(source) === source)
      ? inputs()
      : inputsOver(source => source)
  );

  const known = new Map<string, CellFacts>();
  function cellFacts(key: string, program: Program): CellFacts {
    const outline = outlines.get(key)!;
    const { routine, arrivals } = analysisOf(key);
    const reaches = once(() => reachedFrom(routines.usedBy(routine)));
    return {
      findings: findingsOf(arrivals),
      hasMagics:
        program.hasMagics ||
        MAGIC_METHODS.some(name => outline.mentions.has(name)),
      get reaches() {
        return reaches();
      },
      get onlyFunctions() {
        return onlyFunctions(program, names);
      },
      onlyFrees: onlyFrees(program)
    };
  }

  const unused = once(() => {
    const exported = code
      .filter(({ source }) => EXPORT.test(source))
      .map(({ key }) => outlines.get(key)!);
    return unusedNames([...outlines.values()], exported, names).flatMap(
      name => functions.get(name) ?? []
    );
  });
  return {
    cell(key) {
      const program = programs.get(key);
      return program
        ? entry(known, key, () => cellFacts(key, program))
        : NO_FACTS;
    },
    targetInputs(key, everyName = false, verbatim = false) {
      const cell = indexes.get(key);
      if (cell === undefined) {
        return '';
      }
      const feeders = verbatim ? verbatimInputs() : inputs();
      return everyName
        ? feeders.ofCell(cell)
        : feeders.ofTargets(cell, analysisOf(key).arrivals);
    },
    ownFindings(key) {
      const cell = indexes.get(key);
      return cell === undefined
        ? []
        : findingsOf(
            analysisOf(key).arrivals.filter(arrival =>
              inputs().isSelfContained(cell, arrival)
            )
          );
    },
    isCertain: certaintyOf(programs, names.definitions, sources),
    readsOnlyImports: key =>
      indexes.has(key) && inputs().isSelfContained(indexes.get(key)!),
    functions,
    ...(project?.modules.size && {
      modules: {
        found: project.modules,
        definition: name =>
          names.definitions.has(name) && !functions.has(name)
            ? {
                hash: hashOf(name),
                source: name.endsWith('>') ? '' : sourceOf(name)
              }
            : undefined,
        sources: texts,
        without: once(() => notebookFacts(cells, sources))
      }
    }),
    get unused() {
      return unused();
    }
  };
}

/** The modules that can be read. A finding's place names one by its path, as it does a cell by its key. */
function outlinesOf(project: Project | undefined) {
  const modules = new Map<string, Outline>();
  const paths = new Map<string, string>();
  const texts = new Map<string, string>();
  project?.codes().forEach((code, name) => {
    const { path, source } = project.modules.get(name) ?? {
      path: `${name}/`,
      source: ''
    };
    if (code) {
      // One file may be imported under two names.
      const key = modules.has(path) ? `${path} (${name})` : path;
      modules.set(key, moduleOutlineOf(code, name, project.packageOf(name)));
      paths.set(name, path);
      texts.set(key, source);
    }
  });
  return { modules, paths, texts };
}

/** A bare `ls` is a magic unless a cell above has bound that name. */
function programsOf(
  cells: readonly Cell[],
  sources: Sources
): Map<string, Program> {
  const programs = new Map<string, Program>();
  const bound = new Set<string>();
  for (const { key, source } of cells) {
    const { program, automagic } = sources.get(source);
    const chosen =
      automagic && !bound.has(automagic.name) ? automagic.program : program;
    programs.set(key, chosen);
    outlineOf(chosen).scope.bindings.forEach((_, name) => bound.add(name));
  }
  return programs;
}

function onlyFunctions({ body }: Program, names: Names): string[] | null {
  const found = new Set<string>();
  const isFunction = (name: string) =>
    names.globals
      .get(name)
      ?.every(({ meaning }) => meaning.kind === 'definition') ?? false;
  const isPlain = (expr: Expr): boolean => {
    if (expr.kind === 'call') {
      if (expr.callee.kind !== 'name' || !isFunction(expr.callee.id)) {
        return false;
      }
      found.add(expr.callee.id);
    }
    return (
      !['magic', 'lambda', 'binding'].includes(expr.kind) &&
      partsOf(expr).every(isPlain)
    );
  };
  const qualifies = body?.every(statement => {
    switch (statement.kind) {
      case 'function':
      case 'class':
        return found.add(statement.name);
      case 'assign':
      case 'expression': {
        const targets = statement.kind === 'assign' ? statement.targets : [];
        const { value } = statement;
        return (
          targets.every(({ kind }) => kind === 'name') &&
          value.kind === 'call' &&
          isPlain(value)
        );
      }
      default:
        return false;
    }
  });
  return qualifies ? [...found].sort() : null;
}

function unusedNames(
  outlines: readonly Outline[],
  exported: readonly Outline[],
  names: Names
): string[] {
  const used = new Set(
    exported.flatMap(({ definitions }) => definitions.map(({ name }) => name))
  );
  for (const { mentions, definitions } of outlines) {
    mentions.forEach(word => used.add(word));
    for (const { name, mentions } of definitions) {
      // Calling itself, or naming itself in a message, is no use.
      mentions.forEach(
        word => word !== name && word !== `'${name}` && used.add(word)
      );
    }
  }
  const cannotKnow =
    outlines.some(({ opaque }) => opaque) ||
    (used.has("'__main__") && used.has('.modules')) ||
    [...REFLECTION].some(
      word => used.has(word) || (word !== 'eval' && used.has(`.${word}`))
    );
  return cannotKnow
    ? []
    : [...names.definitions]
        .filter(([name]) => !used.has(name) && !used.has(`'${name}`))
        .filter(([, all]) =>
          all.every(one => one.kind === 'function' && !one.decorated)
        )
        .map(([name]) => name);
}
