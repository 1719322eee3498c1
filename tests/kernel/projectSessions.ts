import fc from 'fast-check';
import { expansionsOf } from '../analysis/notebooks';

/** Few of these raise, so most rounds end in a comparison. MOD, BASE and DATA stand for names. */
// prettier-ignore
const FORMS = {
  N: ['1', '2', '3', '5', '7'],
  V: ['a', 'b'],
  W: ['xs', 'ys'],
  // A number, in a function of the module.
  I: ['$N', 'len(p)', 'RATE', 'sum(p)', 'BASE.scale($N)', 'LIMIT', 'read()', 'TABLE', 'len(seen)', 'cached()', '$I + $I'],
  // A statement there.
  T: ['pass', 'pass', 'p.append($N)', 'pass', 'p.reverse()', 'seen.append($N)', 'print($I)'],
  // A number, in a cell.
  E: ['$N', '$V', 'MOD.f($W)', 'g($W)', 'MOD.RATE', 'k.m($W)', 'int(open("DATA").read())', 'MOD.read()', 'len(MOD.seen)', 'MOD.cached()', 'len($W)', '$E + $E'],
  C: ['$V = $E', 'print($E)', '$W.append($E)', 'print($W)', '$W = [$N]', 'k = MOD.K()', 'print($E)']
};
const expansions = expansionsOf(FORMS);

/** Each is edited apart from the others. */
const PARTS = {
  rate: 'RATE = $N',
  table: 'TABLE = int("$N")',
  read: 'def read():\n    return int(open("DATA").read()) + $N',
  cached: '@functools.cache\ndef cached():\n    return BASE.scale($N)',
  f: 'def f(p):\n    $T\n    return $I',
  g: 'def g(p):\n    $T\n    return $I',
  k: 'class K:\n    def __repr__(self):\n        return "K"\n    def m(self, p):\n        $T\n        return $I',
  limit: 'LIMIT = $N',
  scale: 'def scale(n):\n    return n * $N',
  data: '$N'
};
export type Parts = Record<keyof typeof PARTS, string>;

const parts = fc.record(
  Object.fromEntries(
    Object.entries(PARTS).map(([name, form]) => [name, expansions(form)])
  )
) as fc.Arbitrary<Parts>;

export function filesOf({ limit, scale, data, ...own }: Parts) {
  const head = 'import functools, BASE\nfrom BASE import LIMIT\nseen = []';
  return {
    'MOD.py': [head, ...Object.values(own), ''].join('\n'),
    'BASE.py': `${limit}\n${scale}\n`,
    DATA: data
  };
}

export const FIRST_CELL =
  'import MOD\nfrom MOD import g\na = b = 0\nxs = [1, 2]\nys = [3]\nk = MOD.K()';

const place = fc.noBias(fc.nat(999));
const action = fc.record({
  kind: fc.noBias(
    fc.constantFrom(
      ...'file file file file edit edit+run move insert delete run'.split(' ')
    )
  ),
  at: place,
  to: place,
  source: expansions('$C'),
  parts
});

export const projectSessions = fc.record({
  parts,
  sources: fc.array(expansions('$C'), { minLength: 10, maxLength: 14 }),
  rounds: fc.array(fc.array(action, { minLength: 1, maxLength: 2 }), {
    minLength: 4,
    maxLength: 4
  })
});
