// Seeded runs of a notebook that suffer closes, reloads, stalls, edits, stops and kernel deaths.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { KernelAPI } from '@jupyterlab/services';
import { expect, vi } from 'vitest';
import { settingsFor, type TestServer } from '../support/server';
import { Page, quietly } from './page';
import { startProxy } from './proxy';

const MISHAPS = [
  'close',
  'reload',
  'crash',
  'stall',
  'cut',
  'edit',
  'stop',
  'save',
  'death'
] as const;
type Mishap = (typeof MISHAPS)[number];

/** After this, a run has hung. */
const WAIT = { timeout: 90_000, interval: 20 };

/** The kernel's own log is the truth against which the page is checked. */
const SET_UP = `
import os, time
def note(*words):
    with open(log, 'a') as file: file.write(' '.join(map(str, words)) + '\\n')
def work(cell, version, seconds):
    global current
    current = (cell, version)
    note('start', *current)
    print(cell, version, 'first', flush=True)
    until = time.monotonic() + seconds
    while time.monotonic() < until:
        time.sleep(0.01)
        if os.path.exists(log + '.die'):
            note('died', *current); time.sleep(0.3); os._exit(1)
    display({'text/plain': f'{cell} {version} second\\n'}, raw=True)
    print(cell, version, 'third')
def ended(result):
    global current
    if current:
        note('ok' if result.success else type(result.error_in_exec).__name__, *current)
    current = None
current = None
get_ipython().events.register('post_run_cell', ended)`;

function randomOf(seed: number) {
  let state = (seed * 2654435761 + 1) % 2147483647;
  return (below: number) => (state = (state * 48271) % 2147483647) % below;
}

export function scenarioOf(seed: number) {
  const random = randomOf(seed);
  const seconds = Array.from(
    { length: 4 + random(3) },
    () => [0, 0, 0.05, 0.3][random(4)]
  );
  seconds[1 + random(2)] = 0.4;
  const mishaps = Array.from({ length: 1 + random(3) }, (_, at) => ({
    // So that any nine seeds in a row have each kind.
    kind: MISHAPS[
      (at ? random(MISHAPS.length) : seed) % MISHAPS.length
    ] as Mishap,
    afterMs: random(250),
    awayMs: random(900),
    cell: random(seconds.length),
    isSameBrowser: random(2) === 0
  }));
  return { seconds, mishaps, isStock: random(5) === 0 };
}

const textOf = ({ outputs }) =>
  outputs
    .map(output => output.text ?? output.data?.['text/plain'] ?? '')
    .join('');

/** Runs scenarios one after another, on one kernel for as long as that lives. */
export class Lane {
  private _bystander:
    Awaited<ReturnType<TestServer['startKernel']>> | undefined;

  constructor(private readonly _server: TestServer) {}

  async run(seed: number) {
    const { _server: server } = this;
    if (!this._bystander) {
      this._bystander = quietly(await server.startKernel());
      await this._bystander.requestExecute({ code: SET_UP }).done;
    }
    const bystander = this._bystander;
    const proxy = await startProxy(() => Number(new URL(server.url).port));
    const play = new Play(server, bystander, proxy, seed);
    let isSound = false;
    try {
      await play.perform();
      isSound = !play.hasDied();
    } catch (error: any) {
      error.message = `Seed ${seed}: ${error.message}\n${play.describe()}`;
      throw error;
    } finally {
      play.page.close(false);
      proxy.stop();
      if (!isSound) {
        this._bystander = undefined;
        bystander.dispose();
        // The server refuses while it restarts the kernel.
        await vi.waitFor(
          () => KernelAPI.shutdownKernel(bystander.id, server.settings),
          { ...WAIT, interval: 500 }
        );
      }
    }
  }
}

class Play {
  page!: Page;
  private readonly _scenario: ReturnType<typeof scenarioOf>;
  private readonly _file;
  private readonly _log: string;
  private _stops = 0;
  private _versions = 0;

  constructor(
    private readonly _server: TestServer,
    private readonly _bystander,
    private readonly _proxy: Awaited<ReturnType<typeof startProxy>>,
    seed: number
  ) {
    const { root } = _server;
    this._scenario = scenarioOf(seed);
    this._log = join(root, `${seed}.log`);
    const cells = this._scenario.seconds.map((_, cell) => ({
      source: this._source(cell, 0),
      outputs: [],
      count: null
    }));
    this._file = { path: `${seed}.ipynb`, root, cells };
    this._open();
  }

  hasDied() {
    return this._events().some(({ what }) => what === 'died');
  }

  describe() {
    const { cells, recovery, run } = this.page;
    const progress = (run ?? recovery.run)?.progress;
    const log = this._events().map(event => Object.values(event).join(' '));
    return JSON.stringify({
      ...this._scenario,
      log,
      endings: this.page.endings,
      progress,
      texts: cells.map(textOf),
      offers: recovery.offers
    });
  }

