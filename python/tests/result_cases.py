"""Cells whose restore must leave the kernel as a run does: cells above, the cell, and a probe."""

NP = "import numpy as np\n"
PD = NP + "import pandas as pd\n"
TABLE = PD + "df = pd.DataFrame({'a': np.arange(6.), 'b': list('xyzxyz'), 'c': range(6)})\n"
SAMPLES = NP + "X = np.random.default_rng(0).normal(size=(60, 3)); y = X[:, 0] > 0\n"

PYTHON = {
    "outputs": (
        "import sys",
        "print('a'); display({'k': 1}); print('b', file=sys.stderr); x = 6\nx * 7",
        "print(x, _)",
    ),
    "alias": (
        "a = [1]; b = a; box = {'in': a}",
        "a.append(2); c = [a, a]",
        "print(b, box, c[0] is c[1] is b)",
    ),
    "inner object": (
        "inner = {'n': 0}; outer = [inner]",
        "outer[0]['n'] += 1; outer[0] = dict(outer[0])",
        "print(inner, outer, outer[0] is inner)",
    ),
    "same value again": ("n = 5; i = 2", "n = 5\nfor i in range(n - 2): pass", "print(n, i)"),
    "branch": ("flag = False; z = 'old'", "if flag: z = 'new'", "print(z)"),
    "deleted": ("a = [1]; keep = a", "b = a + [2]\ndel a", "print('a' in dir(), b, keep)"),
    "instance": (
        "class P:\n    made = 0\n    def __init__(s): s.v = []; P.made += 1\np = P(); q = p",
        "p.v.append(1); p.w = P()",
        "print(q.v, type(q.w) is P, P.made)",
    ),
    "slots": (
        "class S:\n    __slots__ = ('a', 'b')\ns = S(); s.a = 1; t = s",
        "del s.a; s.b = S(); s.b.a = 3",
        "print(hasattr(t, 'a'), t.b.a)",
    ),
    "state that its class would drop": (
        "class D:\n    def __getstate__(s): return {}",
        "d = D(); d.kept = 4",
        "print(d.kept)",
    ),
    "global changed by a function": (
        "count = 0; log = []\ndef tick():\n    global count\n    count += 1; log.append(count)",
        "tick(); tick()",
        "print(count, log)",
    ),
    "closure": (
        "def make():\n    n = 0\n    def f():\n        nonlocal n\n        n += 1\n"
        "        return n\n    return f\nf = make()",
        "f(); g = make(); g(); g()",
        "print(f(), g())",
    ),
    "definitions": (
        "import dataclasses; k = 2",
        "def f(x, y=[1]): return x * k\n@dataclasses.dataclass\nclass C:\n    v: int = 1\n"
        "    @property\n    def w(s): return f(s.v)\nclass E(C):\n"
        "    def __repr__(s): return 'E' + super().__repr__()\nc = E(3); h = lambda: c",
        "k = 5; print(f(1), h(), c.w, dataclasses.asdict(c), isinstance(c, C))",
    ),
    "collections": (
        "from collections import *\nd = defaultdict(list); o = OrderedDict(a=1, b=2)\n"
        "q = deque([1], 2); s = {'x', 'y'}; n = Counter(); all_ = d, o, q, s, n",
        "d['k'].append(1); o.move_to_end('a'); q.extend([2, 3]); s.add('z'); n.update('aab')",
        "print(all_[:3], sorted(all_[3]), all_[4])",
    ),
    "type with no name": ("pass", "t = type(len)", "print(t is type(abs))"),
    "named tuple": (
        "from collections import namedtuple\nfrom enum import Enum\nE = Enum('E', 'a b')",
        "N = namedtuple('N', 'x y'); n = N(E.a, [1])",
        "print(n, n.x is E.a, n._replace(y=2), type(n) is N)",
    ),
    "cycle": ("pass", "a = []; b = {'a': a}; a.append(b)", "print(a[0] is b, b['a'] is a)"),
    "closed file": (
        "open('in.txt', 'w').write('text')",
        "with open('in.txt') as f: text = f.read()",
        "print(text, f.closed, f.name)",
    ),
    "seeded above": (
        "import random; random.seed(1)",
        "x = random.random()",
        "print(x, random.random())",
    ),
    "seeded here": (
        "import random",
        "random.seed(2); x = random.random()",
        "print(x, random.random())",
    ),
    "own generator": (
        "import random; r = random.Random(3); s = r",
        "x = r.random()",
        "print(x, s.random())",
    ),
    "import": (
        "pass",
        "import xml.dom.minidom, colorsys as c",
        "print(xml.dom.minidom.__name__, c.ONE_THIRD)",
    ),
    "subclass": ("class B: pass", "class D(B): pass", "print(B.__subclasses__() == [D])"),
    "closed progress bar": (
        "from tqdm import tqdm",
        "with tqdm(range(3), bar_format='{n}', mininterval=99) as bar: total = sum(bar)",
        "bar.update(); bar.close(); print(total, bar.n, bar)",
    ),
    "capture": ("a = 2", "%%capture\nb = a * 2\nprint(b)", "print(b)"),
    "await": ("import asyncio", "x = await asyncio.sleep(0, 5)", "print(x)"),
}

