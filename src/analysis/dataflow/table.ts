import { paths, wordSet } from '../words';

/** What is known of libraries. A call that is in no table may change all that it is given. */

export type Family =
  /** Takes and returns immutable values. */
  | 'value'
  /** Returns arrays and tables, and changes none that it is given. */
  | 'data'
  /** Returns objects that may keep, and later change, what it is given. */
  | 'object'
  /** Like `object`, and changes no array or table that it was given. */
  | 'model'
  /** Returns plots that have no current figure behind them. */
  | 'chart'
  | 'plot'
  | 'random';

function byName<T extends string>(
  groups: Record<T, string>
): ReadonlyMap<string, T> {
  return new Map(
    Object.entries<string>(groups).flatMap(([group, names]) =>
      paths(names).map(name => [name, group as T] as const)
    )
  );
}

/** The longest dotted prefix of the path that the table has. */
export function prefixIn(
  table: { has(key: string): boolean },
  path: string
): string | undefined {
  for (let end = path.length; end > 0; end = path.lastIndexOf('.', end - 1)) {
    if (table.has(path.slice(0, end))) {
      return path.slice(0, end);
    }
  }
  return undefined;
}

/** By the longest dotted prefix. Any other module may keep state, and read and write files. */
export const FAMILIES = byName<Family>({
  value: `math cmath time datetime calendar zoneinfo re string textwrap unicodedata statistics
    fractions decimal numbers pathlib os.path base64 binascii struct uuid platform keyword
    html urllib.parse pprint secrets fnmatch colorsys __future__`,
  data: 'numpy pandas polars scipy pyarrow geopandas sympy sklearn.{metrics,datasets} skimage',
  object: `builtins sys os glob shutil subprocess tempfile io csv json pickle gzip bz2 lzma warnings
    logging locale gc collections itertools functools operator heapq bisect array copy typing
    types dataclasses enum abc contextlib hashlib queue threading asyncio concurrent
    multiprocessing traceback difflib ast dis inspect timeit urllib requests httpx httpx2
    IPython ipywidgets tqdm joblib yaml bs4 PIL cv2 networkx
    torch torchvision tensorflow keras jax numba xarray`,
  model: 'statsmodels sklearn xgboost lightgbm',
  chart: 'plotly altair bokeh',
  plot: 'matplotlib mpl_toolkits seaborn pylab',
  random: 'random numpy.random'
});

/** Importing these cannot fail, and runs nothing that a later cell could feel. */
export const STANDARD =
  wordSet(`math cmath time datetime calendar zoneinfo re string textwrap
  unicodedata statistics fractions decimal numbers pathlib base64 binascii struct uuid platform
  keyword html pprint secrets fnmatch colorsys json builtins sys os glob shutil subprocess
  tempfile io csv pickle gzip bz2 lzma warnings logging locale gc collections itertools
  functools operator heapq bisect array copy typing types dataclasses enum abc contextlib
  hashlib queue threading asyncio concurrent multiprocessing traceback difflib ast dis inspect
  timeit urllib random sqlite3 zipfile tarfile socket http xml argparse signal atexit weakref
  configparser shelve email getpass importlib unittest codecs contextvars ctypes errno graphlib hmac mimetypes
  sched select ssl stat sysconfig zlib`);

/** The standard modules that feel the environment or the working directory. */
export const SYSTEM = wordSet(
  'sys os glob shutil subprocess tempfile urllib pathlib platform multiprocessing logging warnings locale'
);

/** A setting in one of these can change the output of any cell. */
export const PERVASIVE = wordSet(
  'sys builtins warnings logging locale gc IPython'
);