  async perform() {
    const { mishaps, isStock, seconds } = this._scenario;
    await this._bystander.requestExecute({
      code: `log = ${JSON.stringify(this._log)}`
    }).done;
    await Promise.all([this.page.kernel.info, this.page.recovery.watch()]);
    void (isStock ? this.page.runAllStock() : this.page.start('all'));
    await vi.waitUntil(() => existsSync(this._log), WAIT);
    for (const mishap of mishaps) {
      await sleep(mishap.afterMs);
      await this._suffer(mishap);
    }
    await this._settle();
    rmSync(`${this._log}.die`, { force: true });
    this._check();
    if (isStock || this.hasDied()) {
      return;
    }
    // The first may go into a connection that is still stalled.
    for (let tries = 0; tries < 2 && this.page.runState.canResume; tries++) {
      void this.page.start('resume');
      await this._settle();
    }
    this._check();
    // Once a stopped run is saved, only the browser that saw it can resume it.
    if (!mishaps.some(({ kind }) => kind === 'save')) {
      const finished = this._events().filter(
        ({ what, cell }) => what === 'ok' && cell in seconds
      );
      expect(
        finished.map(({ cell }) => Number(cell)),
        'every cell ran, in order'
      ).toEqual([...seconds.keys()]);
    }
  }

  private _source(cell: number, version: number) {
    return `work(${cell}, ${version}, ${this._scenario.seconds[cell]})`;
  }

  private _open(remembered?: unknown) {
    const settings = settingsFor(`${this._proxy.url}/`, this._server.token);
    this.page = new Page(
      this._file,
      this._bystander.model,
      settings,
      remembered
    );
  }

  private _events() {
    const text = existsSync(this._log) ? readFileSync(this._log, 'utf8') : '';
    return text
      .split('\n')
      .filter(Boolean)
      .map(line => line.split(' '))
      .map(([what, cell, version]) => ({ what, cell, version }));
  }

  private async _suffer({ kind, awayMs, cell, isSameBrowser }) {
    const { page, _proxy: proxy } = this;
    if (kind === 'close' || kind === 'reload' || kind === 'crash') {
      const remembered = page.close(kind === 'crash');
      await sleep(kind === 'reload' ? 0 : awayMs);
      this._open(kind === 'reload' || isSameBrowser ? remembered : undefined);
    } else if (kind === 'stall') {
      proxy.stall();
    } else if (kind === 'cut') {
      proxy.stall();
      await sleep(awayMs);
      proxy.cut();
    } else if (kind === 'edit') {
      page.edit(cell, this._source(cell, ++this._versions));
    } else if (kind === 'save') {
      await page.save();
    } else if (kind === 'death') {
      writeFileSync(`${this._log}.die`, '');
    } else {
      this._stops++;
      this._bystander
        .requestExecute({ code: "work('other', 0, 0.2)", stop_on_error: false })
        .done.catch(() => undefined);
      page.stop();
    }
  }

  /** Waits until the kernel and the page have nothing left to do. */
  private async _settle() {
    await vi.waitUntil(async () => {
      const { page } = this;
      await page.recovery.opened(300);
      const last = this._events().at(-1)!;
      return !page.isBusy && last.what !== 'start';
    }, WAIT);
  }

  private _check() {
    const events = this._events();
    const { cells, recovery } = this.page;
    const interrupted = events.filter(
      ({ what }) => what === 'KeyboardInterrupt'
    );
    expect(interrupted.length, 'cells interrupted').toBeLessThanOrEqual(
      this._stops
    );
    expect(interrupted.map(({ cell }) => cell)).not.toContain('other');
    for (const offer of recovery.offers) {
      recovery.accept(offer, offer.key!);
    }
    cells.forEach((cell, index) => {
      const own = events.filter(event => event.cell === String(index));
      const ends = own.findIndex(({ what }) => what === 'ok');
      expect(
        ends < 0 ? [] : own.slice(ends + 1),
        `cell ${index} ran again`
      ).toEqual([]);
      const last = own.at(-1);
      const whole = ['first', 'second', 'third']
        .map(word => `${index} ${last?.version} ${word}\n`)
        .join('');
      const text = textOf(cell);
      const least = !last
        ? 0
        : last.what === 'ok'
          ? whole.length
          : last.what === 'died'
            ? whole.indexOf('\n')
            : 0;
      const expected = last ? whole.slice(0, Math.max(least, text.length)) : '';
      expect(text, `the output of cell ${index}`).toBe(expected);
      if (last?.what === 'ok') {
        expect(cell.count, `the count of cell ${index}`).not.toBeNull();
      }
    });
  }
}

/** Returns the faults that it found. Most of a run is waiting, so several go at once. */
export async function campaign(
  server: TestServer,
  seeds: number[],
  lanes: number
) {
  const left = [...seeds];
  const faults: string[] = [];
  const work = async (lane: Lane) => {
    while (left.length) {
      await lane.run(left.shift()!).catch(error => faults.push(error.message));
    }
  };
  await Promise.all(
    Array.from({ length: lanes }, () => work(new Lane(server)))
  );
  return faults;
}
