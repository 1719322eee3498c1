/** Follows a sequence of executions, and says where each one's inputs come from. */
import type {
  Lineage,
  LineageTracer,
  Step,
  StepFlow
} from '../../core/facts/lineage';
import { NO_MODULES } from '../../core/facts/modules';
import { LONGEST_CELL, type Reading } from '../syntax/reader';
import type { Sources } from '../syntax/sources';
import type { Program } from '../syntax/ast';
import { type Project, projectOf } from '../syntax/project';
import { traceCell } from './interpreter/cell';
import { Origins } from './origins';
import { parseInSlices, programIn, timeSlices, Walk } from './walk';
import { isValidIn, type Trace } from './state/memory';

interface Traced {
  readonly source: string;
  readonly finishes: boolean;
  readonly hasFailed: boolean;
  readonly reading: Reading;
  readonly program: Program;
  readonly trace: Trace;
}

const NOTHING_RUNS: Program = { body: [], hasMagics: false, escapes: [] };

/** Python runs no part of a cell with a syntax error. */
function isSyntaxError(program: Program, { source, ending }: Step): boolean {
  return (
    !program.body &&
    !program.hasMagics &&
    ending !== 'ok' &&
    source.length <= LONGEST_CELL
  );
}

/** One module that cannot be read may use any other such. */
function withUnread(flow: StepFlow, project: Project): StepFlow {
  if (
    flow.modules.size === 0 ||
    ![...flow.modules.keys()].some(name => project.find(name) === null)
  ) {
    return flow;
  }
  const modules = new Map(flow.modules);
  project.codes().forEach((code, name) => code || modules.set(name, null));
  return { ...flow, modules };
}

export function createTracer(sources: Sources): LineageTracer {
  let last = new Map<string, Traced>();

  return async (steps): Promise<Lineage> => {
    const earlier = last;
    const traced = new Map<string, Traced>();
    const walk = new Walk();
    const origins = new Origins(walk.store);
    const flows: StepFlow[] = [];
    const slices = timeSlices();
    let project = projectOf(undefined, sources);
    for (const step of steps) {
      if ((step.modules ?? NO_MODULES) !== project.modules) {
        project = projectOf(step.modules, sources);
        await parseInSlices(project);
      }
      const hasFailed = step.ending === 'failed';
      let known = earlier.get(step.key);
      const finishes = !hasFailed && !step.mayRaise;
      const reading =
        known?.source === step.source
          ? known.reading
          : sources.peek(step.source);
      const parsed = programIn(reading, walk.store);
      const program = isSyntaxError(parsed, step) ? NOTHING_RUNS : parsed;
      if (
        known?.program !== program ||
        known.reading !== reading ||
        known.finishes !== finishes ||
        known.hasFailed !== hasFailed ||
        !isValidIn(known.trace, walk.store, project)
      ) {
        const trace = traceCell(program, step.source, walk.store, {
          earlier: known?.trace,
          project,
          finishes,
          hasFailed
        });
        known = {
          source: step.source,
          finishes,
          hasFailed,
          reading,
          program,
          trace
        };
      }
      traced.set(step.key, known);
      flows.push(withUnread(origins.flowOf(known.trace), project));
      walk.apply(known.trace);
      origins.add(known.trace);
      if (slices.isUp()) {
        await slices.next();
      }
    }
    last = traced;
    return {
      steps: flows,
      variables: () => origins.variables(),
      origin: name => origins.of(name)
    };
  };
}