/** Libraries that draw from a global random generator without saying so. */
export const SAMPLERS = new Set(
  paths(`scipy sklearn statsmodels networkx skimage xgboost lightgbm torch torchvision tensorflow keras
  seaborn.{stripplot,catplot,regplot,lmplot,residplot}`)
);
export const DRAW_NOTHING = new Set(
  paths(`scipy.{linalg,special,signal,interpolate,integrate} scipy.stats.{ttest_ind,ttest_rel,ttest_1samp,pearsonr,spearmanr,chi2_contingency,f_oneway,linregress,zscore}
  sklearn.{metrics,pipeline,compose,neighbors,naive_bayes,feature_extraction.text} sklearn.linear_model.{LinearRegression,LogisticRegression,Ridge}
  sklearn.preprocessing.{StandardScaler,MinMaxScaler,RobustScaler,OneHotEncoder,OrdinalEncoder,LabelEncoder,PolynomialFeatures}
  sklearn.impute.SimpleImputer sklearn.model_selection.{cross_val_score,cross_val_predict,cross_validate} sklearn.tree.{plot_tree,export_text}`)
);
/** With one of these, even such a call may draw. */
export const RANDOM_KEYWORDS = wordSet('solver sample_size method init');
export const REGISTER_ON_IMPORT = wordSet(
  'seaborn mpl_toolkits geopandas pylab'
);
/** A module that is imported for what it switches on. */
export const PLUGIN = /\.(?:experimental|enable_|register|\w+Plugin$)/;
export const CONSTANTS = new Set(
  paths('{numpy,math}.{nan,inf,pi,e} pandas.{NA,NaT}')
);
export const PATCHERS = wordSet('unittest mock pytest freezegun time_machine');
/** The methods that put a patch in place until further notice. */
export const STARTS_PATCH =
  /^(?:start|__enter__|enter_context|setattr|setitem|setenv)$/;
/** Calls whose work goes on after they return. */
export const STARTS_WORK = wordSet(
  'start submit apply_async map_async create_task ensure_future call_later'
);
export const RUNS_MODEL =
  /^$|fit|predict|transform|score|decision_function|kneighbors/;
export const TAKE_KEY = wordSet('get setdefault pop add');
export const TAKE_COLUMNS = wordSet('assign map');
/** Calls that return a table whose elements may be lists or dictionaries. */
export const HOLD_LISTS = wordSet(
  'read_json read_pickle json_normalize findall rsplit'
);
export const FEEL_THE_FOLDER = wordSet(
  'resolve absolute expanduser cwd home samefile'
);
/** Names that only read a table, and that may well change an object of an unknown class. */
export const MAY_CHANGE_ELSEWHERE =
  wordSet(`drop rename merge apply transform shift filter select collect replace join
  stack clip mask flatten explode query rank score center resample reshape transpose detach squeeze`);
export const FILE_NAME = /^[^\s:]*\w\.[a-z][a-z\d]{1,6}$/;
/** How many levels of nested lists a call copies, if not one. */
export const DIMENSIONS = byName({
  2: 'pandas.{DataFrame,crosstab,pivot_table,MultiIndex} polars geopandas',
  32: 'numpy scipy sympy skimage pyarrow'
});

export type Behaviour =
  /** Looks at its arguments and returns something immutable. */
  | 'look'
  /** Like an operator. */
  | 'compute'
  /** Consumes its arguments, and returns a new container of their items. */
  | 'collect'
  /** Consumes its arguments, and returns one of them or of their items. */
  | 'pick'
  /** Returns an iterator over its arguments. */
  | 'lazy'
  /** Returns an iterator of tuples. */
  | 'zip'
  /** Returns an object that holds its arguments, and calls none of them yet. */
  | 'wrap'
  /** Returns its first argument, or a decorator that does. */
  | 'identity'
  /** Returns the library's own state. */
  | 'state'
  /** Changes its first argument. */
  | 'mutate'
  /** Returns data that shares nothing with its arguments. */
  | 'fresh'
  /** Can reach any variable. */
  | 'reflect';

