/** Finds what would show that a loop of the cell has run at least once. */
import type { Loop } from '../../../core/facts/lineage';
import { type Block, boundNames, type LoopStatement } from '../../syntax/ast';
import { isVariable } from './heap';
import type { Pass } from './pass';
import { STATES } from './settings';

/** State that nearly all code feels, and that says nothing of whether a loop runs. */
const SETTINGS: readonly unknown[] = [STATES.libraries, STATES.plots];

/** Null unless the loop is a statement of the cell itself, and variables alone decide whether it starts. */
function openingOf(pass: Pass, loop: LoopStatement): Loop['opening'] {
  const { reads, inputs, varies, needsAll } = pass.trace;
  const at = pass.body.indexOf(loop);
  const names = [...reads.keys()].filter(
    (key): key is string =>
      typeof key === 'string' &&
      !SETTINGS.includes(key) &&
      !key.startsWith(' import ')
  );
  if (at < 0 || varies || needsAll || inputs.size || !names.every(isVariable)) {
    return null;
  }
  const { body } = pass;
  let code: string | undefined;
  return {
    inputs: names,
    code: () => (code ??= JSON.stringify([body.slice(0, at), loop.source]))
  };
}

function hasJump(block: Block): boolean {
  return block.some(statement => {
    switch (statement.kind) {
      case 'jump':
        return !statement.values.length;
      case 'branch':
        return statement.branches.some(({ body }) => hasJump(body));
      case 'with':
        return hasJump(statement.body);
      case 'try':
        return [statement, ...statement.handlers].some(({ body }) =>
          hasJump(body)
        );
      default:
        return false;
    }
  });
}

/** `follow` goes through the loop, and returns what it assigns if it runs at all. */
export function followLoop<Variable>(
  pass: Pass,
  loop: LoopStatement,
  follow: () => Variable[]
): Variable[] {
  const { loops, assumed } = pass.trace;
  const opening = loops.has(loop) ? null : openingOf(pass, loop);
  pass.openLoops.push(loop);
  const assigned = follow();
  pass.openLoops.pop();
  if (!loops.has(loop)) {
    const inBody = (hasJump(loop.body) ? [] : assigned).flatMap(name =>
      typeof name === 'string' && !assumed.has(name) ? name : []
    );
    const targets = loop.target ? boundNames(loop.target) : [];
    loops.set(loop, { binds: [...targets, ...inBody], opening });
  }
  return assigned;
}

/** Whether the code being followed is in a loop over this variable. */
export function isLoopTarget({ openLoops }: Pass, name: string): boolean {
  return openLoops.some(
    ({ target }) => target && boundNames(target).includes(name)
  );
}

/** Notes an assignment to a global: only the loops around all of its assignments have it as a witness. */
export function noteAssignment({ trace, openLoops }: Pass, name: string): void {
  const open: readonly object[] = openLoops;
  const around = trace.loopsAround.get(name) ?? open;
  trace.loopsAround.set(
    name,
    around.filter(loop => open.includes(loop))
  );
}
