/** Python's built-in functions, and the modules `io` and `sys`. */
import { type Library, OPENS, WRITES_FIRST } from './library';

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
    dis.dis inspect.{getsource,signature,getdoc}`
};
