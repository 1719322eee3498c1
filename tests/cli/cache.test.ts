// `verify --cache` and `--last-failed`, with real kernels and libraries.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { hashText } from '../../src/core/util/hash';
import { listen, PROJECT_FILE, PYTHON, Sandbox, VENV } from './sandbox';

const SEED = 20261231;

function newProject(files: Record<string, string> = {}) {
  const box = new Sandbox(files);
  box.env.XDG_CACHE_HOME = box.path('../cache');
  box.env.PYTHONDONTWRITEBYTECODE = undefined;
  return box;
}

/** Each notebook's report, by its name without the extension. */
async function verify(box: Sandbox, ...flags: string[]) {
  const common = ['verify', '--cache', '--timeout=600', '-j2'];
  const { notebooks } = await box.report(...common, ...flags);
  return Object.fromEntries<any>(
    notebooks.map((each: any) => [/(\w+)\.ipynb/.exec(each.path)![1], each])
  );
}

function outcomes(reports: Record<string, any>) {
  return Object.fromEntries(
    Object.entries(reports).map(([name, { status, cached }]) => [
      name,
      cached ? 'cached' : status
    ])
  );
}

function python(box: Sandbox, code: string) {
  execFileSync(PYTHON, ['-c', code], { cwd: box.root });
}

interface Dependency {
  /** It passes only while its input is good. */
  readonly code: string;
  set(box: Sandbox, isGood: boolean): void;
}

/** Keeps the size and the time, as a checkout or a quick edit can. */
const contents =
  (name: string, text: (digit: number) => string): Dependency['set'] =>
  (box, isGood) => {
    box.write(name, text(isGood ? 1 : 2));
    fs.utimesSync(box.path(name), 1e9, 1e9);
  };

const presence =
  (name: string, isWanted: boolean): Dependency['set'] =>
  (box, isGood) =>
    isGood === isWanted
      ? box.write(name, '')
      : fs.rmSync(box.path(name), { force: true });

const variable =
  (name: string, good: string | undefined): Dependency['set'] =>
  (box, isGood) =>
    (box.env[name] = isGood ? good : '2');

const csv = (digit: number) => `n\n${digit}\n`;

const DEPENDENCIES: Record<string, Dependency> = {
  code: {
    code: '',
    set: (box, isGood) =>
      box.notebook([`assert ${isGood ? 1 : 0}`], 'code.ipynb')
  },
  text: {
    code: "assert open('data/a.txt').read() == '1'",
    set: contents('data/a.txt', String)
  },
  large: {
    code: "assert open('data/large.txt').read()[-1] == '1'",
    set: contents('data/large.txt', digit => ' '.repeat(2 ** 21) + digit)
  },
  outside: {
    code: "assert open('../beside.txt').read() == '1'",
    set: contents('../beside.txt', String)
  },
  polars: {
    code: "import polars\nassert polars.scan_csv('data/p.csv').collect().item() == 1",
    set: contents('data/p.csv', csv)
  },
  sqlite: {
    code: "import sqlite3\nassert sqlite3.connect('data/a.db').execute('pragma user_version').fetchone() == (1,)",
    set: (box, isGood) =>
      python(
        box,
        `import sqlite3; sqlite3.connect('data/a.db').execute('pragma user_version = ${isGood ? 1 : 2}')`
      )
  },
  link: {
    code: "assert open('data/latest').read() == '1'",
    set(box, isGood) {
      fs.rmSync(box.path('data/latest'), { force: true });
      fs.symlinkSync(isGood ? 'one' : 'two', box.path('data/latest'));
    }
  },
  absent: {
    code: "import os\nassert not os.path.exists('data/stop')",
    set: presence('data/stop', false)
  },
  present: {
    code: "import pathlib\nassert pathlib.Path('data/ready').is_file()",
    set: presence('data/ready', true)
  },
  listed: {
    code: "import glob\nassert len(glob.glob('inbox/*.csv')) == 1",
    set: presence('inbox/b.csv', false)
  },
  module: {
    code: 'import helper\nassert helper.N == 1',
    set: contents('helper.py', digit => `N = ${digit}`)
  },
  optional: {
    code: "import importlib.util\nassert not importlib.util.find_spec('extra')",
    set: presence('extra.py', false)
  },
  other: {
    code: '%run data/part.ipynb\nassert n == 1',
    set: (box, isGood) =>
      box.notebook([`n = ${isGood ? 1 : 2}`], 'data/part.ipynb')
  },
  variable: {
    code: "import os\nassert os.environ['SALES' + '_REGION'] == '1'",
    set: variable('SALES_REGION', '1')
  },
  unset: {
    code: "import os\nassert 'SALES' + '_DEBUG' not in os.environ",
    set: variable('SALES_DEBUG', undefined)
  },
  prefix: {
    code: 'import tqdm.auto\nassert tqdm.tqdm(range(3)).miniters != 2',
    set: variable('TQDM_MINITERS', undefined)
  },
  native: {
    code: 'import polars\nassert polars.thread_pool_size() == 1',
    set: variable('POLARS_MAX_THREADS', '1')
  }
};

