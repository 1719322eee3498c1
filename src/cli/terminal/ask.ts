import { createInterface } from 'node:readline';
import type { Answer, Question } from '../../core/run/host';
import { describeFinding } from '../../core/safety/review';
import { count, inline, Screen } from './screen';

const ANSWERS = new Map<string, Answer | 'approve'>([
  ['y', 'approve'],
  ['yes', 'approve'],
  ['s', 'run'],
  ['skip', 'run']
]);

export function canAsk(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

/** Shows each new cell in full, since that is what a yes approves. Those with effects come last. */
export async function askAtTerminal(
  { unapproved }: Question,
  signal: AbortSignal
): Promise<Answer | 'approve'> {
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
    }
  }
  screen.write('Approve and run? [y]es, [s]kip them, [N]o: ');
  // With the terminal left as it is, Ctrl+C stays a signal.
  const lines = createInterface({
    input: process.stdin,
    terminal: false,
    signal
  });
  for await (const line of lines) {
    lines.close();
    return ANSWERS.get(line.trim().toLowerCase()) ?? 'cancel';
  }
  screen.write('\n');
  return 'cancel';
}
