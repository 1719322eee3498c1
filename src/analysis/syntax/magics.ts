/** What kind of thing each of IPython's magics does. */
import { words } from '../util/words';

type MagicRole =
  /** Runs Python in the notebook's namespace. */
  | 'python'
  /** Runs Python inside a function of its own. */
  | 'timer'
  | 'shell'
  /** Writes the file that it names. */
  | 'file'
  | 'sql'
  /** Changes a setting that any later cell may feel. */
  | 'setting'
  /** Changes how figures are drawn. */
  | 'plotting'
  /** Only shows something. */
  | 'display'
  /** May read or bind any name. So may a magic that is not listed. */
  | 'opaque';

const NAMES: Record<MagicRole, string> = {
  python: 'time prun capture memit lprun mprun snakeviz pyinstrument',
  timer: 'timeit',
  shell: `! sx system sc pip conda mamba micromamba uv bash sh cmd script perl ruby
    python python2 python3 pypy ls ll lf lk lx ldir cat cp mv rm mkdir rmdir man more less`,
  file: 'writefile file',
  sql: 'sql',
  setting: `cd pushd popd env set_env precision pprint xmode config load_ext reload_ext
    unload_ext autoreload aimport autoawait automagic autocall colors pdb alias unalias gui`,
  plotting: 'matplotlib',
  display: `? pinfo pinfo2 pdoc pdef psource pfile pycat pwd dirs lsmagic magic quickref
    html HTML markdown latex svg SVG javascript js clear autosave`,
  opaque: `run load loadpy store reset reset_selective xdel who whos who_ls history hist
    pylab debug rerun recall macro save tb psearch edit`
};

export const MAGICS: ReadonlyMap<string, MagicRole> = new Map(
  Object.entries(NAMES).flatMap(([role, names]) =>
    words(names).map(name => [name, role as MagicRole] as const)
  )
);

/** These need their `%%`; any other also works bare, alone in a cell. */
export const CELL_ONLY = new Set(
  words(`capture bash sh cmd script perl ruby python python2 python3 pypy writefile file
    sql html HTML markdown latex svg SVG javascript js`)
);

/** The options in front of a magic's Python, such as `-n 10 -r3 -q`. */
export const OPTIONS = /^(?:(?:-[nrpvlsTDfui]\s+\S+|--?[a-zA-Z]\S*)(?:\s+|$))*/;

export function roleOf(name: string): MagicRole {
  return MAGICS.get(name) ?? 'opaque';
}
