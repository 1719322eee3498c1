import type { Effect } from '../../core/facts/facts';
import { paths, wordSet } from '../words';

/**
 * The calls that have effects. `a.b` is what that dotted name imports, `a.B()`
 * is what calling it returns, and `.m` is a method of any object.
 */

/** An argument by position and keywords, or the object whose method it is. */
export type Slot = 'self' | readonly [position: number | null, ...string[]];

export interface Rule {
  readonly effect: Effect;
  /** Where the path, URL or host stands. A write to a URL is `network`. */
  readonly target?: Slot;
  readonly when?:
    /** The target is given, and is not `None`. */
    | 'given'
    | 'url'
    /** The target is spelled out and looks like a file's name. */
    | 'filename'
    /** The argument at `mode` opens for writing. */
    | 'mode'
    /** The first argument is SQL that changes something. */
    | 'change'
    /** There is one argument: the method of a string that has this name takes two. */
    | 'alone'
    /** The object is a file that other code opened. */
    | 'inherited';
  readonly mode?: Slot;
  /** What the library adds to a path that lacks it; null if that cannot be known. */
  readonly extension?: string | null;
}

const PATH_KEYWORDS =
  paths(`path path_or_buf path_or_buffer buf file filename fname
  filepath name fp f excel_writer where sink file_name workbook base_dir root_path fileobj`);
const FIRST: Slot = [0, ...PATH_KEYWORDS];
const SECOND: Slot = [1, 'dst', ...PATH_KEYWORDS];
const MODE: Slot = [1, 'mode'];
const URL: Slot = [0, 'url', 'fullurl'];
const HOST: Slot = [0, 'host', 'address'];
const VERBS = '{get,post,put,patch,delete,head,options}';
const HTTP = `{requests,requests.Session(),requests.session(),httpx,httpx2,httpx.Client(),
  httpx.AsyncClient(),httpx2.Client(),httpx2.AsyncClient(),aiohttp.ClientSession()}`;
const POOLS = '{multiprocessing,multiprocessing.get_context()}';

export const PATH = 'pathlib.Path()';

