import fc from 'fast-check';

/**
 * A grammar of small notebooks. `$X` stands for any of the forms under `X`, and
 * the first few forms are those that end a recursion. Every loop is bounded.
 */
// prettier-ignore
const FORMS: Record<string, string[]> = {
  V: ['a', 'b', 'c', 'd'],
  F: ['f', 'g'],
  N: ['0', '1', '2'],
  // An expression.
  E: [
    '$V', '$V', '$N', '[]', '[[$N]]',
    '$V', '$V', '[$E]', '[$E, $E]', '($E, $E)', '{0: $E}', '$V[0]', '$V[-1]', '$V[:]', '$V + $V',
    '$V * 2', '$V.copy()', '$V.pop()', '$V.get(0, $E)', '$V.setdefault(1, $E)', '$V.values()',
    '$V.items()', 'dict($V)', 'list($V)', 'len($V)', 'max($V, key=$F)', 'sum($V, [])',
    '$F($E)', '$F($E)', '$F(*$V)', '$F(p=$E)', '$F', '$V($E)', '$V.append', '$E if $V else $E', '$V or $E',
    'iter($V)', 'next($V)', 'enumerate($V)', 'map($F, list($V))', '[$E for $V in list($V)]',
    '($E for i, $V in zip(range(3), $V))', '(lambda p: $E)', 'K($E)', '$V.x', '$V.m($E)', '$V.p',
    'K.x', 'copy.copy($V)', 'copy.deepcopy($V)', 'functools.partial($F, $E)', 'defaultdict(list)', '($N in $V)'
  ],
  // A statement.
  S: [
    '$V = $E', '$V.append($E)', 'print($V)', '$V = $V', '$V = [$N]',
    '$V = $E', '$V = $E', '$V = $E', '$V, $V = $E, $E', '$V, *$V = $V', '$V[0] = $E', '$V[0].append($E)',
    '$V += [$E]', '$V.extend(list($V))', '$V.reverse()', '$V.x = $E', '$V.x.append($N)', 'K.x = $E',
    'del $V', 'del $V[0]', '$E', 'print($E)', 'print($V := $E)', '1 / $N',
    'if $V:$B', 'if $V:$B\nelse:$B', 'for i, $V in zip(range(2), $V):$B',
    'try:$B\nexcept Exception:$B', 'try:\n    raise Exception($E)\nexcept Exception as e:\n    $V = e.args[0]',
    'with contextlib.suppress(Exception):$B', 'match $V:\n    case [$V, *_]:\n        print($V)'
  ],
  // The head of a function's body.
  H: ['pass', '$V = p', 'global $V', 'p.append($E)', 'global $V\n    $V = p'],
  // A definition.
  D: [
    'def $F(p):\n    $H$B\n    return $E',
    'def $F(p):\n    return $E',
    'def $F(p):\n    $H\n    return p',
    'def $F(p, $V=[]):$B\n    return $E',
    'def $F(p):\n    $H\n    yield $E$B\n    yield p',
    'def $F(p):\n    def inner(q):\n        nonlocal p\n        p, q = q, p\n        return q\n    return inner',
    'class K:\n    x = $E\n    def __init__(self, $V):\n        self.x = $E\n' +
      '    def m(self, $V):\n        self.x.append($E)\n        return $E\n' +
      '    @property\n    def p(self):\n        return $E\n' +
      '    def __repr__(self):\n        return repr((self.x, $V))'
  ],
  // A cell.
  C: ['$S', '$S', '$S', '$S\n$S', '$D', '$V = $E', '$V = $E', 'print($V)', 'print($V)'],
  // A cell whose variables get few values, or none at all.
  L: [
    '$X = $N', 'print($X)', 'n = $N', 'n = $N', 'for $X in range($R): pass',
    'for $X in range($R): $X = $N', 'for $X in range($R): pass\nprint($X)', 'if $R: $X = $N', 'if $R: $X = $N\nprint($X)',
    'for _ in range($R):\n    if $R: continue\n    $X = $N', 'for _ in range($R):\n    for $X in range($R): pass',
    'try: $X = 2 // $R\nexcept ZeroDivisionError: pass', 'try: $X = 2 // $R\nexcept ZeroDivisionError: $X = 0',
    'with contextlib.suppress(Exception): $X = 2 // $R', 'try: print($X)\nexcept NameError: print()'
  ],
  X: ['x', 'y'],
  R: ['n', '$N']
};
const ENDING_FORMS = 5;
const DEEPEST = 4;

const PRELUDE = [
  'import contextlib, copy, functools\nfrom collections import defaultdict',
  'a = [[0], [1], [2]]',
  'b = [a[0], 1]',
  'c = {0: []}',
  'd = iter([[3], [4], [5]])',
  'def f(p): return p',
  'def g(p): return [p]',
  'class K:\n    x = []\n    def __init__(self, x): self.x = x\n    def __repr__(self): return repr(self.x)'
];

/** Expands a form, taking each decision from a list of numbers, so that shrinking them simplifies it. */
function expand(
  grammar: typeof FORMS,
  form: string,
  choices: number[],
  depth = 0
): string {
  return form.replace(/\$([A-Z])/g, (_, symbol: string) => {
    if (symbol === 'B') {
      const body = expand(grammar, '$S', choices, depth + 1);
      return `\n${body}`.replaceAll('\n', '\n    ');
    }
    const all = grammar[symbol];
    const forms = depth < DEEPEST ? all : all.slice(0, ENDING_FORMS);
    const chosen = forms[(choices.shift() ?? 0) % forms.length];
    return expand(grammar, chosen, choices, symbol === 'E' ? depth + 2 : depth);
  });
}

export const expansionsOf = (grammar: typeof FORMS) => (form: string) =>
  fc
    .array(fc.noBias(fc.nat(9999)), { minLength: 12, maxLength: 24 })
    .map(choices => expand(grammar, form, [...choices]));

const expansions = expansionsOf(FORMS);

export const cell = expansions('$C');
export const branchingCell = expansions('$L');

export const branchingNotebooks = fc
  .array(branchingCell, { minLength: 5, maxLength: 10 })
  .map(cells => [
    'import contextlib',
    'n = 1',
    ...cells,
    'print(x)',
    'print(y)'
  ]);

export const notebooks = fc
  .array(cell, { minLength: 1, maxLength: 50, size: 'max' })
  .map(cells => [
    ...PRELUDE,
    ...cells,
    'print(a)',
    'print(b)',
    'print(c)',
    'print(d)',
    'print(K.x)',
    ...FORMS.V.map(name => `print(next(${name}))`)
  ]);
