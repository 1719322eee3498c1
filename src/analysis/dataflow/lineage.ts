/** Follows a sequence of executions, and says where each one's inputs come from. */
import type {
  Lineage,
  LineageTracer,
  Invocation,
  Flow
} from '../../core/facts/lineage';
import { NO_MODULES } from '../../core/facts/modules';
import { LONGEST_CELL, type Reading } from '../syntax/reader';
import type { Sources } from '../syntax/sources';
import type { Program } from '../syntax/ast';
import { type Project, projectOf } from '../syntax/project';
import { traceCell } from './interpreter/cell';
import { Origins } from './origins';
import { parseInSlices, programIn, timeSlices, Walk } from './walk';
import { isValidIn, type Trace } from './state/heap';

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
function isSyntaxError(
  program: Program,
  { source, ending }: Invocation
): boolean {
  return (
    !program.body &&
    !program.hasMagics &&
    ending !== 'ok' &&
    source.length <= LONGEST_CELL
  );
}

/** One module that cannot be read may use any other such. */
function withUnread(flow: Flow, project: Project): Flow {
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

  return async (invocations): Promise<Lineage> => {
    const earlier = last;
    const traced = new Map<string, Traced>();
    const walk = new Walk();
    const origins = new Origins(walk.store);
    const flows: Flow[] = [];
    const slices = timeSlices();
    let project = projectOf(undefined, sources);
    for (const invocation of invocations) {
      if ((invocation.modules ?? NO_MODULES) !== project.modules) {
        project = projectOf(invocation.modules, sources);
        await parseInSlices(project);
      }
      const hasFailed = invocation.ending === 'failed';
      let known = earlier.get(invocation.key);
      const finishes = !hasFailed && !invocation.mayRaise;
      const reading =
        known?.source === invocation.source
          ? known.reading
          : sources.peek(invocation.source);
      const parsed = programIn(reading, walk.store);
      const program = isSyntaxError(parsed, invocation) ? NOTHING_RUNS : parsed;
      if (
        known?.program !== program ||
        known.reading !== reading ||
        known.finishes !== finishes ||
        known.hasFailed !== hasFailed ||
        !isValidIn(known.trace, walk.store, project)
      ) {
        const trace = traceCell(program, invocation.source, walk.store, {
          earlier: known?.trace,
          project,
          finishes,
          hasFailed
        });
        known = {
          source: invocation.source,
          finishes,
          hasFailed,
          reading,
          program,
          trace
        };
      }
      traced.set(invocation.key, known);
      flows.push(withUnread(origins.flowOf(known.trace), project));
      walk.apply(known.trace);
      origins.add(known.trace);
      if (slices.isUp()) {
        await slices.next();
      }
    }
    last = traced;
    return {
      flows: flows,
      variables: () => origins.variables(),
      origin: name => origins.of(name)
    };
  };
}