const ROWS: readonly (readonly [string, ...Rule[]])[] = [
  // Files
  [
    `open {io,codecs,gzip,bz2,lzma,tarfile,fsspec,aiofiles}.open io.FileIO gzip.GzipFile
     bz2.BZ2File zipfile.ZipFile tarfile.TarFile h5py.File netCDF4.Dataset`,
    { effect: 'write', target: FIRST, when: 'mode', mode: MODE }
  ],
  [
    `${PATH}.open`,
    { effect: 'write', target: 'self', when: 'mode', mode: [0, 'mode'] }
  ],
  [
    'numpy.memmap',
    { effect: 'write', target: FIRST, when: 'mode', mode: [2, 'mode'] }
  ],
  [
    `{open(),${PATH}.open()}.{write,writelines,truncate}`,
    { effect: 'write', target: 'self', when: 'inherited' }
  ],
  [
    `os.{mkdir,makedirs,chmod,chown,truncate,utime,mkfifo} shutil.chown
     logging.FileHandler logging.handlers.{RotatingFileHandler,TimedRotatingFileHandler}`,
    { effect: 'write', target: FIRST }
  ],
  [
    'logging.basicConfig',
    { effect: 'write', target: [null, 'filename'], when: 'given' }
  ],
  [
    'shutil.{copy,copy2,copyfile,copytree,copymode,copystat} os.{link,symlink}',
    { effect: 'write', target: SECOND }
  ],
  ['shutil.unpack_archive', { effect: 'write', target: [1, 'extract_dir'] }],
  ['shutil.make_archive shelve.open', { effect: 'write' }],
  [
    '{zipfile.ZipFile,tarfile.open,tarfile.TarFile}().extractall',
    { effect: 'write', target: FIRST }
  ],
  [
    '{zipfile.ZipFile,tarfile.open,tarfile.TarFile}().extract',
    { effect: 'write', target: SECOND }
  ],
  [
    'os.{rename,renames,replace} shutil.move',
    { effect: 'write', target: SECOND },
    { effect: 'delete', target: [0, 'src'] }
  ],
  [
    `${PATH}.{rename,replace}`,
    { effect: 'write', target: [0, 'target'], when: 'alone' },
    { effect: 'delete', target: 'self', when: 'alone' }
  ],
  [
    `.{write_text,write_bytes,mkdir,symlink_to,hardlink_to} ${PATH}.{touch,chmod}`,
    { effect: 'write', target: 'self' }
  ],
  [
    'os.{remove,unlink,rmdir,removedirs} shutil.rmtree',
    { effect: 'delete', target: FIRST }
  ],
  ['.{unlink,rmdir}', { effect: 'delete', target: 'self' }],

  // Data and figures
  [
    `.{to_csv,to_json,to_parquet,to_excel,to_pickle,to_feather,to_hdf,to_stata,to_orc,to_xml,
     to_html,to_latex,to_markdown,to_string,to_netcdf,to_zarr,to_file,tofile,write_csv,
     write_json,write_ndjson,write_parquet,write_ipc,write_ipc_stream,write_avro,write_excel,
     write_delta,sink_csv,sink_parquet,sink_ipc,sink_ndjson,write_html,write_image,
     save_pretrained,save_model,save_weights}`,
    { effect: 'write', target: FIRST, when: 'given' }
  ],
  // Unlike the methods of those names, these take the figure first.
  ['plotly.io.to_{html,json}'],
  ['plotly.io.write_{html,json,image}', { effect: 'write', target: SECOND }],
  ['.save', { effect: 'write', target: FIRST, when: 'filename' }],
  ['numpy.save', { effect: 'write', target: FIRST, extension: '.npy' }],
  [
    'numpy.{savez,savez_compressed}',
    { effect: 'write', target: FIRST, extension: '.npz' }
  ],
  [
    '{,matplotlib.pyplot}.savefig scipy.io.savemat scipy.sparse.save_npz',
    { effect: 'write', target: FIRST, extension: null }
  ],
  [
    `numpy.savetxt pandas.{ExcelWriter,HDFStore} matplotlib.{pyplot,image}.imsave cv2.imwrite
     matplotlib.backends.backend_pdf.PdfPages imageio.{imwrite,imsave,mimsave}
     scipy.io.wavfile.write soundfile.write skimage.io.imsave
     pyarrow.parquet.ParquetWriter pyarrow.csv.CSVWriter
     pyarrow.ipc.{new_file,new_stream}`,
    { effect: 'write', target: FIRST }
  ],
  [
    `torch.save torch.jit.save joblib.dump pandas.to_pickle safetensors.torch.save_file
     networkx.write_{gml,graphml,gexf,edgelist,adjlist}
     pyarrow.parquet.{write_table,write_to_dataset,write_metadata} pyarrow.feather.write_feather
     pyarrow.csv.write_csv pyarrow.orc.write_table pyarrow.dataset.write_dataset`,
    { effect: 'write', target: [1, 'dest', 'output_file', ...PATH_KEYWORDS] }
  ],
  ['torch.onnx.export', { effect: 'write', target: [2, 'f'] }],

  // Databases
  [
    '{sqlite3,duckdb}.connect(){,.cursor()}.{execute,executemany,executescript,sql}',
    { effect: 'write', target: 'self', when: 'change' }
  ],
  ['.to_sql', { effect: 'write', target: [1, 'con'] }],
  ['.write_database', { effect: 'write', target: [1, 'connection'] }],
  [
    `{psycopg2,psycopg,pyodbc,pymysql,MySQLdb,mysql.connector,mariadb,pymssql,oracledb,
     cx_Oracle,asyncpg,pg8000,snowflake.connector,redshift_connector,trino.dbapi,
     databricks.sql}.connect{,().execute,().cursor().execute,().cursor().executemany}
     pymongo.MongoClient redis.{Redis,StrictRedis,from_url} asyncpg.create_pool
     elasticsearch.Elasticsearch google.cloud.bigquery.Client clickhouse_connect.get_client`,
    { effect: 'network', target: [null, 'host'] }
  ],
  ['sqlalchemy.create_engine', { effect: 'network', target: URL, when: 'url' }],
  [
    `sqlalchemy.create_engine().{connect,begin}`,
    { effect: 'network', target: 'self', when: 'url' }
  ],
  [
    'pandas.{read_sql,read_sql_query,read_sql_table} polars.{read_database,read_database_uri}',
    { effect: 'network', target: [1, 'con', 'connection', 'uri'], when: 'url' }
  ],

  // Processes
  [
    `subprocess.{run,call,check_call,check_output,Popen,getoutput,getstatusoutput}
     os.{system,popen,fork,forkpty,kill,killpg,startfile,posix_spawn,posix_spawnp}
     os.{exec,spawn}{l,le,lp,lpe,v,ve,vp,vpe} pty.spawn pexpect.{spawn,run}
     asyncio.create_subprocess_{exec,shell} ${POOLS}.{Pool,Process,Manager}
     multiprocessing.pool.Pool concurrent.futures.ProcessPoolExecutor
     webbrowser.{open,open_new,open_new_tab}`,
    { effect: 'process' }
  ],

  // Network
  [
    `${HTTP}.${VERBS} urllib.request.urlopen websockets.connect websocket.create_connection`,
    { effect: 'network', target: URL }
  ],
  [
    `${HTTP}.{request,stream} urllib3{,.PoolManager()}.request`,
    { effect: 'network', target: [1, 'url'] }
  ],
  [
    'urllib.request.urlretrieve',
    { effect: 'network', target: URL },
    { effect: 'write', target: [1, 'filename'], when: 'given' }
  ],
  [
    `socket.{create_connection,gethostbyname,getaddrinfo} socket.socket().{connect,connect_ex}
     http.client.{HTTPConnection,HTTPSConnection} ftplib.{FTP,FTP_TLS} smtplib.{SMTP,SMTP_SSL}
     imaplib.{IMAP4,IMAP4_SSL} poplib.{POP3,POP3_SSL} asyncio.open_connection
     paramiko.SSHClient().connect`,
    { effect: 'network', target: HOST }
  ],
  [`${HTTP}.send socket.socket().sendto`, { effect: 'network' }],
  [
    `pandas.read_{csv,table,fwf,json,html,xml,excel,parquet,feather,orc,pickle,stata,sas}
     polars.{read,scan}_{csv,parquet,ipc,ndjson,delta} numpy.{loadtxt,genfromtxt}
     pyarrow.parquet.read_table geopandas.read_file xarray.open_dataset fsspec.open
     dask.dataframe.read_{csv,parquet,json} imageio.imread skimage.io.imread`,
    {
      effect: 'network',
      target: [0, 'filepath_or_buffer', 'io', 'source', ...PATH_KEYWORDS],
      when: 'url'
    }
  ]
];