export const BEHAVIOURS = byName<Behaviour>({
  look: `builtins.{len,print,repr,str,ascii,format,isinstance,issubclass,id,hash,callable,
    hasattr,bool,int,float,complex,bin,hex,oct,chr,ord,range,slice,help,display,dir,input}
    IPython.display.{display,clear_output} sys.getsizeof json.dumps typing.{TypeVar,NewType}
    enum.auto os.{getcwd,getenv,getpid,cpu_count}`,
  compute:
    'builtins.{abs,round,pow,divmod} operator.{add,sub,mul,truediv,neg,eq,lt,gt}',
  collect: `builtins.{list,tuple,set,frozenset,dict,sorted,bytes}
    collections.{Counter,deque,OrderedDict} heapq.{nlargest,nsmallest} random.{sample,choices}`,
  pick: `builtins.{min,max,sum,next,anext,any,all} functools.reduce random.choice
    bisect.{bisect,bisect_left,bisect_right}`,
  lazy: `builtins.{iter,aiter,map,filter,reversed} heapq.merge
    itertools.{count,cycle,chain,islice,accumulate,compress,dropwhile,takewhile,filterfalse}`,
  zip: `builtins.{zip,enumerate} itertools.{product,permutations,combinations,
    combinations_with_replacement,zip_longest,pairwise,batched}`,
  wrap: `functools.{partial,cache,lru_cache,singledispatch} contextlib.contextmanager
    builtins.{property,staticmethod,classmethod} dataclasses.field`,
  identity: `functools.{wraps,total_ordering} dataclasses.dataclass abc.abstractmethod
    typing.{final,overload,runtime_checkable} enum.unique`,
  state: 'decimal.getcontext logging.getLogger',
  mutate: `builtins.{setattr,delattr} heapq.{heappush,heappop,heapify,heapreplace,heappushpop}
    bisect.{insort,insort_left,insort_right} random.shuffle
    operator.{setitem,delitem,iadd,isub,imul,ior,iand,iconcat,methodcaller}`,
  fresh: `copy.deepcopy pandas.{concat,merge,get_dummies,crosstab,pivot_table,to_datetime,cut}
    numpy.{array,copy,zeros_like,ones_like,empty_like,full_like,concatenate,stack,vstack,hstack,
    column_stack,append,where,sort,argsort,unique,sum,mean,std,var,median,min,max,argmin,argmax,
    abs,sqrt,exp,log,sin,cos,tan,dot,matmul,cumsum,clip,round,linspace,arange,tile,repeat}
    pandas.{to_timedelta,qcut,melt,isna,notna,merge_asof} numpy.{log1p,log10,percentile,corrcoef,histogram}
    sklearn.metrics.{accuracy_score,precision_score,recall_score,f1_score,roc_auc_score,roc_curve,r2_score,
    confusion_matrix,classification_report,mean_squared_error,mean_absolute_error,precision_recall_curve}
    sklearn.model_selection.train_test_split`,
  reflect: `builtins.{exec,eval,globals,get_ipython,breakpoint,__import__} IPython.get_ipython
    sys._getframe inspect.{currentframe,stack} typing.get_type_hints gc.{get_objects,get_referrers}`
});

/** The functions of NumPy and its like that change their first argument. */
export const IN_PLACE =
  /^(?:numpy|scipy|sklearn|torch)\..*(?:\b(?:put(?:mask|_along_axis)?|place|copyto|fill_diagonal|at|random\.shuffle|\w+en_mask)$|inplace)|^cv2\.(?:rectangle|circle|(?:arrowedL|l)ine|ellipse|polylines|fill\w*Poly|putText|draw\w+|floodFill)$/;

/** These fit copies of the model that they are given. */
export const CLONERS = new Set(
  paths(`sklearn.model_selection.{cross_val_score,cross_val_predict,cross_validate,learning_curve,
    validation_curve,permutation_test_score} sklearn.inspection.permutation_importance`)
);

/** Arguments that ask for no change in place. */
export const AS_BY_DEFAULT = wordSet(
  'inplace=False copy=True copy_X=True copy_x=True deep=True'
);

/** The methods of a table that take `inplace`, which `**options` may hold. */
export const TAKE_INPLACE =
  wordSet(`bfill clip drop drop_duplicates dropna eval ffill fillna
  interpolate mask query rename rename_axis replace reset_index set_index sort_index sort_values
  where`);

/** Such as `pandas.DataFrame.pop`, which takes its object first. */
export const UNBOUND =
  /^(?:numpy\.ndarray|pandas\.(?:DataFrame|Series))\.(?!from_)\w+$/;

/** The methods that return a boolean mask. */
export const MASKS = wordSet(
  'isin isna isnull notna notnull between duplicated contains startswith endswith isnan isfinite'
);

