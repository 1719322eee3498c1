/** Follows a sequence of executions, and says where each one's inputs come from. */
import type {
  Lineage,
  LineageTracer,
  Step,
  StepFlow
} from '../../core/facts/lineage';
import { LONGEST_CELL, type Reading } from '../syntax/reader';
import type { Sources } from '../syntax/sources';
import type { Program } from '../syntax/ast';
import { traceCell } from './interpreter/cell';
import { Origins } from './origins';
import { programIn, timeSlices, Walk } from './walk';
import { isValidIn, type Trace } from './state/memory';

interface Traced {
  readonly source: string;
  readonly finishes: boolean;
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

export function createTracer(sources: Sources): LineageTracer {
  let last = new Map<string, Traced>();

  return async (steps): Promise<Lineage> => {
    const earlier = last;
    const traced = new Map<string, Traced>();
    const walk = new Walk();
    const origins = new Origins(walk.store);
    const flows: StepFlow[] = [];
    const slices = timeSlices();
    for (const step of steps) {
      let known = earlier.get(step.key);
      const finishes = step.ending !== 'failed' && !step.mayRaise;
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
        !isValidIn(known.trace, walk.store)
      ) {
        const trace = traceCell(program, step.source, walk.store, {
          earlier: known?.trace,
          finishes
        });
        known = { source: step.source, finishes, reading, program, trace };
      }
      traced.set(step.key, known);
      const flow = origins.flowOf(known.trace);
      const names = [...flow.modules.keys(), ...(step.modules?.keys() ?? [])];
      flows.push(
        flow.modules.size
          ? { ...flow, modules: new Map(names.map(name => [name, null])) }
          : flow
      );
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
