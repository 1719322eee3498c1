/** What the name of a call or an argument suggests, in any library. */
import { wordSet } from '../util/words';

/** Arguments that ask for no change in place. */
export const AS_BY_DEFAULT = wordSet(
  'inplace=False copy=True copy_X=True copy_x=True deep=True'
);
/** The arguments that a call writes into. */
export const OUTPUT_KEYWORDS = wordSet('out ax file dst');
/** The arguments with which a function may change, or share memory with, its input. */
export const SHARING_KEYWORD = /^(?:overwrite_|inplace$|copy(?:_[xX])?$)/;
/** The functions of NumPy and its like that change their first argument. */
export const IN_PLACE =
  /^(?:numpy|scipy|sklearn|torch)\..*(?:\b(?:put(?:mask|_along_axis)?|place|copyto|fill_diagonal|at|random\.shuffle|\w+en_mask)$|inplace)/;
/** Such as `pandas.DataFrame.pop`, which takes its object first. */
export const UNBOUND =
  /^(?:numpy\.ndarray|pandas\.(?:DataFrame|Series))\.(?!from_)\w+$/;
/** The read-only methods whose result is no part of their object, whatever that is. */
export const DETACHED =
  /^predict|transform$|^(?:score|score_samples|kneighbors|decision_function|item|getvalue|(?:hex)?digest)$/;
/** Methods that change their object but not the data that they are given. */
export const LEAVE_ARGUMENTS =
  /^(?:(?:partial_)?fit\w*|set\w*|plot|scatter|barh?|hist|imshow|text|annotate|legend|fill_between|errorbar|contourf?|pcolormesh|ax[hv]line|grid|step|pie|boxplot|violinplot|hexbin|hist2d|matshow|stackplot|semilog[xy]|loglog|[hv]lines|write|writerows?)$/;
/** Names that only read a table, and that may well change an object of an unknown class. */
export const MAY_CHANGE_ELSEWHERE =
  wordSet(`drop rename merge apply transform shift filter select collect replace join
  stack clip mask flatten explode query rank score center resample reshape transpose detach squeeze`);
/** Calls and attributes whose result is used up as it is read. */
export const RETURNS_ITERATOR =
  /iter|^staged_|^r?glob$|^walk$|^scandir$|[rR]eader$|^flat$/;
/** The methods that pass data through a model. The empty name is a call of the model itself. */
export const RUNS_MODEL =
  /^$|fit|predict|transform|score|decision_function|kneighbors/;

/** The last part of the name of a library function that changes a setting. */
export const SETTER =
  /^(?:set|use$|use_|rc$|rcdefaults|reset_|register|enable|disable|configure|init$|init_|setup|add[A-Z]|basicConfig|filterwarnings|simplefilter|resetwarnings|switch_backend|ion$|ioff$|xkcd|f?chdir|putenv|unsetenv|umask|tzset|output_notebook|pandas$|load_dotenv|patch)/;
/** The names among those that leave no doubt, even in a module that is not known. */
export const SETS_OPTION = /^(?:set(?:$|[_A-Z])|use$|enable|disable|configure)/;
/** A setter whose second call adds to the first or does nothing, and so does not replace it. */
export const ACCUMULATES =
  /\.(?:append|insert|extend|add|remove|pop|setdefault|unsetenv|basicConfig|load_dotenv|rc_file|style\.use|register\w*)$/;
/** A setter whose second call adds a second handler, even with the same arguments. */
export const ADDS_HANDLER =
  /\.(?:addHandler|addFilter|addaudithook|events\.register)$/;
/** An option that removes the handlers, or a test of whether there are any. */
export const CHECKS_HANDLERS = /\b(?:handlers|hasHandlers|removeHandler)\b/;
/** An option that changes text, output or imports, and no other value. */
export const SHAPES_OUTPUT =
  /display|printoptions|^(?:warnings|logging|sys\.path|IPython|%(?!env|set_env|cd|pushd))/;
/** Calls that turn a value into text. */
export const MAKES_TEXT =
  /^(?:str|repr|format|array2string|to_(?:string|html|markdown|latex))$/;
/** A setter whose first argument says which options the others are, as in `rc('font', size=9)`. */
export const NAMES_A_GROUP = /^rc$/;
/** A setter that takes names and values in turn, as `set_option(name, value)` does. */
export const TAKES_OPTION_NAMES =
  /^(?:set|update|putenv|setlocale)$|_(?:option|param|config)$/;
export const CHANGES_FOLDER = /^(?:os\.chdir|%cd|%pushd)$/;
/** A module that is imported for what it switches on. */
export const PLUGIN = /\.(?:experimental|enable_|register|\w+Plugin$)/;
/** Source that may use the notebook's variables without being given them. */
export const REACHES_THE_NOTEBOOK =
  /\bimport +__main__\b|\bfrom +__main__\b|\[["']__main__["']\]|\b(?:user_ns|f_globals|f_locals)\b/;
/** The methods that put a patch in place until further notice. */
export const STARTS_PATCH =
  /^(?:start|__enter__|enter_context|setattr|setitem|setenv)$/;
/** Calls that draw on a figure. */
export const PLOTS =
  /plot|hist$|^draw|show$|dendrogram|scatter|savefig|^from_(?:estimator|predictions)$/;

export const SEEDS = /seed(?!s)|^set_?state$|^get_?state$/;
/** Methods that draw random numbers. */
export const DRAWS = /^(?:sample|rvs|(?:partial_)?fit\w*)$/;
/** With one of these, even a call in `notSamplers` may draw. */
export const RANDOM_KEYWORDS = wordSet('solver sample_size method init');

export const READS_FILES =
  /read|load|open|^scan|^from_?file|^genfromtxt|^memmap|glob$|^(?:list|iter|scan)dir$|^walk$|exists$|^is_?(?:file|dir)$|^l?stat$|^get(?:size|[acm]time)$|^access$|File|^from_pretrained$|^(?:Image|ImageFolder|SVG|Audio|Video|(?:Parquet)?[dD]ataset)$|^copy(?:2|file|tree)$/;
/** Library functions and methods that may write to a path. A file's own `write` takes none. */
export const WRITES_FILES =
  /^(?:write_|save|export|dump(?!s)|to_(?:file|disk|zarr|raster)$)|[a-z]write$/;
/** The keywords that may hold such a path. */
export const PATH_KEYWORD = /file|path|name$|^(?:target|out|dest|dst|fp?)$/;
export const FILE_NAME = /^[^\s:]*\w\.[a-z][a-z\d]{1,6}$/;
/** A model's formula, such as `y ~ log(x)`, names the notebook’s variables. */
export const FORMULA = /^[^~\n]*[\w)] *~ *[\w(]/;

/** Functions that give another result at each call. The clocks that only measure a duration are left out. */
export const VARIES =
  /^(?:builtins\.input|getpass\.getpass|os\.urandom|uuid\.uuid[14]|secrets\.\w+)$|\.(?:now|utcnow|today)$/;
