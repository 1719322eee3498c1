/** The entry to review: the facts about a notebook's cells and functions. */
import type {
  CellFacts,
  FunctionFacts,
  NotebookFacts
} from '../../core/facts/facts';
import { hashText } from '../../core/util/hash';
import type { Cell } from '../../core/notebook/notebook';
import { entry, once } from '../util/collections';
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
import { outlineOf } from './outliner';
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
  sources: Sources
): NotebookFacts {
  const code = cells.filter(({ type }) => type === 'code');
  const programs = programsOf(code, sources);
  const outlines = new Map(
    [...programs].map(([key, program]) => [key, outlineOf(program)])
  );
  const names = new Names(new Set(outlines.values()));
  const evaluator = new Evaluator(names, [...outlines.values()]);
  const routines = new CallGraph(names, new Rules(names, evaluator), outlines);
  const membersOf = (name: string) => [...routines.byOwner.get(name)!.values()];

  const uses = once(
    () =>
      new Map(
        [...names.definitions.keys()].map(name => [
          name,
          [
            ...routines.lineage(name),
            ...membersOf(name).flatMap(member => [...routines.usedBy(member)])
          ]
        ])
      )
  );
  const hashOf = reachHasher<string>(
    name => uses().get(name)!,
    name => {
      const each = names.definitions
        .get(name)!
        .map(one => sourceHash(one, one.source));
      return each.length === 1 ? each[0] : hashText(each.join());
    }
  );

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
          return names.definitions
            .get(name)!
            .map(({ source }) => source)
            .join('\n\n');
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
  const inputs = once(
    () =>
      new Inputs(
        code.map(({ key, source }) => ({
          outline: outlines.get(key)!,
          source
        })),
        evaluator,
        names.mutated
      )
  );

  const known = new Map<string, CellFacts>();
  function cellFacts(key: string, program: Program): CellFacts {
    const outline = outlines.get(key)!;
    const { routine, arrivals } = analysisOf(key);
    const reaches = once(() => {
      const found = routines.usedBy(routine);
      found.forEach(name =>
        uses()
          .get(name)!
          .forEach(used => found.add(used))
      );
      return [...found].sort();
    });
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
    return unusedNames([...outlines.values()], exported, names).map(name =>
      functions.get(name)!
    );
  });
  return {
    cell(key) {
      const program = programs.get(key);
      return program
        ? entry(known, key, () => cellFacts(key, program))
        : NO_FACTS;
    },
    targetInputs(key, everyName = false) {
      const cell = indexes.get(key);
      if (cell === undefined) {
        return '';
      }
      return everyName
        ? inputs().ofCell(cell)
        : inputs().ofTargets(cell, analysisOf(key).arrivals);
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
    isCertain: certaintyOf(programs),
    readsOnlyImports: key =>
      indexes.has(key) && inputs().isSelfContained(indexes.get(key)!),
    functions,
    get unused() {
      return unused();
    }
  };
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