/** No array or table has these, so it is a list inside one that changes. */
export const OF_LISTS_ALONE = wordSet(
  'append extend remove clear reverse popitem setdefault discard'
);

/** Calls that return nested lists and dictionaries of plain values. */
export const PARSERS = new Set(
  paths('json.{load,loads} yaml.{safe_load,load} ast.literal_eval')
);
export const TO_PLAIN = wordSet('tolist to_list to_dict split splitlines');

export const OUTPUT_KEYWORDS = wordSet('out ax file dst');

/** Where NumPy's functions take their output when it is not given as `out=`. */
export const OUTPUT_POSITIONS = byName({
  1: `numpy.{sqrt,square,exp,log,log2,log10,log1p,sin,cos,tan,tanh,abs,absolute,negative,sign,
    floor,ceil,rint,reciprocal,logical_not,invert,isnan,isinf,isposinf,isneginf,isfinite} cv2.normalize`,
  2: `numpy.{add,subtract,multiply,divide,true_divide,floor_divide,power,mod,maximum,minimum,dot,
    matmul,round,logical_and,logical_or} .clip`,
  3: 'numpy.clip'
});

/** Modules and attributes through which code can reach any variable. */
export const REFLECTIVE =
  wordSet(`__main__ doctest pdb ipytest sys.modules unittest.main
  cProfile __globals__ __subclasses__ __closure__ __defaults__ f_globals f_locals`);

export const BUILTINS =
  wordSet(`abs aiter all anext any ascii bin bool breakpoint bytearray bytes
  callable chr classmethod compile complex delattr dict dir display divmod enumerate eval exec
  exit filter float format frozenset get_ipython getattr globals hasattr hash help hex id input
  int isinstance issubclass iter len list locals map max memoryview min next object oct open ord
  pow print property quit range repr reversed round set setattr slice sorted staticmethod str sum
  super tuple type vars zip __import__ __name__ __doc__ Ellipsis NotImplemented BaseException
  Exception KeyboardInterrupt StopIteration StopAsyncIteration SystemExit GeneratorExit Warning
  ${paths(`{Arithmetic,Assertion,Attribute,Connection,EOF,FileExists,FileNotFound,Import,Index,IO,
  Key,Lookup,Memory,ModuleNotFound,Name,NotImplemented,OS,Overflow,Permission,Recursion,Runtime,
  Syntax,Timeout,Type,UnicodeDecode,Value,ZeroDivision}Error
  {Deprecation,Future,Runtime,User}Warning`).join(' ')}`);

/** IPython's records of earlier inputs and results. */
export const HISTORY =
  /^(?:_{1,3}|_\d+|_i{1,3}|_i\d+|_[iod]h|In|Out|_exit_code)$/;

/** The methods of containers that add their arguments, or their arguments' items. */
export const ADDERS = wordSet(
  'append appendleft add insert setdefault put __setitem__'
);
export const EXTENDERS =
  wordSet(`extend extendleft update subtract difference_update
  intersection_update symmetric_difference_update __iadd__ __ior__ __init__`);
/** With those, all that change a container. */
export const REARRANGERS =
  wordSet(`pop popleft popitem remove discard clear sort reverse rotate
  move_to_end __delitem__ __imul__`);

const STRING_METHODS = `lower upper title capitalize swapcase casefold strip lstrip rstrip center
  ljust rjust zfill find rfind index rindex count startswith endswith replace join format encode
  decode rpartition isdigit isalpha isalnum isspace islower isupper isnumeric`;

/** The methods of immutable values that return something immutable. */
export const IMMUTABLE_RESULTS =
  wordSet(`${STRING_METHODS} is_integer as_integer_ratio bit_length
  match search fullmatch sub group groups start end span strftime isoformat total_seconds`);

