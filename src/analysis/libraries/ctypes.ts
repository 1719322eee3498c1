/** Calls of the C library and of Windows through `ctypes`, which no wrapper sees. */
import { type Library, type Rule } from './library';

const LIBRARY = 'ctypes.CDLL()';
const WRITES: Rule = { effect: 'write', target: [0], enforceable: false };
const DELETES: Rule = { ...WRITES, effect: 'delete' };

export const ctypes: Library = {
  synonyms: {
    [LIBRARY]: `ctypes.{PyDLL,WinDLL}() ctypes.{cdll,pydll,windll}.LoadLibrary()
      ctypes.cdll.msvcrt ctypes.windll.kernel32`
  },
  effects: [
    [
      `${LIBRARY}.{unlink,remove,rmdir,DeleteFileA,DeleteFileW,RemoveDirectoryW}`,
      DELETES
    ],
    [`${LIBRARY}.unlinkat`, { effect: 'delete', enforceable: false }],
    [`${LIBRARY}.{creat,truncate,mkdir,chmod,chown,CreateDirectoryW}`, WRITES],
    [`${LIBRARY}.fopen`, { ...WRITES, when: 'mode', mode: [1] }],
    [`${LIBRARY}.{link,symlink,CopyFileW}`, { ...WRITES, target: [1] }],
    [
      `${LIBRARY}.{rename,MoveFileW,MoveFileExW}`,
      { ...WRITES, target: [1] },
      DELETES
    ],
    [
      `${LIBRARY}.{system,popen,execl,execlp,execv,execve,execvp}`,
      { effect: 'process', command: [0], enforceable: false }
    ],
    [`${LIBRARY}.{fork,kill}`, { effect: 'process', enforceable: false }]
  ],
  results: { text: 'ctypes.{c_char_p,c_wchar_p}()' },
  dataflow: { standard: 'ctypes' }
};