LIBRARIES = {
    "numpy views": (
        NP + "a = np.arange(12.).reshape(3, 4); row = a[1]",
        "a[1] += 5; column = a[:, 1]; b = np.ones((3, 2), order='F'); t = b.T[::-1]",
        "a[0, 1] = -1; b[0, 0] = 7\n"
        "print(row, column, t, column.base is a.base, b.flags.f_contiguous)",
    ),
    "numpy large": (
        NP,
        "big = np.arange(2_000_000.); half = big[::2]",
        "half[1] = -1; print(big[:4], big.sum(), big.flags.writeable)",
    ),
    "numpy kinds": (
        NP,
        "m = np.ma.masked_less([1, 2, 3], 2); r = np.zeros(2, 'i4,U3')\n"
        "o = np.array([[], 'a'], object)\n"
        "t = np.array(['2020-01-01'], 'M8[D]'); e = np.empty((0, 2))\n"
        "z = np.array(3); s = np.float32(2)",
        "print(m, r, o, t, e.shape, z, repr(s))",
    ),
    "numpy records with gaps": (
        NP + "kind = np.dtype('u1,f8,u2,u1', align=True)",
        "r = np.zeros(9000, kind); r['f1'] = 2; r['f3'][-1] = 7; part = r[['f3', 'f1']]",
        "part['f1'][0] = 5; print(r[[0, -1]], part[-1])",
    ),
    "numpy draws": (
        NP + "np.random.seed(0); rng = np.random.default_rng(1); same = rng",
        "x = np.random.normal(size=3); w = rng.normal(size=3)",
        "print(x, w, np.random.normal(), same.normal())",
    ),
    "pandas": (
        TABLE + "same = df; earlier = df[['a']]",
        "df['d'] = df.a * 2; df.loc[0, 'c'] = 9; part = df[['a', 'b']]\n"
        "g = df.groupby('b').agg({'a': 'sum'}); k = df.b.astype('category'); g",
        "part.loc[0, 'a'] = 50; print(same, earlier, part, g, k, same.dtypes)",
    ),
    "pandas values": (
        TABLE,
        "v = df['a'].to_numpy(); t = pd.Series(1, pd.date_range('2020', periods=2, tz='UTC'))\n"
        "u = t.to_numpy(); n = df.query('c > 2').convert_dtypes()",
        "df.loc[0, 'a'] = 8; t.iloc[0] = 4; print(v, u, t, n, n.dtypes)",
    ),
    "pandas axes": (
        TABLE + "other = df.copy(); days = pd.Series(1, pd.to_datetime(['2020', '2021']))",
        "index = df.index; column = df['c']; other.index.name = 'n'; days.index.name = 'day'\n"
        "made = df.copy(); own = made.columns",
        "index.name = 'i'; own.name = 'o'; column += 0.5; print(df, column, other, days, made)",
    ),
    "polars": (
        "import polars as pl\nf = pl.DataFrame({'a': [1, 2, 2], 'b': ['x', None, 'z']}); same = f",
        "g = f.group_by('a').len().sort('a'); s = f['b']\n"
        "f.insert_column(0, pl.Series('n', [7, 8, 9]))",
        "print(g, s, same)",
    ),
    "scipy": (
        NP + "from scipy import sparse, optimize, stats\nm = sparse.eye(3, format='csr'); same = m",
        "m.data *= 2; p = m @ m; best = optimize.minimize(lambda x: (x[0] - 1) ** 2, [0.])\n"
        "law = stats.norm(1, 2)",
        "np.random.seed(0); print(same.toarray(), p.toarray(), best.x, law.rvs())",
    ),
    "scikit-learn": (
        SAMPLES + "from sklearn import ensemble, pipeline, preprocessing, cluster\n"
        "scale = preprocessing.StandardScaler()\n"
        "forest = ensemble.RandomForestClassifier(5, random_state=0)\n"
        "model = pipeline.make_pipeline(scale, forest)",
        "groups = cluster.KMeans(2, random_state=0).fit(X)\nmodel.fit(X, y)",
        "print(scale.mean_, forest.predict_proba(X[:4]), model[1] is forest, groups.labels_)",
    ),
    "matplotlib": (
        NP + "import matplotlib.pyplot as plt",
        "fig, ax = plt.subplots(figsize=(2, 1)); ax.plot([1, 3, 2]); ax.set_title('t');",
        "print(ax.figure is fig, ax.lines[0].get_ydata(), plt.get_fignums()); display(fig)",
    ),
}

XGBOOST = (
    SAMPLES + "import xgboost\nmodel = xgboost.XGBClassifier(n_estimators=3); same = model\n"
    "matrix = xgboost.DMatrix(X, y)",
    "model.fit(X, y); booster = xgboost.train({}, matrix, 2)",
    "print(same.predict_proba(X[:3]), booster.inplace_predict(X[:3]))",
)


def check_restore(first, second, above, cell, probe):
    seen = []
    for kernel, kind in ((first, "saved"), (second, "restored")):
        kernel.forget()
        kernel.plain(above)
        done = kernel.run(cell)
        assert done.kind == kind, done.result
        probed = kernel.run(probe, "none")
        seen.append((done.outputs, probed.printed, probed.outputs))
    assert seen[1] == seen[0]
