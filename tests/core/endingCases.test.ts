// python/tests/test_endings.py puts the same cases to the kernel's side.
import { expect, test } from 'vitest';
import { afterStep, NO_STEPS } from '../../src/core/run/account';
import { endingsOf, resultOf } from '../../src/core/run/verdicts';
import { endOf } from '../../src/kernel/follow';
import table from './endingCases.json';

const rows = table.cases.flatMap(each =>
  ['plain', 'supporting', 'keepGoing'].map(run => ({
    cell: 'plain',
    ...each,
    run
  }))
);

test.for(rows)('$name, in a run that is $run', row => {
  const circumstances: any = {
    limit: { seconds: 60 },
    memoryLimit: {},
    mayRaise: row.cell === 'mayRaise',
    savedErrors: row.cell === 'savedExit' ? ['SystemExit'] : []
  };
  const { forgiven, goesOnAfter } = endingsOf(
    circumstances,
    row.run === 'keepGoing',
    row.run === 'supporting'
  );
  expect(forgiven).toEqual(table.terms[row.cell].forgiven);
  expect(goesOnAfter).toEqual(table.terms[row.cell].goesOnAfter[row.run]);

  const basis = { circumstances, goesOnAfter };
  const end = endOf({ ...table.receipt, ...row.receipt } as any);
  const result = resultOf(basis, end.outcome, end.stopCause, () => ({
    index: 0
  }))!;
  const account = afterStep(
    NO_STEPS,
    { position: 1, basis, ...end } as any,
    result
  );
  const goesOn = row.goesOnIn.includes(row.run as never);
  expect(result.report.status).toBe(row.status);
  expect(result.unfinishedAs !== undefined).toBe(row.holds);
  expect(account.end === null).toBe(goesOn);
  expect(account.resumesAt).toBe(
    goesOn ? 2 : row.status === 'ok' ? Infinity : 1
  );
});
