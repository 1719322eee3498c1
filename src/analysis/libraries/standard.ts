/** The standard modules that have no file of their own. */
import type { Library } from './library';

export const standard: Library = {
  dataflow: {
    families: {
      value: `math cmath time datetime calendar zoneinfo re string textwrap unicodedata statistics
        fractions decimal numbers base64 binascii struct uuid platform keyword html pprint secrets
        fnmatch colorsys`,
      object: `warnings locale gc collections itertools functools operator heapq bisect array copy
        typing types dataclasses enum abc contextlib hashlib traceback difflib dis inspect timeit`
    },
    behaviours: {
      look: 'typing.{TypeVar,NewType} enum.auto',
      compute: 'operator.{add,sub,mul,truediv,neg,eq,lt,gt}',
      collect: `collections.{Counter,deque,OrderedDict} heapq.{nlargest,nsmallest}`,
      pick: 'functools.reduce bisect.{bisect,bisect_left,bisect_right}',
      lazy: `heapq.merge itertools.{count,cycle,chain,islice,accumulate,compress,dropwhile,
        takewhile,filterfalse}`,
      zip: `itertools.{product,permutations,combinations,combinations_with_replacement,zip_longest,
        pairwise,batched}`,
      wrap: `functools.{partial,cache,lru_cache,singledispatch} contextlib.contextmanager
        dataclasses.field`,
      identity: `functools.{wraps,total_ordering} dataclasses.dataclass abc.abstractmethod
        typing.{final,overload,runtime_checkable} enum.unique`,
      state: 'decimal.getcontext',
      mutate: `heapq.{heappush,heappop,heapify,heapreplace,heappushpop} bisect.{insort,insort_left,
        insort_right} operator.{setitem,delitem,iadd,isub,imul,ior,iand,iconcat,methodcaller}`,
      fresh: 'copy.deepcopy',
      reflect: `inspect.{currentframe,stack} typing.get_type_hints gc.{get_objects,get_referrers}`
    },
    standard: `math cmath time datetime calendar zoneinfo re string textwrap unicodedata statistics
      fractions decimal numbers base64 binascii struct uuid platform keyword html pprint secrets fnmatch
      colorsys warnings locale gc collections itertools functools operator heapq bisect array copy
      typing types dataclasses enum abc contextlib hashlib traceback difflib dis inspect timeit xml
      argparse signal atexit weakref configparser email getpass importlib contextvars errno graphlib
      hmac mimetypes sched stat sysconfig`,
    feelEnvironment: 'platform warnings locale',
    feltEverywhere: 'warnings locale gc',
    constants: 'math.{nan,inf,pi,e}',
    readOnly: 'most_common total hexdigest digest strftime'
  }
};
