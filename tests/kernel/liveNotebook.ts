import type { Cell } from '../../src/core/notebook/notebook';
import type { Choice, RunOptions } from '../../src/core/run/host';
import { RunState } from '../../src/core/run/runState';
import { Run } from '../../src/core/run/run';
import { staleCells } from '../../src/core/stale/staleCells';
import { describeCause } from '../../src/core/stale/wording';
import { systemClock } from '../../src/core/util/clock';
import { ENGLISH } from '../../src/core/util/translator';
import {
  type KernelLog,
  readLog,
  startLog,
  untilCompared
} from '../../src/kernel/kernelLog';
import { KernelRunner } from '../../src/kernel/runner';
import { SOURCES } from '../../src/kernel/sources.generated';
import { analyzer } from '../analysis/analyzer';

const NAMES = `[n for n in globals() if n[0] != '_' and n not in get_ipython().user_ns_hidden]`;
/** And the kernel's process id, which a warning shows in a cell's path. */
const ADDRESS = /0x[0-9a-f]+|ipykernel_\d+/g;

/** A notebook on a real kernel, which a test edits and runs as a person would. It goes by the kernel's own log. */
export class LiveNotebook {
  readonly path = 'a.ipynb';
  revision = 0;
  allowsErrors = false;
  /** By cell, what it shows. */
  readonly shown = new Map<string, string>();
  private readonly runState = new RunState();
  private start = 0;
  private kernelLog: KernelLog | undefined;

  private constructor(
    private readonly kernel,
    private readonly root: string,
    readonly list: Cell[]
  ) {}

  /** Clears the kernel's variables, which is far quicker than a restart. */
  static async open(kernel, root: string, cells: readonly Cell[]) {
    const notebook = new LiveNotebook(kernel, root, [...cells]);
    await notebook.execute(`[globals().__delitem__(n) for n in ${NAMES}]`);
    await notebook.runner().prepare({
      busyLimit: null,
      signal: new AbortController().signal,
      onPhase() {}
    });
    await startLog(kernel, SOURCES);
    notebook.start = (await readLog(kernel, systemClock))!.total;
    return notebook;
  }

  metadata = () => ({ execution: { allow_errors: this.allowsErrors } });
  cells = () => [...this.list];
  cell = (key: string) => this.list.find(cell => cell.key === key);
  setCellMetadata() {}
  outputs = () => [];
  savedOutline = () => ({ errors: [], hasOutput: false });
  appendOutput() {}

  edit(number: number, source: string): void {
    this.list[number - 1] = { ...this.list[number - 1], source };
    this.revision++;
  }

  async shiftEnter(cell: Cell): Promise<void> {
    await this.send(cell, {}).done;
  }

  async run(choice: Choice, options: Partial<RunOptions> = {}) {
    await this.readExecutionLog();
    const host = {
      notebook: this,
      runner: this.runner(),
      queue: { ahead: 50, alone: false },
      clock: systemClock,
      places: { root: this.root, folder: this.root },
      advice: () => '',
      runState: this.runState,
      analyzer: async () => analyzer,
      safety: () => null
    };
    return new Run(host, {
      choice,
      defaultTimeout: 0,
      keepGoing: false,
      skipTags: [],
      fingerprints: 'ignore',
      hold: true,
      localImports: false,
      outputs: false,
      ...options
    }).done;
  }

  /** Each as its number, its reason and its cause. */
  async stale(): Promise<string[]> {
    await this.readExecutionLog();
    const { executionLog } = this.runState;
    const subject = {
      cells: this.list,
      metadata: this.metadata(),
      skipTags: [],
      analyzer,
      executionLog
    };
    return (await staleCells(subject)).map(
      ({ index, reason, cause }) =>
        `${index + 1} ${reason}: ${describeCause(ENGLISH, cause())}`
    );
  }

  async forgetModules(...names: string[]): Promise<void> {
    const modules = "__import__('sys').modules";
    await this.execute(
      `[${modules}.pop(n, 0) for n in ${JSON.stringify(names)}]`
    );
  }

  async variables(): Promise<string[]> {
    const names = await this.execute(`' '.join(${NAMES})`);
    return names.slice(1, -1).split(' ').filter(Boolean).sort();
  }

  /** Each cell's output, and the value of each of these variables. */
  async results(names: readonly string[]) {
    const values = await Promise.all(
      names.map(name => this.execute(`repr(${name})`))
    );
    return {
      outputs: this.list.map(({ key }) => this.shown.get(key)),
      variables: Object.fromEntries(
        names.map((name, at) => [name, values[at].replace(ADDRESS, '')])
      )
    };
  }

  private runner(): KernelRunner {
    return new KernelRunner({
      clock: systemClock,
      kernel: () => this.kernel,
      send: (cell, metadata) => ({
        future: this.send(cell, metadata),
        undo() {}
      })
    });
  }

  private send({ key, source }: Cell, metadata: object) {
    const content = { code: source, stop_on_error: false };
    const future = this.kernel.requestExecute(content, false, {
      ...metadata,
      cellId: key
    });
    let text = '';
    future.onIOPub = ({ header, content }) => {
      const part =
        content.text ?? content.ename ?? content.data?.['text/plain'];
      if (part !== undefined || header.msg_type === 'execute_input') {
        text += part ?? '';
        this.shown.set(key, text.replace(ADDRESS, ''));
      }
    };
    return future;
  }

  /** Silently, so that it is in no log. Gives the value of an expression, or its error's name. */
  private async execute(code: string): Promise<string> {
    const content = { code: '', user_expressions: { value: code } };
    const reply = await this.kernel.requestExecute({
      ...content,
      silent: true,
      stop_on_error: false
    }).done;
    const value = reply.content.user_expressions?.value;
    return value?.data?.['text/plain'] ?? value?.ename;
  }

  private async readExecutionLog(): Promise<void> {
    await untilCompared(
      systemClock,
      async () =>
        (this.kernelLog = await readLog(
          this.kernel,
          systemClock,
          this.kernelLog
        ))
    );
    const { entries, total, disk } = this.kernelLog!;
    this.runState.executionLog.replace(
      entries
        .slice(entries.length - (total - this.start))
        .map(({ id, ending, ...entry }) => ({
          ...entry,
          key: id,
          ending: ending!
        })),
      disk
    );
  }
}
