/** Tells whether a cell uses an option before it sets it, so that a second run of it starts from other settings. */
import { MAKES_TEXT, SETTER, SHAPES_OUTPUT } from '../../libraries/conventions';
import { type Expr, lastName, partsOf, type Statement } from '../../syntax/ast';

function makesText(expr: Expr): boolean {
  return (
    expr.kind === 'format' ||
    (expr.kind === 'call' && MAKES_TEXT.test(lastName(expr.callee))) ||
    partsOf(expr).some(makesText)
  );
}

/** An import, or a call such as `handler.setLevel(10)`, only prepares something. */
function prepares(statement: Statement): boolean {
  return (
    statement.kind === 'import' ||
    (statement.kind === 'expression' &&
      statement.value.kind === 'call' &&
      SETTER.test(lastName(statement.value.callee)))
  );
}

export class OptionUses {
  /** The settings that earlier statements have felt, each with whether one of them made text or output. */
  private readonly used = new Map<string, boolean>();
  private readonly feltNow = new Set<string>();
  private statement: Statement | undefined;
  private setsOption = false;

  /** Call it before each of the cell's own statements. */
  begin(next: Statement): void {
    const { statement, used } = this;
    if (statement && !prepares(statement) && !this.setsOption) {
      for (const state of this.feltNow) {
        const shows = statement.kind !== 'assign' || makesText(statement.value);
        used.set(state, shows || used.get(state) === true);
      }
    }
    this.feltNow.clear();
    this.setsOption = false;
    this.statement = next;
  }

  feel(state: string): void {
    this.feltNow.add(state);
  }

  /** Notes that the present statement sets an option which is felt with this state. Returns whether it was used. */
  set(option: string, state: string): boolean {
    this.setsOption = true;
    const shows = this.used.get(state);
    return SHAPES_OUTPUT.test(option)
      ? shows === true
      : shows !== undefined || this.statement?.kind === 'update';
  }
}
