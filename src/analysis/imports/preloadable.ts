/** The libraries that may be loaded before a notebook imports them, and the code that cannot affect that. */
import { STANDARD_NAMES } from '../libraries/standardNames';
import { words, wordSet } from '../util/words';

const within = (library: string, names: string): string[] => [
  library,
  ...words(names).map(name => `${library}.${name}`)
];

/**
 * In the order of loading. Each survives a fork, and its import changes nothing in another
 * library. That rules out seaborn, which gives matplotlib colour maps, and `sklearn.experimental`.
 */
export const PRELOADABLE: readonly string[] = [
  ...within('numpy', 'fft linalg ma polynomial random'),
  'pandas',
  ...within('matplotlib', 'pyplot'),
  ...within(
    'scipy',
    `cluster constants fft integrate interpolate io linalg ndimage optimize signal sparse spatial
    special stats`
  ),
  ...within(
    'sklearn',
    `calibration cluster compose covariance cross_decomposition datasets decomposition
    discriminant_analysis dummy ensemble feature_extraction feature_selection gaussian_process
    impute inspection linear_model manifold metrics mixture model_selection multiclass naive_bayes
    neighbors neural_network pipeline preprocessing svm tree`
  )
];

/** What the import of a module is sure to import too. */
export const IMPLIED: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    pandas: 'numpy',
    matplotlib: 'numpy',
    scipy: 'numpy',
    sklearn: 'scipy',
    seaborn: 'pandas matplotlib.pyplot',
    'statsmodels.api': 'pandas scipy.stats'
  }).map(([name, others]) => [name, words(others)])
);

/** These can change how an import goes, or make it print, or show what is loaded. */
const STANDARD_MEDDLERS = wordSet(`
  __main__ builtins cProfile code ctypes ensurepip imp importlib locale logging nt pkgutil posix
  profile resource runpy site subprocess trace tracemalloc unittest venv zipimport`);

const NEUTRAL_LIBRARIES = wordSet(`
  IPython PIL altair bs4 h5py ipywidgets joblib matplotlib matplotlib_inline mpl_toolkits networkx
  numpy openpyxl pandas plotly pytz dateutil requests scipy seaborn sklearn statsmodels sympy tqdm
  yaml`);

/** Whether importing this package leaves other imports as they would be. */
export function isNeutralPackage(name: string): boolean {
  return STANDARD_NAMES.has(name)
    ? !STANDARD_MEDDLERS.has(name)
    : NEUTRAL_LIBRARIES.has(name);
}

/** Of these packages, only such names are neutral. */
export const NEUTRAL_NAMES: ReadonlyMap<string, RegExp> = new Map([
  [
    'os',
    /^os\.(?:path|PathLike|cpu_count|environ\.get|getcwd|getenv|getpid|linesep|listdir|makedirs|mkdir|name|remove|rmdir|scandir|sep|stat|unlink|walk)\b/
  ],
  [
    'sys',
    /^sys\.(?:argv|byteorder|executable|exit|float_info|getsizeof|maxsize|platform|stderr|stdout|version|version_info)\b/
  ],
  ['warnings', /^warnings\.(?:catch_warnings|warn)$/],
  ['IPython', /^IPython\.(?:core\.)?display\b/]
]);

/** With `ignore` they are neutral too. */
export const WARNING_FILTERS = wordSet(
  'warnings.filterwarnings warnings.simplefilter'
);

/** Settings, which are all that may be assigned in a library. */
export const ASSIGNABLE =
  /^(?:pandas\.options|matplotlib(?:\.pyplot)?\.rcParams)\b/;

export const MEDDLING_CALLS = wordSet('matplotlib.use numpy.seterr');

export const MEDDLING_NAMES = wordSet(`
  __builtins__ __import__ delattr eval exec get_ipython globals locals setattr vars`);

/** On any object, which may be a module that another has imported. */
export const MEDDLING_ATTRIBUTES = wordSet(
  '__dict__ chdir environ environb modules putenv unsetenv'
);

/** A text that may name a file which an import would find, or matplotlib's backend. */
export const MEDDLING_TEXT = /\.(?:py|mplstyle)$|matplotlibrc|^backend/;

/** Whole lines, without `%`. Magics that only show something or run Python are neutral too. */
export const NEUTRAL_MAGICS =
  /^(?:matplotlib inline|config InlineBackend\..*|(?:re)?load_ext autoreload|(?:autoreload|precision|xmode)\b.*|(?:! )?(?:cat|head|ls|tail|wc)\b[^>;&|`$]*)$/;
