/** The modules `os`, `glob` and `tempfile`. */
import { FIRST, type Library, WRITES_FIRST, WRITES_SECOND } from './library';

export const os: Library = {
  effects: [
    ['os.{mkdir,makedirs,chmod,chown,truncate,utime,mkfifo}', WRITES_FIRST],
    ['os.{link,symlink}', WRITES_SECOND],
    [
      'os.{rename,renames,replace}',
      { ...WRITES_SECOND, tree: 'unless-extension' },
      { effect: 'delete', target: [0, 'src'], tree: 'unless-extension' }
    ],
    [
      'os.{remove,unlink,rmdir,removedirs}',
      { effect: 'delete', target: FIRST }
    ],
    [
      'os.{system,popen,posix_spawn,posix_spawnp} os.exec{l,le,lp,lpe,v,ve,vp,vpe}',
      { effect: 'process', command: [0, 'command', 'cmd'] }
    ],
    ['os.spawn{l,le,lp,lpe,v,ve,vp,vpe}', { effect: 'process', command: [1] }],
    ['os.{fork,forkpty,kill,killpg,startfile}', { effect: 'process' }],
    ['{os,contextlib}.chdir']
  ],
  results: {
    scratch: `os.devnull tempfile.{mkdtemp,mkstemp,TemporaryDirectory,TemporaryFile,
      NamedTemporaryFile,SpooledTemporaryFile}()`,
    handle: 'os.fdopen()',
    text: 'os.{fspath,path.normpath}()',
    join: 'os.path.join()',
    absolute: 'os.path.{abspath,realpath}()',
    expanduser: 'os.path.expanduser()',
    cwd: 'os.getcwd()',
    separator: 'os{,.path}.sep',
    dirname: 'os.path.dirname()',
    basename: 'os.path.basename()',
    splitext: 'os.path.splitext()',
    glob: 'glob.{glob,iglob}()',
    names: 'os.listdir()'
  },
  dataflow: {
    families: { value: 'os.path', object: 'os glob tempfile' },
    behaviours: { look: 'os.{getcwd,getenv,getpid,cpu_count}' },
    standard: 'os glob tempfile',
    feelEnvironment: 'os glob tempfile'
  }
};