/** Methods that change nothing and return new data. */
export const READ_ONLY = wordSet(`${STRING_METHODS} split splitlines contains
  head tail describe info copy clone sum mean median mode std var min max argmin argmax idxmin
  idxmax any all abs round prod cumsum cumprod cummax cummin corr cov quantile unique nunique
  value_counts nlargest nsmallest isna isnull notna notnull isin between duplicated dropna fillna
  ffill bfill drop drop_duplicates rename merge sort_values sort_index reset_index
  set_index reindex pivot pivot_table melt stack unstack explode agg aggregate apply map applymap
  transform query where mask clip diff shift rank pct_change dot flatten tolist to_list to_dict
  item nonzero argsort equals memory_usage select_dtypes select filter with_columns collect
  most_common total getvalue hexdigest digest strftime
  predict predict_proba predict_log_proba decision_function score inverse_transform
  kneighbors score_samples get_params get_feature_names_out summary`);

/** Methods that change nothing, and whose result may share memory with their object. */
export const VIEWS =
  wordSet(`reshape ravel view transpose swapaxes squeeze astype to_numpy
  to_frame get_group get_level_values infer_objects ewm between_time at_time groupby rolling expanding resample xs lazy numpy detach keys values items get`);

/** The read-only methods whose result is no part of their object, whatever that is. */
export const DETACHED =
  /^predict|transform$|^(?:score|score_samples|kneighbors|decision_function|item|getvalue|(?:hex)?digest)$/;

/** Methods that an array or a table has in a harmless form, and other objects may not. */
export const READ_ONLY_ON_DATA =
  wordSet(`sample add sub mul div pow mod eq ne lt le gt ge size
  first last take interpolate corrwith skew kurt sem nth cumcount floor ceil normalize extract
  findall match len pad repeat to_period to_timestamp tz_localize tz_convert asfreq add_prefix
  add_suffix rename_axis set_axis swaplevel droplevel convert_dtypes combine_first compare
  searchsorted trace conj toarray todense pdf cdf ppf group_by sort_by alias cast glimpse
  assign pipe eval factorize get_loc get_indexer difference intersection union symmetric_difference
  first_valid_index last_valid_index to_records to_series to_datetime autocorr ngroup ohlc kurtosis
  truediv floordiv divide multiply combine align reindex_like reorder_levels truncate sortlevel
  get_dummies cat slice extractall wrap removeprefix removesuffix rsplit fullmatch
  day_name month_name isocalendar total_seconds rename_categories reorder_categories add_categories
  set_categories remove_unused_categories as_ordered progress_apply progress_map argpartition tobytes
  pmf sf isf logpdf logpmf logcdf interval n_unique null_count drop_nulls fill_null unpivot
  date time weekday isoformat timestamp is_integer isnumeric to_pandas subs evalf expand`);

/** The methods of a table, or of its `plot`, that return axes. */
export const PLOTS_OF_DATA = wordSet(
  'plot hist boxplot bar barh line scatter pie box area kde density hexbin'
);

/** Methods that change their object but not the data that they are given. */
export const LEAVE_ARGUMENTS =
  /^(?:(?:partial_)?fit\w*|set\w*|plot|scatter|barh?|hist|imshow|text|annotate|legend|fill_between|errorbar|contourf?|pcolormesh|ax[hv]line|grid|step|pie|boxplot|violinplot|hexbin|hist2d|matshow|stackplot|semilog[xy]|loglog|[hv]lines|write|writerows?)$/;

/** The last part of the name of a library function that changes a setting. */
export const SETTER =
  /^(?:set|use$|use_|rc$|rcdefaults|reset_|register|enable|disable|configure|init$|init_|setup|add[A-Z]|basicConfig|filterwarnings|simplefilter|resetwarnings|switch_backend|ion$|ioff$|xkcd|f?chdir|putenv|unsetenv|umask|tzset|output_notebook|pandas$|load_dotenv|patch)/;
/** These do not sound like it. */
export const OTHER_SETTERS = new Set(
  paths(`csv.field_size_limit matplotlib.rc_file{,_defaults} {matplotlib.pyplot,pylab}.{autumn,
    bone,cool,copper,flag,gray,hot,hsv,inferno,jet,magma,nipy_spectral,pink,plasma,prism,spring,
    summer,viridis,winter}`)
);
/** These only sound like it. */
export const NOT_SETTERS = wordSet(
  'setdiff1d setxor1d setp set_node_attributes set_edge_attributes'
);

