"""What random notebooks are made of: a first cell, statements, and a probe of all variables."""

from typing import NamedTuple


class Subject(NamedTuple):
    opening: str
    statements: list[str]
    probe: str


# An installed library with state of its own.
KEPT = "_by = 1\ndef tune(by):\n    global _by\n    _by = by\ndef scale(x): return x * _by"

_OPENING = """
import random, time, numpy as np, helper, kept
kept.tune(1); random.seed(1); np.random.seed(2); rng = np.random.default_rng(3)
class Box:
    def __init__(self, item): self.item = item
a, b, c = [1], [2], [3]
u, v = np.arange(6.), np.ones(6)
box, table, n = Box(a), {}, 0
def bump(by):
    global n
    n += by; b.append(n)
"""

# L and M are lists, U and V arrays, and K a number.
_STATEMENTS = [
    "{L} = {M}",
    "{L} = {M}[-3:] + [{K}]",
    "{L}.append({K})",
    "{L}.reverse()",
    "box.item = {L}",
    "box.item.append(len({L}))",
    "box = Box({L})",
    "table[{K}] = {L}",
    "{L} = table.pop({K}, {M})",
    "{U} = {V}[::-1]",
    "{U} = {V} * {K}",
    "{U}[{K}] += 1",
    "{U} += {V}",
    "{U} = np.random.rand(6)",
    "{U} = rng.normal(size=6)",
    "random.shuffle({L})",
    "{L}.append(random.randrange(99))",
    "random.seed({K})",
    "bump({K})",
    "if len({L}) % 2: n = {K}",
    "for i in {L}[:{K}]: n += i",
    "extra = {L}",
    "extra = {K}; del extra",
    "def bump(by): {L}.append(by + n)",
    "with open('data.txt') as f: n += int(f.read())",
    "with open('made.txt', 'w') as f: f.write(str(len({L})))",
    "with open('made.txt') as f: {L}.append(int(f.read()))",
    "n = helper.scale(n) % 97",
    "helper.STATE.append({K})",
    "kept.tune({K})",
    "n = kept.scale(n) % 97",
    "print({L}, n, {U})",
    "display(box.item)",
]

_PROBE = """
_all = [a, b, c, box.item, *table.values(), globals().get('extra')]
print(_all, [[x is y for x in _all] for y in _all], list(table), n, globals().get('i'))
print(u.tolist(), v.tolist(), np.shares_memory(u, v), u is v, type(box) is Box, helper.STATE)
print(kept.scale(1))
print(random.random(), np.random.rand(), rng.random(), open('made.txt').read())
"""


def _library(opening, statements, probe):
    """In its statements, L and M name two of the objects a, b and c."""
    return Subject(f"import time, numpy as np\nnp.random.seed(2)\n{opening}", statements, probe)


_SAMPLES = "X = np.random.rand(40, 3); y = X[:, 0] > 0.5\n"
_SHARING = "print([[x is z for x in (a, b, c)] for z in (a, b, c)], np.random.rand())\n"

