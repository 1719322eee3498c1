// Safe mode's questions at a terminal: before a run, and while a cell waits.
import { createInterface } from 'node:readline';
import type { Cell } from '../../core/notebook/notebook';
import type { Answer, Question } from '../../core/run/host';
import type { Block } from '../../core/safety/policy';
import { extentOf, type Offers, type Reach } from '../../core/safety/remedies';
import { describeFinding } from '../../core/safety/review';
import { mayOutlastEdits, rightOfFinding } from '../../core/safety/rights';
import { describeRight } from './grants';
import { count, inline, Screen } from './screen';

/** `always` also allows the files that the cells write, so that an edit needs no new right. */
export type TerminalAnswer = Answer | 'approve' | 'always';

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Takes a word or its first letter. Anything else, and the end of input, is undefined. */
async function readAnswer<T>(
  screen: Screen,
  answers: Record<string, T>,
  signal: AbortSignal
): Promise<T | undefined> {
  // With the terminal left as it is, Ctrl+C stays a signal.
  const lines = createInterface({
    input: process.stdin,
    terminal: false,
    signal
  });
  for await (const line of lines) {
    lines.close();
    const typed = line.trim().toLowerCase();
    return Object.entries(answers).find(([word]) =>
      [word, word[0]].includes(typed)
    )?.[1];
  }
  screen.write('\n');
  return undefined;
}

/** Shows each new cell in full, since that is what a yes approves. Those with effects come last. */
export async function askAtTerminal(
  { unapproved }: Question,
  signal: AbortSignal
): Promise<TerminalAnswer> {
  const screen = new Screen(process.stderr);
  const flagged = unapproved.filter(({ missing }) => missing.length);
  for (const { cell } of unapproved) {
    screen.line(screen.paint('dim', `── cell ${Number(cell.key) + 1}`));
    for (const line of cell.source.trimEnd().split(/\r\n?|\n/)) {
      screen.line(`   ${inline(line)}`);
    }
  }
  screen.line();
  screen.line(
    `${count(unapproved.length, 'cell')} to approve, ${flagged.length ? `${flagged.length} with effects:` : 'with no effects found.'}`
  );
  for (const { cell, missing } of flagged) {
    for (const finding of missing) {
      const where = screen.paint('yellow', `cell ${Number(cell.key) + 1}`);
      screen.line(`  ${where}: ${inline(describeFinding(finding))}`);
      const right = rightOfFinding(finding);
      if (finding.target === null) {
        screen.line(
          `    Its target cannot be known ahead. It may ${inline(describeRight(right))}, until a cell that feeds it changes.`
        );
      }
    }
  }
  const writes = flagged.some(({ missing }) =>
    missing.map(rightOfFinding).some(mayOutlastEdits)
  );
  screen.write(
    `Approve and run? [y]es, ${writes ? '[a]lways allow writing those files, ' : ''}[s]kip them, [N]o: `
  );
  const answers = {
    yes: 'approve',
    skip: 'run',
    ...(writes && ({ always: 'always' } as const))
  } as const;
  return (
    (await readAnswer<TerminalAnswer>(screen, answers, signal)) ?? 'cancel'
  );
}

/** Null is no, and the default. */
export async function askEffectAtTerminal(
  cell: Cell,
  block: Block,
  { exact, wider }: Offers,
  signal: AbortSignal
): Promise<Reach | null> {
  const screen = new Screen(process.stderr);
  const word =
    wider && (extentOf(wider).kind === 'folder' ? 'folder' : 'similar');
  const where = screen.paint('yellow', `Cell ${Number(cell.key) + 1}`);
  screen.line(`${where} is waiting to ${inline(describeRight(exact))}`);
  screen.line(screen.paint('dim', `  ${inline(block.target)}`));
  const more = word
    ? `[${word[0]}]${word.slice(1)} (this cell may ${inline(describeRight(wider))}), `
    : '';
  screen.write(`Allow it? [a]lways for this cell, ${more}[o]nce, [N]o: `);
  const answers: Record<string, Reach> = {
    always: 'exact',
    once: 'once',
    ...(word && { [word]: 'wider' })
  };
  return (await readAnswer(screen, answers, signal)) ?? null;
}