export const RULES = new Map<string, Rule[]>();
for (const [names, ...rules] of ROWS) {
  for (const name of paths(names)) {
    RULES.set(name, [...(RULES.get(name) ?? []), ...rules]);
  }
}

/** Shell escapes by another spelling. */
export const SHELL_CALLS = new Set(
  paths('get_ipython().{system,system_raw,system_piped,getoutput}')
);

/** Calls that run the magic which their first argument names. */
export const MAGIC_CALLS = new Set(
  paths('get_ipython().{run_line_magic,run_cell_magic,magic}')
);

/** Other spellings of what the rules name. */
export const SYNONYMS = new Map([
  ...paths(`pathlib.{PosixPath,WindowsPath}() pathlib.Path.{home,cwd}() ${PATH}.parent
    ${PATH}.{resolve,absolute,expanduser,joinpath,with_name,with_stem,with_suffix,relative_to}()`).map(
    name => [name, PATH] as const
  ),
  ['IPython.get_ipython', 'get_ipython'],
  ['IPython.core.getipython.get_ipython', 'get_ipython'],
  ['builtins.open', 'open'],
  ['pylab', 'matplotlib.pyplot'],
  ['torch.multiprocessing', 'multiprocessing']
]);

export const YIELD_PATHS = new Set(paths(`${PATH}.{glob,rglob,iterdir}()`));

/** What a name means by custom, where the notebook does not say: the kernel may have it already. */
export const CUSTOMARY = new Map([
  ['np', 'numpy'],
  ['pd', 'pandas'],
  ['pl', 'polars'],
  ['plt', 'matplotlib.pyplot'],
  ['Path', 'pathlib.Path']
]);

/** Places where writing harms nothing. */
export const SCRATCH = new Set(
  paths(`io.{BytesIO,StringIO}() sys.{stdout,stderr} os.devnull pyarrow.BufferOutputStream()
    tempfile.{mkdtemp,mkstemp,TemporaryDirectory,TemporaryFile,NamedTemporaryFile,
    SpooledTemporaryFile}()`)
);
export const SCRATCH_NAMES = wordSet(
  ':memory: /dev/null sqlite:// sqlite:///:memory:'
);

/** Calls whose result stands for the place that their first argument names. */
export const WRAPPERS = new Set(
  paths(`str open os.fspath os.fdopen {io,gzip,bz2,lzma,codecs}.open io.TextIOWrapper
    {sqlite3,duckdb}.connect sqlalchemy.{create_engine,text} urllib.request.Request
    pandas.{ExcelWriter,HDFStore} matplotlib.backends.backend_pdf.PdfPages`)
);
/** Methods whose result stands for the same place as their object. */
export const SAME_PLACE = wordSet('cursor connect begin open as_posix');
/** Calls that join their arguments into a path. */
export const JOINERS = new Set(
  paths('pathlib.{Path,PosixPath,PurePath} os.path.join')
);

/** Calls that look at a function without calling it. */
export const INSPECTORS = new Set(
  paths(`print help type repr str id dir callable isinstance issubclass hasattr display
    IPython.display.display dis.dis inspect.{getsource,signature,getdoc} show_doc`)
);

/** Decorators that call the function there and then. */
export const EAGER_DECORATORS = wordSet('interact interact_manual');

/** Names and attributes through which code can reach a function without naming it. */
export const REFLECTION = wordSet(
  `globals locals vars eval exec __main__ user_ns user_global_ns f_globals __globals__
   doctest pytest ipytest run_cell`
);
