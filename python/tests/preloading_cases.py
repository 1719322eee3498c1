"""Notebooks that would notice a kernel with libraries loaded, if anything could."""

from typing import NamedTuple

#: A first cell. It prints the libraries whose compiled parts are in the process before any import.
LOADED = """\
maps = open("/proc/self/maps").read()
print(*[it for it in ("numpy", "pandas", "matplotlib", "scipy", "sklearn") if f"/{it}/" in maps])"""
# Analysis does not see through this, so what follows it is still preloaded.
MODULES = """\
import inspect
def modules(*packages):
    names = getattr(inspect.sys, "mod" + "ules")
    return sorted(name for name in names if name.partition(".")[0] in packages)"""
ALL = "numpy pandas matplotlib scipy sklearn"


class Case(NamedTuple):
    #: What its kernel is forked with, once the first case has loaded all.
    loaded: str
    cells: list[str]
    files: dict[str, str] = {}  # noqa: RUF012


QUICK = {
    "hidden until imported": Case(
        "numpy",
        [
            MODULES,
            "print(modules('numpy'))\nimport random\nrandom.seed(1)",
            "import numpy\nprint(modules('numpy'), 'random' in dir(numpy), random.random())",
            "import numpy.random\nprint(modules('numpy'), numpy.__spec__.loader.name)",
        ],
    ),
    "a variable before the import": Case(
        "",
        [
            "import os\nos.environ['NUMPY_MADVISE_HUGEPAGE'] = '0'",
            "import numpy\nnumpy._core.multiarray._get_madvise_hugepage()",
        ],
    ),
    "a file named like the library": Case(
        "", ["import numpy\nnumpy.own"], {"numpy.py": "own = 'local'"}
    ),
}

FULL = {
    "all libraries": Case(
        ALL,
        [
            "%matplotlib inline\nimport numpy as np, pandas as pd, matplotlib.pyplot as plt",
            "np.random.seed(1)\nwide = pd.DataFrame(np.random.rand(70, 30))\nwide",
            "wide[0].plot();",
            "from sklearn.cluster import KMeans\nimport scipy.stats\nnp.random.rand()",
            "KMeans(2, n_init=1, random_state=0).fit(wide).labels_, scipy.stats.norm.rvs()",
            "pd.describe_option('display')",
        ],
    ),
    "modules in another order": Case(
        ALL,
        [
            MODULES,
            f"packages = {ALL!r}.split() + ['PIL', 'joblib', 'pyarrow', 'dateutil']",
            *(
                f"import {name}\nprint(modules(*packages))"
                for name in ("matplotlib", "scipy.stats", "sklearn.cluster", "matplotlib.pyplot")
            ),
        ],
    ),
    "a submodule that was not imported": Case(
        ALL,
        [
            "import matplotlib, sklearn\nmatplotlib.pyplot",
            "import matplotlib.pyplot\nmatplotlib.pyplot.__name__",
        ],
    ),
    "what another library would register": Case(
        ALL,
        [
            "import matplotlib.pyplot as plt, sklearn.impute\nplt.colormaps['rocket']",
            "from sklearn.impute import IterativeImputer",
            "import seaborn\nplt.colormaps['rocket'].name",
        ],
    ),
    "warning filters": Case(
        "numpy pandas scipy sklearn",
        [
            "import warnings\nwarnings.filterwarnings('ignore')",
            "import numpy, scipy.special, sklearn",
            "[it for it in warnings.filters if it[3] is None]",
        ],
    ),
    "sys.modules": Case(
        "numpy",
        ["import numpy, sys", "'pandas' in sys.modules", "import pandas\n'pandas' in sys.modules"],
    ),
    "a path before the import": Case(
        "",
        ["import sys\nsys.path.insert(0, 'vendor')", "import pandas\npandas.own"],
        {"vendor/pandas.py": "own = 'vendored'"},
    ),
    "a backend before the import": Case(
        "numpy matplotlib",
        [
            "import matplotlib\nmatplotlib.use('pdf')",
            "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.get_backend()",
        ],
    ),
    "a backend in a variable": Case(
        "", ["%env MPLBACKEND=svg", "import matplotlib.pyplot as plt\nplt.get_backend()"]
    ),
    "a matplotlibrc": Case(
        "",
        ["import matplotlib\nmatplotlib.rcParams['lines.linewidth']"],
        {"matplotlibrc": "lines.linewidth: 7"},
    ),
    "a file named like a dependency": Case(
        "", ["import matplotlib"], {"cycler.py": "raise OSError('local')"}
    ),
    "a file named like an optional dependency": Case(
        "", ["import pandas"], {"numexpr.py": "print('local')\n__version__ = '99'"}
    ),
    "a change to a library before another's import": Case(
        "numpy",
        ["import numpy\nnumpy.marker = 1\nnumpy.__all__.append('marker')", "import scipy.sparse"],
    ),
    "the shell's hooks": Case(
        "numpy pandas matplotlib",
        [
            "import pandas, matplotlib.pyplot as plt",
            "hooks = lambda: [it.__name__ for it in get_ipython().events.callbacks['post_execute']"
            " if 'matplotlib' in it.__module__]\nhooks()",
            "plt.plot([1, 2]);",
            "hooks(), plt.isinteractive(), pandas.options.display.max_columns",
        ],
    ),
    "threads and workers": Case(
        "numpy pandas scipy sklearn",
        [
            "import numpy as np, scipy.linalg, sklearn",
            "import threadpoolctl\nprint((np.ones((400, 400)) @ np.ones((400, 400))).sum())\n"
            "sorted((it['prefix'], it['num_threads']) for it in threadpoolctl.threadpool_info())",
            "import multiprocessing, work\n"
            "for method in ('fork', 'spawn'):\n"
            "    with multiprocessing.get_context(method).Pool(1) as pool:\n"
            "        print(pool.map(work.double, [1, 2]))",
            "import __main__, __mp_main__\n__mp_main__ is __main__",
        ],
        {"work.py": "def double(x):\n    return 2 * x"},
    ),
    "a limit on memory": Case("", ["#| memory: 2GB\nimport numpy"]),
}

#: The source of an installed library, with a habit that no fork can repeat.
UNFIT = {
    "prints": "print('welcome')",
    "warns": "import warnings\nwarnings.warn('old')",
    "warns its importer": "import warnings\nwarnings.warn('old', DeprecationWarning, stacklevel=2)",
    "uses the shell": "import IPython\nfact = IPython.get_ipython() is not None",
    "starts a thread": "import threading\n"
    "fact = threading.Thread(target=threading.Event().wait, name='pool', daemon=True)\n"
    "fact.start()",
    "starts a thread in compiled code": "import ctypes, os\n"
    "libc = ctypes.CDLL(None)\n"
    "libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)\n"
    "importer = os.getpid()",
    "keeps a file open": "import os\nfile, importer = open(__file__), os.getpid()",
    "draws": "import random\nrandom.random()",
    "reads its session": "import os\nfact = 'JPY_PARENT_PID' in os.environ",
    "reads its folder": "import os\nfact = 'a.ipynb' in os.listdir()",
}
USE_OF_UNFIT = [
    "import random\nrandom.seed(1)",
    "import scipy",
    "fact = getattr(scipy, 'fact', None)\n"
    "fact.is_alive() if hasattr(fact, 'is_alive') else fact, random.random()",
    "import os\ngetattr(scipy, 'importer', os.getpid()) == os.getpid()",
]
