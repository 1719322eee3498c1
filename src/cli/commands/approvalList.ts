// What waits for approval and what is approved, for a terminal.
import type { ApprovalListing } from '../headless/notebookReview';
import { shellQuote } from '../terminal/advice';
import { describeRight } from '../terminal/grants';
import { count, inline, type Screen } from '../terminal/screen';

type Listed = ApprovalListing['cells'][number];

interface Row {
  readonly name: string;
  readonly state: 'approved' | 'unapproved';
  readonly code: string;
  readonly detail: string;
}

interface Section {
  readonly rows: readonly Row[];
  /** The cells that have no row, since they have no effect of their own. */
  readonly others: readonly Listed[];
}

const MOST_NAMED = 5;

const nameOf = ({ index }: Listed): string => `@${index + 1}`;

function some(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return `${names.slice(0, MOST_NAMED).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

function waitingIn({ cells }: ApprovalListing): Section {
  const plain = cells.filter(cell => !cell.approved && !cell.needs.length);
  return {
    rows: cells
      .filter(({ needs }) => needs.length)
      .map(cell => ({
        name: nameOf(cell),
        state: 'unapproved',
        code: cell.code,
        detail: `needs ${cell.needs.map(describeRight).join('; ')}`
      })),
    others: plain
  };
}

function approvedIn({ cells, functions }: ApprovalListing): Section {
  const plain = cells.filter(
    ({ approved, rights, needs }) => approved && !rights.length && !needs.length
  );
  return {
    rows: [
      ...cells.map(cell => ({ ...cell, name: nameOf(cell) })),
      ...functions.map(one => ({
        ...one,
        code: `defined in @${one.index + 1}`
      }))
    ]
      .filter(({ rights }) => rights.length)
      .map(({ name, code, rights }) => ({
        name,
        state: 'approved',
        code,
        detail: `may ${rights.map(describeRight).join('; ')}`
      })),
    others: plain
  };
}

function printSections(
  screen: Screen,
  title: string,
  sections: readonly (readonly [path: string, Section])[],
  describeOthers: (cells: string) => string
): void {
  for (const [path, { rows }] of sections.filter(
    ([, each]) => each.rows.length
  )) {
    const width = rows.reduce(
      (most, row) => Math.max(most, row.name.length),
      0
    );
    screen.line();
    screen.line(screen.paint('bold', inline(`${title} in ${path}`)));
    for (const { name, state, code, detail } of rows) {
      const painted = screen.paint(
        state === 'approved' ? 'green' : 'yellow',
        state
      );
      screen.line(`  ${name.padEnd(width)}  ${painted}  ${inline(code)}`);
      screen.line(`  ${' '.repeat(width + 2)}${inline(detail)}`);
    }
  }
  const others = sections.flatMap(([, each]) => each.others);
  if (others.length) {
    const which = sections.length === 1 ? ` (${some(others.map(nameOf))})` : '';
    screen.line();
    screen.line(describeOthers(count(others.length, 'cell') + which));
  }
}

/** `given` is how the command named these notebooks. */
export function printApprovals(
  screen: Screen,
  listings: readonly ApprovalListing[],
  given: readonly string[]
): void {
  const each = (pick: (listing: ApprovalListing) => Section) =>
    listings.map(listing => [listing.path, pick(listing)] as const);
  printSections(
    screen,
    'Waiting',
    each(waitingIn),
    cells =>
      `Only \`exec\` needs an approval of ${cells} with nothing to allow.`
  );
  const cells = listings.flatMap(listing => listing.cells);
  const needs = cells.flatMap(cell => cell.needs);
  const isUnknown = ({ target }: Listed['needs'][number]): boolean =>
    target === null;
  const advice = [
    ...(cells.some(cell => !cell.approved) || !needs.every(isUnknown)
      ? [
          `To approve what review finds, run: ${['nbwarden approvals', ...given.map(shellQuote), '--approve-all'].join(' ')}`
        ]
      : []),
    ...(needs.some(isUnknown)
      ? [
          '--approve-all leaves out what has no known target. Name one, as in --approve @4:write=out.csv, or allow any with --approve @4.'
        ]
      : [])
  ];
  screen.line();
  (advice.length ? advice : ['Nothing waits for approval.']).forEach(line =>
    screen.line(inline(line))
  );
  printSections(
    screen,
    'Approved',
    each(approvedIn),
    cells => `Approved without rights: ${cells}.`
  );
}