export const SEEDS = /seed(?!s)|^set_?state$|^get_?state$/;
export const OWN_GENERATORS = wordSet(
  'Random SystemRandom default_rng RandomState Generator SeedSequence'
);
export const DRAWS = /^(?:sample|rvs|(?:partial_)?fit\w*)$/;
export const PLOTS =
  /plot|hist$|^draw|show$|dendrogram|scatter|savefig|^from_(?:estimator|predictions)$/;
/** After these, a figure may stay open from one cell to the next. */
export const BACKEND_SWITCHES = new Set(
  paths('matplotlib.use {matplotlib.pyplot,pylab}.{switch_backend,ioff}')
);
export const RETURNS_ITERATOR =
  /iter|^staged_|^r?glob$|^walk$|^scandir$|[rR]eader$|^flat$/;
export const READS_FILES =
  /read|load|open|^scan|^from_?file|^genfromtxt|^memmap|glob$|^(?:list|iter|scan)dir$|^walk$|exists$|^is_?(?:file|dir)$|^l?stat$|^get(?:size|[acm]time)$|^access$|File|^from_pretrained$|^(?:Image|ImageFolder|SVG|Audio|Video|(?:Parquet)?[dD]ataset)$|^copy(?:2|file|tree)$/;
/** Library functions and methods that may write to a path. A file's own `write` takes none. */
export const WRITES_FILES =
  /^(?:write_|save|export|dump(?!s)|to_(?:file|disk|zarr|raster)$)|[a-z]write$/;
export const PATH_KEYWORD = /file|path|name$|^(?:target|out|dest|dst|fp?)$/;
/** Calls that map a file into an array, unless this argument says to read only. */
export const MAPS_FILES = new Map([
  ['numpy.memmap', { position: 2, keyword: 'mode', byDefault: true }],
  [
    'numpy.lib.format.open_memmap',
    { position: 1, keyword: 'mode', byDefault: true }
  ],
  ['numpy.load', { position: 1, keyword: 'mmap_mode', byDefault: false }]
]);

export const PICKLERS = new Set(
  paths('pickle.{dump,dumps} joblib.dump torch.save pandas.to_pickle')
);
/** So does `numpy.load`, when it is allowed to. */
export const UNPICKLERS = new Set(
  paths(
    'pickle.{load,loads,Unpickler} joblib.load torch.load pandas.read_pickle'
  )
);

/** The methods of a logger that send a message. */
export const LOGS = wordSet(
  'debug info warning warn error exception critical fatal log'
);
/** Any other call into `logging` changes a setting. */
export const LOOKS_AT_LOGGERS = /^(?:[A-Z]|get|is|has)/;

/** Calls whose string arguments name the notebook's variables. */
export const EVALUATES_TEXT = wordSet(
  'eval evaluate sql sqldf execute dmatrix'
);
/** A model's formula, such as `y ~ log(x)`, names them too. */
export const FORMULA = /^[^~\n]*[\w)] *~ *[\w(]/;
/** The arguments with which a function may change, or share memory with, its input. */
export const SHARING_KEYWORD = /^(?:overwrite_|inplace$|copy(?:_[xX])?$)/;
/** The requests that change nothing on a server. */
export const FETCHES = wordSet('get head options urlopen urlretrieve');

/** The methods that change the file at a path object, beyond those that review knows by name alone. */
export const PATH_WRITERS = wordSet('touch chmod rename');

/** Commands that change no file, unless their output is redirected. */
export const HARMLESS_COMMANDS =
  wordSet(`ls ll lf lk lx ldir dir cat head tail wc grep du df tree
  file stat which man more less nvidia-smi`);
export const FILELESS_COMMANDS = wordSet(
  'echo sleep pwd date whoami hostname uname true false'
);

/** The magics that show every variable or input. */
export const SURVEYS = wordSet('who whos who_ls history hist psearch tb');

/** Base classes that add no behaviour worth following. */
export const PLAIN_BASES =
  /^(?:builtins\.(?:object|\w*(?:Error|Exception|Warning))|(?:abc|enum|typing)\..*)$/;
