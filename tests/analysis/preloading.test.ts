// Which imports may be made before a notebook runs.
import { expect, test } from 'vitest';
import { analyzer, cellsOf } from './analyzer';

function preloading(...sources: string[]) {
  const cells = cellsOf(sources);
  return analyzer.preloading!(cells, cells);
}

test.each([
  ['import numpy as np', 'numpy'],
  ['from numpy import *', 'numpy'],
  ['import pandas, json', 'numpy pandas'],
  ['from matplotlib import pyplot', 'numpy matplotlib matplotlib.pyplot'],
  ['%matplotlib  inline', 'numpy matplotlib matplotlib.pyplot'],
  ['from scipy.sparse.linalg import svds', 'numpy scipy scipy.sparse'],
  ['from sklearn import svm, clone', 'numpy scipy sklearn sklearn.svm'],
  [
    'import sklearn.experimental.enable_iterative_imputer',
    'numpy scipy sklearn'
  ],
  ['import seaborn', 'numpy pandas matplotlib matplotlib.pyplot'],
  ['if x:\n    import numpy', ''],
  ['def f():\n    import numpy', '']
])('%j is sure to import %j', (source, modules) => {
  expect(preloading(source).modules.join(' ')).toBe(modules);
});

test.each([
  'np.random.seed(0)\nx = np.zeros(3)\nx[0] = 1',
  'import matplotlib as mpl\nfrom matplotlib import style\nstyle.use("ggplot")\nmpl.rcParams["font.size"] = 9',
  'import os\nos.path.join(os.environ["HOME"], os.getenv("A"), os.environ.get("B"))',
  'import sys\nprint(sys.version, file=sys.stderr)',
  'import warnings\nwarnings.filterwarnings("ignore", category=FutureWarning)',
  'token = __import__("os").environ["TOKEN"]',
  'from IPython.display import display\ndisplay(1)',
  '%load_ext autoreload\n%autoreload 2',
  "%config InlineBackend.figure_format = 'retina'",
  '%%time\nx = 1',
  '!head -n 3 data.csv',
  'class A:\n    def f(self):\n        self.x = 1'
])('an import after %j is shared', source => {
  const found = preloading('import numpy as np', source, 'import pandas');
  expect(found.modules).toContain('pandas');
  expect(found.allowsOthers).toBe(true);
});

test.each([
  'import os\nos.environ["OMP_NUM_THREADS"] = "1"',
  'import os as system\nsystem.environ.setdefault("A", "1")',
  'from os import environ as e\ne.update(A="1")',
  'from os import *',
  'import os\nos.chdir("..")',
  'import os\nother = os',
  'import sys\nsys.path.insert(0, "..")',
  'import sys\nprint("pandas" in sys.modules)',
  'def prepare():\n    sys.path.append("..")',
  'import json as system\nimport sys as system',
  'try:\n    pass\nexcept OSError:\n    import dotenv',
  'import helpers',
  'from . import helpers',
  'import importlib',
  'import logging\nlogging.basicConfig(level=10)',
  'import warnings\nwarnings.simplefilter("error")',
  'import matplotlib as mpl\nmpl.use("agg")',
  'from matplotlib import rcParams\nrcParams["backend"] = "pdf"',
  'np.float = float',
  'a, np.int = 1, int',
  'del np.trapezoid',
  'setattr(np, "int", int)',
  'np.lib.os.environ["A"] = "1"',
  'exec(text)',
  'open("six.py", "w")',
  'open("matplotlibrc", "w")',
  'get_ipython().run_line_magic("env", "A=1")',
  '%env A=1',
  '%cd ..',
  'cd ..',
  '%matplotlib agg',
  '%pip install -U pandas',
  '!pip install -U pandas',
  '!cat a > pandas.pyc',
  '%%writefile pandas.py\nx = 1',
  '%%time\nimport helpers',
  '%run setup',
  'def ('
])('no import after %j is', source => {
  const found = preloading('import numpy as np', source, 'import pandas');
  expect(found.modules).toContain('numpy');
  expect(found.modules).not.toContain('pandas');
  expect(found.allowsOthers).toBe(false);
});

test('a cell that may not run shares no import, but can still prevent one', () => {
  const cells = cellsOf([
    'import scipy',
    'import numpy',
    '%env A=1',
    'import pandas'
  ]);
  expect(analyzer.preloading!(cells, [cells[1], cells[3]]).modules).toEqual([
    'numpy'
  ]);
});
