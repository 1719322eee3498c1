// Keeps one notebook's pass, and tells whether it still holds.
import * as path from 'node:path';
import { matchingTags } from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { CellReport, NotebookReport } from '../../core/run/report';
import type { KernelLaunch } from '../kernels/kernels';
import type { SystemCalls } from '../kernels/systemCalls';
import { grantsOf, stillGranted } from './grants';
import { inputsOf } from './inputs';
import { KEY_PARTS, keyOf, type CacheJob, type Key } from './key';
import { doubtAfterMove } from './moved';
import { environmentOf, Places } from './places';
import { indexesBesideProse, relocated } from './prose';
import { describeChange, describeObstacle } from './reasons';
import { holdsSecret } from './secrets';
import { stateOf, type Input } from './states';
import type { Pass, Store } from './store';
import { changedVariable, variablesOf, type Surroundings } from './variables';

const NO_CACHE_TAG = 'no-cache';
/** A fresh checkout has fresh times, so they are no part of a file's state. */
const READS_FILE_TIMES = /\b(st_[acm]time|st_birthtime|get[acm]time)/;
const USED_A_SECRET = 'it used a secret in a name';

/** For each list of inputs, its first change. Valid only while no notebook runs. */
export type Findings = Map<string, Promise<string | null>>;

/** What a cell printed or raised may hold a secret. */
function withoutText(cell: CellReport): CellReport {
  const { index, id, status, chapter, skipped, message, reason } = cell;
  const why = skipped ? { skipped, message, reason } : { message: '' };
  const text = { stdout: '', stderr: '' };
  return { index, id, status, chapter, seconds: 0, ...text, ...why };
}

export class CachedNotebook {
  private readonly _name: string;
  private readonly _key: Key;
  private readonly _surroundings: Surroundings;
  private readonly _holdsSecret: (text: string) => boolean;

  constructor(
    private readonly _job: CacheJob,
    private readonly _cells: readonly Cell[],
    private readonly _launch: KernelLaunch,
    private readonly _store: Store
  ) {
    const job = _job;
    const places = new Places(job.root, environmentOf(_launch.executable));
    this._name = path.relative(job.root, job.file.path);
    this._key = keyOf(job, _cells, _launch, places);
    this._surroundings = {
      places,
      environment: new Map(
        Object.entries({ ...process.env, ...job.env } as Record<string, string>)
      ),
      code: _cells
        .filter(({ type }) => type === 'code')
        .map(({ source }) => source)
        .join('\n')
    };
    this._holdsSecret = text =>
      holdsSecret(text, this._surroundings.environment, job.file.secrets);
  }

  /** The report if its pass still holds, and otherwise the reason to run. */
  async find(findings: Findings): Promise<Pass['report'] | string> {
    const entry = this._store.entry(this._name);
    if (!entry) {
      return 'it is not in the cache';
    }
    if ('refusal' in entry) {
      return `last time, ${entry.refusal}`;
    }
    const { report, indexes } = entry.pass;
    return (
      (await this._change(entry.pass, findings)) ?? {
        ...report,
        cells: relocated(report.cells, indexes, this._cells)
      }
    );
  }

  refuse(reason: string): string {
    const refusal = this._holdsSecret(reason) ? USED_A_SECRET : reason;
    this._store.setEntry(this._name, { refusal });
    return refusal;
  }

  /** Resolves to the reason why the pass is not kept, if it is not. */
  async keep(
    report: NotebookReport,
    trace: SystemCalls
  ): Promise<string | null> {
    const { places, code } = this._surroundings;
    if (this._cells.some(cell => matchingTags(cell, [NO_CACHE_TAG]).length)) {
      return this.refuse(`it had a cell tagged ${NO_CACHE_TAG}`);
    }
    if (trace.obstacle) {
      return this.refuse(describeObstacle(trace.obstacle));
    }
    if (READS_FILE_TIMES.test(code)) {
      return this.refuse('it asked for the time of a file');
    }
    const groups = await inputsOf(trace.paths, places, this._store.digests);
    if ('changed' in groups) {
      const target = groups.changed;
      return this.refuse(describeObstacle({ kind: 'change', target }));
    }
    const summary = {
      cells: report.cells.map(withoutText),
      warningReasons: report.warningReasons
    };
    const variables = await variablesOf(
      trace,
      groups.flat(),
      // A kernelspec's command is looked up by a shell.
      this._launch.kernelspec ? ['PATH'] : [],
      this._surroundings
    );
    const names = [
      ...groups[2].flatMap(input => [input.path, ...(input.names ?? [])]),
      ...Object.keys(variables.read),
      ...report.warnings
    ];
    if (this._holdsSecret(names.join('\n'))) {
      return this.refuse(USED_A_SECRET);
    }
    const pass: Pass = {
      key: this._key,
      grants: await grantsOf(this._job, places, trace.hasEffects),
      indexes: indexesBesideProse(this._cells),
      root: places.root,
      environment: places.environment,
      groups: groups.map(group => this._store.addGroup(group)),
      variables,
      report: summary
    };
    this._store.setEntry(this._name, { pass });
    return null;
  }

  private async _change(
    pass: Pass,
    findings: Findings
  ): Promise<string | null> {
    const { _store: store, _surroundings: surroundings } = this;
    const { root, environment } = surroundings.places;
    for (const part of Object.keys(KEY_PARTS) as (keyof Key)[]) {
      if (pass.key[part] !== this._key[part]) {
        return KEY_PARTS[part];
      }
    }
    // A warning may name a cell by its number.
    const hasMoved = `${pass.indexes}` !== `${indexesBesideProse(this._cells)}`;
    if (hasMoved && pass.report.warningReasons.length) {
      return KEY_PARTS.notebook;
    }
    if (!(await stillGranted(pass.grants, this._job, surroundings.places))) {
      return KEY_PARTS.grants;
    }
    const groups = pass.groups.map(name => store.group(name));
    if (!groups.every(group => group !== null)) {
      return 'a part of the cache is missing or damaged';
    }
    // The notebook's own inputs are the likeliest to have changed.
    for (const [at, name] of [...pass.groups.entries()].reverse()) {
      const question = JSON.stringify([name, root, environment]);
      if (!findings.has(question)) {
        findings.set(question, this._firstChange(groups[at]));
      }
      const change = await findings.get(question)!;
      if (change) {
        return change;
      }
    }
    const variable = await changedVariable(
      pass.variables,
      groups.flat(),
      surroundings
    );
    if (variable !== undefined) {
      return `the environment variable ${variable} has changed`;
    }
    return pass.root === root && pass.environment === environment
      ? null
      : doubtAfterMove(pass, groups[2], surroundings, store.digests);
  }

  private async _firstChange(inputs: readonly Input[]): Promise<string | null> {
    const { places } = this._surroundings;
    for (const input of inputs) {
      const state = await stateOf(input, places, this._store.digests);
      if (state !== input.state) {
        return describeChange(input, places.actualPath(input.path), state);
      }
    }
    return null;
  }
}