describe.runIf(process.platform === 'linux')('verify --cache', () => {
  test('a change in any kind of input reruns the notebook that reads it', async () => {
    const box = newProject({
      'data/one': '1',
      'data/two': '2',
      'inbox/a.csv': '',
      '.nbignore': 'data/'
    });
    const names = Object.keys(DEPENDENCIES);
    for (const [name, { code, set }] of Object.entries(DEPENDENCIES)) {
      box.notebook([code], `${name}.ipynb`);
      set(box, true);
    }
    const all = (outcome: (name: string) => unknown) =>
      Object.fromEntries(names.map(name => [name, outcome(name)]));
    expect(outcomes(await verify(box))).toEqual(all(() => 'passed'));

    box.env.GITHUB_RUN_NUMBER = '7';
    box.write('notes.txt', '');
    box.write('unused.py', '');
    expect(outcomes(await verify(box))).toEqual(all(() => 'cached'));

    let state = SEED;
    const lots = all(() => (state = (state * 48271) % 2147483647) % 2);
    let mended: string[] = [];
    for (const lot of [0, 1]) {
      const broken = names.filter(name => lots[name] === lot);
      broken.forEach(name => DEPENDENCIES[name].set(box, false));
      const expected = all(name => {
        if (broken.includes(name) || mended.includes(name)) {
          return broken.includes(name) ? 'failed' : 'passed';
        }
        // Both load polars, and so feel its variable.
        const feels =
          name === 'polars' && [...broken, ...mended].includes('native');
        return feels ? 'passed' : 'cached';
      });
      expect(outcomes(await verify(box))).toEqual(expected);
      broken.forEach(name => DEPENDENCIES[name].set(box, true));
      mended = broken;
    }
  }, 300_000);

  test('flags, grants, packages and the interpreter count, and the place does not', async () => {
    const files = { 'data.csv': '1', 'helper.py': 'N = 1' };
    const [first, second] = [newProject(files), newProject(files)];
    const [version] = fs.readdirSync(`${VENV}/lib`);
    const packages = `.venv/lib/${version}/site-packages`;
    for (const box of [first, second]) {
      execFileSync(PYTHON, ['-m', 'venv', '--without-pip', box.path('.venv')]);
      box.write(
        `${packages}/paths.pth`,
        `${VENV}/lib/${version}/site-packages\n${box.path('src')}\n`
      );
      box.write('src/sales.py', '');
      box.env.IPYTHONDIR = box.env.JUPYTER_DATA_DIR = undefined;
      box.env.HOME = first.path('../home');
      box.env.XDG_CACHE_HOME = undefined;
      box.env.SALES_FOLDER = box.root;
      box.notebook([
        "import helper, os, sales\nopen(os.environ['SALES_FOLDER'] + '/data.csv').read()"
      ]);
      box.notebook([`open('${first.path('data.csv')}').read()`], 'b.ipynb');
    }
    fs.mkdirSync(first.path('../home'));
    expect(outcomes(await verify(first))).toEqual({ a: 'passed', b: 'passed' });
    fs.renameSync(
      first.path('.nbwarden_cache'),
      second.path('.nbwarden_cache')
    );
    fs.rmSync(first.root, { recursive: true });
    fs.rmSync(first.path('../home/.ipython'), { recursive: true });
    const moved = await verify(second);
    expect(moved.a.ranBecause).toBeUndefined();
    expect(outcomes(moved)).toEqual({ a: 'cached', b: 'failed' });

    const reason = async (...flags: string[]) =>
      (await verify(second, 'a.ipynb', ...flags)).a.ranBecause;
    second.write(`${packages}/sales-2.0.dist-info/METADATA`, '');
    expect(await reason()).toBe(
      `the modules or packages in ${packages} have changed`
    );
    const policy = { allow: ['save'] };
    second.write(PROJECT_FILE, JSON.stringify({ version: 1, policy }));
    expect(await reason()).toBe('its grants or approvals have changed');
    expect(await reason('--skip-tag=slow')).toBe('the flags have changed');
    second.write(`${packages}/paths.pth`, '');
    // Without ipykernel there, the notebook gets nbwarden's own Python.
    expect(await reason('--skip-tag=slow')).toBe(
      `${VENV}/pyvenv.cfg has changed`
    );
  }, 300_000);

  test.for([['--ok-effects=write,delete,network'], ['--no-safe']])(
    'a run is kept only if the next would find all as it did: %s',
    async ([flag]) => {
      const box = newProject({
        'log.txt': '',
        'same.txt': '1',
        'out.txt': '1'
      });
      const port = await listen(socket => socket.destroy());
      const cases = {
        network: `import socket\nsocket.create_connection(('127.0.0.1', ${port})).close()`,
        process:
          "import ctypes\ngetattr(ctypes.CDLL(None), 'sys' + 'tem')(b'true')",
        appends: "open('log.txt', 'a').write('x')",
        creates: "open('new.txt', 'x').close()",
        times: "import os\nos.path.getmtime('same.txt')",
        tagged: { source: '1', metadata: { tags: ['no-cache'] } },
        rewrites: "with open('out.txt', 'w') as f: f.write('1')",
        temporary:
          "import tempfile, os\nfolder = tempfile.mkdtemp()\nos.symlink(os.path.abspath('same.txt'), folder + '/a')\nopen(folder + '/a').read()"
      };
      for (const [name, cell] of Object.entries(cases)) {
        box.notebook([cell], `${name}.ipynb`);
      }
      box.env.TMPDIR = box.path('..');
      const cold = await verify(box, flag);
      const refusals = Object.entries(cold).map(([name, report]) => [
        name,
        report.notCachedBecause ?? report.status
      ]);
      expect(Object.fromEntries(refusals)).toEqual({
        network: 'it used the network',
        process: 'it started a process (sh)',
        appends: 'log.txt changed while it ran',
        creates: 'new.txt changed while it ran',
        times: 'it asked for the time of a file',
        tagged: 'it had a cell tagged no-cache',
        rewrites: 'passed',
        temporary: 'passed'
      });
      const kept = [flag, 'rewrites.ipynb', 'temporary.ipynb'];
      expect(Object.values(outcomes(await verify(box, ...kept)))).toEqual([
        'cached',
        'cached'
      ]);
      fs.rmSync(box.path('out.txt'));
      box.write('same.txt', '2');
      expect(await verify(box, ...kept)).toMatchObject({
        rewrites: { ranBecause: 'out.txt is gone' },
        temporary: { ranBecause: 'same.txt has changed' }
      });
      expect(box.read('out.txt')).toBe('1');
    }
  );

  test('a notebook runs if one that runs beside it changes its input', async () => {
    const box = newProject({ 'total.txt': '1' });
    const writer = (total: number) =>
      box.notebook([`with open('total.txt', 'w') as f: f.write('${total}')`]);
    box.notebook(['1']);
    box.notebook(["assert open('total.txt').read() == '1'"], 'b.ipynb');
    await verify(box, '--ok-writes=total.txt');
    writer(2);
    expect(outcomes(await verify(box, '--ok-writes=total.txt'))).toEqual({
      a: 'passed',
      b: 'failed'
    });
  });

  test('it holds no secret, says why a notebook ran, and survives damage', async () => {
    const box = newProject();
    const secret = (box.env.SALES_TOKEN = 'a-secret-value');
    const read = "import os\ntoken = os.environ['SALES_TOKEN']";
    const raises = { tags: ['raises-exception'] };
    box.notebook([
      read,
      { source: 'print(token); raise ValueError(token)', metadata: raises }
    ]);
    box.notebook([read, 'os.path.exists(token)'], 'b.ipynb');
    const run = async () =>
      (await box.run('verify', '--cache', '--verbose')).stdout;
    expect(await run()).toContain(
      'Ran b.ipynb: it is not in the cache.\n  Not cached: it used a secret in a name.'
    );
    const stored = ['notebooks', 'inputs'].flatMap(folder =>
      box
        .list(`.nbwarden_cache/${folder}`)
        .map(name => `.nbwarden_cache/${folder}/${name}`)
    );
    expect(stored.filter(name => box.read(name)!.includes(secret))).toEqual([]);

    fs.rmSync(box.path('b.ipynb'));
    box.notebook(['1'], 'b.ipynb');
    const saved = box.json();
    saved.cells[0].execution_count = 5;
    box.write('a.ipynb', JSON.stringify(saved));
    expect(await run()).toMatch(
      /passed a\.ipynb \(cached\)[^]*2 passed \(1 cached\)/
    );
    for (const name of stored.filter(each => each.includes('inputs'))) {
      box.write(name, box.read(name)!.replace(/\[\{.*?\},/, '['));
    }
    expect(await run()).toContain(
      'Ran a.ipynb: a part of the cache is missing or damaged.'
    );
    expect(await run()).toContain('2 passed (2 cached)');
  });

  test('saved outputs count with --compare', async () => {
    const box = newProject();
    box.notebook([{ source: "print(1, end='')", saved: '1' }]);
    await verify(box, '--compare');
    expect(outcomes(await verify(box, '--compare')).a).toBe('cached');
    box.notebook([{ source: "print(1, end='')", saved: '2' }]);
    expect(outcomes(await verify(box, '--compare')).a).toBe('failed');
  });

  test('parameters and secrets count', async () => {
    const box = newProject();
    box.notebook([
      { source: "n = 0\nPIN = ''", metadata: { tags: ['parameters'] } },
      "assert (n, PIN) == (1, 'open-up')"
    ]);
    const outcome = async (n: number, PIN: string) => {
      box.write('values.yaml', `n: ${n}`);
      box.env.PIN = PIN;
      const { a } = await verify(box, '-f', 'values.yaml', '--secret', 'PIN');
      return a.cached ? 'cached' : `${a.status}: ${a.ranBecause}`;
    };
    const changed = 'failed: its parameters have changed';
    await outcome(1, 'open-up');
    expect(await outcome(1, 'open-up')).toBe('cached');
    expect(await outcome(2, 'open-up')).toBe(changed);
    await outcome(1, 'open-up');
    expect(await outcome(1, 'stay-shut')).toBe(changed);
  });

  test('a replayed call depends on its recording', async () => {
    const box = newProject();
    const url = `http://127.0.0.1:${await listen(each => each.destroy())}/`;
    box.notebook([`import httpx2\nassert httpx2.get('${url}').text == '1'`]);
    const outcome = async (response: string) => {
      const key = hashText(`${url}False`).slice(0, 8);
      box.write('cachy.jsonl', JSON.stringify({ key, response }));
      const flags = ['--replay-http', '--cache-domains=127.0.0.1'];
      return outcomes(await verify(box, ...flags)).a;
    };
    expect(await outcome('1')).toBe('passed');
    expect(await outcome('1')).toBe('cached');
    expect(await outcome('2')).toBe('failed');
  });

  test("a kernelspec's command and variables count", async () => {
    const box = newProject();
    const argv = [
      PYTHON,
      '-m',
      'ipykernel_launcher',
      '-f',
      '{connection_file}'
    ];
    const install = (N: string) =>
      box.kernelspec('sales', 'python', argv, { env: { N } });
    box.notebook(["import os\nassert os.environ['N'] == '1'"], 'a.ipynb', {
      kernelspec: { name: 'sales', language: 'python' }
    });
    install('1');
    expect((await verify(box)).a.notCachedBecause).toBeUndefined();
    box.notebook([], 'new.ipynb');
    expect(outcomes(await verify(box)).a).toBe('cached');
    install('2');
    expect(outcomes(await verify(box)).a).toBe('failed');
  });
});

test('--last-failed takes those that failed, and all once none has', async () => {
  const box = newProject();
  box.notebook(['1']);
  box.notebook(["open('data.csv')"], 'b.ipynb');
  const taken = async (...flags: string[]) =>
    (await box.report('verify', '--last-failed', ...flags)).notebooks;
  expect((await box.run('verify')).code).toBe(1);
  expect(box.list()).toEqual(['a.ipynb', 'b.ipynb', 'pyproject.toml']);
  box.write('data.csv', '');
  expect(await taken()).toMatchObject([{ path: 'b.ipynb', status: 'passed' }]);
  expect(await taken('--list-only')).toEqual(['a.ipynb', 'b.ipynb']);
});
