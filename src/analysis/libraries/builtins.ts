/** Python's built-in functions, and the modules `io` and `sys`. */
import { paths, wordSet } from '../util/words';
import { type Library, OPENS, WRITES_FIRST } from './library';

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

/** Base classes that add no behaviour worth following. */
export const PLAIN_BASES =
  /^(?:builtins\.(?:object|\w*(?:Error|Exception|Warning))|(?:abc|enum|typing)\..*)$/;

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
/** Their first argument is a key. */
export const TAKE_KEY = wordSet('get setdefault pop add');
/** No array or table has these, so it is a list inside one that changes. */
export const OF_LISTS_ALONE = wordSet(
  'append extend remove clear reverse popitem setdefault discard'
);

const STRING_METHODS = `lower upper title capitalize swapcase casefold strip lstrip rstrip center
  ljust rjust zfill find rfind index rindex count startswith endswith replace join format encode
  decode rpartition isdigit isalpha isalnum isspace islower isupper isnumeric`;

/** The methods of immutable values that return something immutable. */
export const IMMUTABLE_RESULTS =
  wordSet(`${STRING_METHODS} is_integer as_integer_ratio bit_length
  match search fullmatch sub group groups start end span strftime isoformat total_seconds`);

export const builtins: Library = {
  synonyms: { open: 'builtins.open' },
  effects: [
    ['open {io,codecs}.open io.FileIO', OPENS],
    [
      'open().{write,writelines,truncate}',
      { effect: 'write', target: 'self', when: 'inherited' }
    ],
    // Many libraries have a method of this name, and some of them write nothing.
    ['.save', { ...WRITES_FIRST, when: 'filename' }]
  ],
  results: {
    scratch: 'io.{BytesIO,StringIO}() sys.{stdout,stderr}',
    handle: '{open,io.open,codecs.open,io.TextIOWrapper}()',
    text: 'str()',
    numbers: 'range()',
    items: '{list,tuple,set,sorted,reversed}()',
    enumerate: 'enumerate()',
    zip: 'zip()'
  },
  inspectors: `print help type repr str id dir callable isinstance issubclass hasattr
    dis.dis inspect.{getsource,signature,getdoc}`,
  dataflow: {
    families: { value: '__future__', object: 'builtins sys io' },
    behaviours: {
      look: `builtins.{len,print,repr,str,ascii,format,isinstance,issubclass,id,hash,callable,
        hasattr,bool,int,float,complex,bin,hex,oct,chr,ord,range,slice,help,display,dir,
        input} sys.getsizeof`,
      compute: 'builtins.{abs,round,pow,divmod}',
      collect: 'builtins.{list,tuple,set,frozenset,dict,sorted,bytes}',
      pick: 'builtins.{min,max,sum,next,anext,any,all}',
      lazy: 'builtins.{iter,aiter,map,filter,reversed}',
      zip: 'builtins.{zip,enumerate}',
      wrap: 'builtins.{property,staticmethod,classmethod}',
      mutate: 'builtins.{setattr,delattr}',
      reflect: `builtins.{exec,eval,globals,get_ipython,breakpoint,__import__} sys._getframe`
    },
    standard: 'builtins sys io codecs',
    feelEnvironment: 'sys',
    feltEverywhere: 'sys builtins',
    reflective: `__main__ __globals__ __subclasses__ __closure__ __defaults__ f_globals f_locals
      sys.modules`,
    readOnly: `${STRING_METHODS} split splitlines copy getvalue`,
    views: 'keys values items get',
    toPlain: 'split splitlines'
  }
};