SUBJECTS = {
    "python and numpy": Subject(_OPENING, _STATEMENTS, _PROBE),
    "pandas": _library(
        "import pandas as pd, warnings; warnings.simplefilter('ignore')\n"
        "a, b, c = (pd.DataFrame({'x': np.arange(6.) + i, 'y': 1., 'k': list('pqpqpq')})"
        " for i in range(3))\ns, v = pd.Series(np.ones(6)), np.zeros(6)",
        [
            "{L} = {M}",
            "{L} = {M}.copy()",
            "{L} = {M}.copy(deep=False)",
            "{L} = {M}[::-1]",
            "{L} = {M}.sample(frac=1)",
            "{L} = {M}.assign(y={K})",
            "{L}['x'] += {K}",
            "{L}['z'] = {M}['y'] * 2",
            "{L}.loc[{K}, 'x'] = -{K}",
            "{L}.iloc[{K}, 1] = np.nan",
            "{L}.loc[{K}, 'k'] = 'r'",
            "{L}.fillna({{'y': {K}}}, inplace=True)",
            "{L}.sort_values('x', inplace=True)",
            "{L}.index.name = 'i{K}'",
            "{L}.index = {M}.index",
            "s.index.name = 's{K}'",
            "s = s.astype(int, errors='ignore'); s += 0.5",
            "{L}.attrs['note'] = {K}",
            "s = {L}['x']",
            "s = {L}.groupby('k')['x'].transform('sum')",
            "s.iloc[{K}] = 50",
            "s += 1",
            "v = {L}['x'].to_numpy()",
            "if v.flags.writeable: v[{K}] = 7",
            "print({L}, s.sum())",
        ],
        # A write after the last cell shows what shares memory.
        _SHARING + "for at, it in enumerate((a, b, c)):\n"
        "    print(it, it.attrs, it.dtypes); it.iloc[0, 0] = 100 + at\nprint(a, b, c, s, v)",
    ),
    "polars": _library(
        "import polars as pl\n"
        "a, b, c = (pl.DataFrame({'x': [i, 2, 3, 4], 'k': list('pqpq')}) for i in range(3))\n"
        "s = a['x']",
        [
            "{L} = {M}",
            "{L} = {M}.with_columns(pl.col('x') * {K})",
            "{L} = {M}.lazy().sort('x', 'k').collect()",
            "{L} = {M}.sample(fraction=1, shuffle=True, seed={K})",
            "{L}[{K}, 'x'] = 9",
            "{L}.extend({M}.head(1))",
            "s = {L}['x']",
            "s[{K}] = 5",
            "print({L}.group_by('k').sum().sort('k'))",
        ],
        _SHARING + "print(a.rows(), b.rows(), c.rows(), s.to_list())",
    ),
    "scipy": _library(
        "from scipy import sparse, stats\n"
        "a, b, c = (sparse.csr_array(np.eye(4) + i) for i in range(3)); v = np.ones(4)\n"
        "law = stats.norm()",
        [
            "{L} = {M}",
            "{L} = {M}.T",
            "{L} = {L} @ {M} / 9",
            "{L} = {M}.tocsc()",
            "{L}.data *= {K} + 1",
            "{L}.setdiag({K} + 1)",
            "v = {L}.data[:4]",
            "v += 1",
            "law = stats.gamma({K} + 1)",
            "v = law.rvs(4)",
            "print({L} @ v)",
        ],
        _SHARING + "v[0] = -1; print(a.toarray(), b.toarray(), c.toarray(), v, law.rvs())",
    ),
    "scikit-learn": _library(
        _SAMPLES + "from sklearn import base, ensemble, linear_model, pipeline, preprocessing\n"
        "a, b, c = (linear_model.SGDClassifier(warm_start=True).fit(X, y) for _ in range(3))",
        [
            "{L} = {M}",
            "{L} = base.clone({M}).fit(X, y)",
            "{L} = ensemble.RandomForestClassifier({K} + 1).fit(X, y)",
            "{L} = pipeline.make_pipeline(preprocessing.StandardScaler(), {M}).fit(X, y)",
            "{L}.fit(X[{K}:], y[{K}:]);",
            "X[{K}] += 0.1",
            "print({L}.score(X, y))",
        ],
        _SHARING + "for it in (a, b, c): print(it, it.predict(X), vars(it).get('coef_'))",
    ),
    "matplotlib": _library(
        "import matplotlib.pyplot as plt; plt.rc('figure', figsize=(1, 1), dpi=30)\n"
        "plt.close(plt.figure())\n"
        "a, b, c = (plt.Figure().add_subplot(xticks=[], yticks=[]) for _ in range(3))",
        [
            "{L} = {M}",
            "{L} = plt.figure().add_subplot(xticks=[], yticks=[]); {L}.plot(np.random.rand(3));",
            "{L}, {M} = plt.subplots(1, 2, subplot_kw={{'xticks': [], 'yticks': []}})[1]",
            "{L} = plt.axes(xticks=[], yticks=[], title='n{K}'); {L}.bar([0], [{K}]);",
            "plt.plot(np.random.rand({K} + 2)); plt.axis('off');",
            "{L}.plot([0, {K}]);",
            "{L}.set_title('t{K}');",
            "plt.imshow(np.random.rand(2, 2)); plt.axis('off'); plt.show()",
            "display({L}.figure)",
        ],
        _SHARING + "for it in (a, b, c): print(it.get_title(), [k.get_ydata() for k in it.lines])",
    ),
    "xgboost": _library(
        _SAMPLES + "import xgboost\n"
        "a, b, c = (xgboost.XGBClassifier(n_estimators=2, n_jobs=1).fit(X, y) for _ in range(3))\n"
        "booster = xgboost.train({'nthread': 1}, xgboost.DMatrix(X, y), 1)",
        [
            "{L} = {M}",
            "{L} = xgboost.XGBClassifier(n_estimators={K} + 1, n_jobs=1).fit(X, y)",
            "{L}.fit(X[{K}:], y[{K}:]);",
            "{L}.set_params(max_depth={K} + 1);",
            "booster = {L}.get_booster()",
            "booster.update(xgboost.DMatrix(X, y), booster.num_boosted_rounds())",
            "X[{K}] += 0.1",
            "print({L}.score(X, y))",
        ],
        _SHARING + "print([it.predict_proba(X[:3]) for it in (a, b, c)], booster.get_dump())",
    ),
}
