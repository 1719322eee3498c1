// The parts of the dialog before a run: cells to approve, and cells that are too slow.
import React, { type ReactElement, type ReactNode } from 'react';
import { effectsOf } from '../../core/facts/facts';
import type { SlowCell } from '../../core/run/host';
import { formatOverrun, formatSeconds } from '../../core/run/limits';

import { allowInProject, PROJECT_FILE } from '../../core/safety/projectFile';
import { allowancesToOffer, type Allowance } from '../../core/safety/remedies';
import { isExactWrite } from '../../core/safety/review';
import type { ProjectGrant } from '../../core/safety/trust';
import { Effects, Evidence, GrantList, Source, type Worded } from './evidence';
import { gist, linesOf } from './excerpts';
import type { Inspection, Subject } from './inspection';
import type { NotebookSafety } from './notebookSafety';
import { allowanceLabel, scope, subjectName } from './words';

function Choice(props: {
  /** Makes it one of a group of radio buttons. */
  group?: string;
  chosen?: boolean;
  onChange(chosen: boolean): void;
  children: ReactNode;
}): ReactElement {
  return (
    <label className="nbwarden-Choice">
      <input
        type={props.group ? 'radio' : 'checkbox'}
        name={props.group}
        defaultChecked={props.chosen}
        onChange={event => props.onChange(event.target.checked)}
      />
      <span>{props.children}</span>
    </label>
  );
}

const toggle = <T,>(set: Set<T>, item: T, on: boolean): void =>
  void (on ? set.add(item) : set.delete(item));

/** Cells that wait for approval, with the wider choices that go with approving them. */
export class ApprovalRequest {
  private readonly _always = new Set<Allowance>();
  private readonly _untrusted: ProjectGrant[];
  private _trusts = false;
  private _keepsWrites = true;

  constructor(
    private readonly _safety: NotebookSafety,
    private readonly _inspection: Inspection,
    readonly subjects: readonly Subject[]
  ) {
    this._untrusted = _safety.permissions.grants('untrusted');
  }

  get isGrantable(): boolean {
    return this.subjects.some(subject => subject.wanted.length);
  }

  render(): ReactElement {
    const { trans } = this._safety;
    const wanted = this.subjects.flatMap(subject => subject.wanted);
    return (
      <>
        {this.subjects.map(subject => this._card(subject))}
        {this.isGrantable && (
          <>
            <p className="nbwarden-Aside">{scope(wanted, trans)}</p>
            {this._widerChoices()}
          </>
        )}
      </>
    );
  }

  async grant(): Promise<void> {
    const safety = this._safety;
    if (this._trusts) {
      await safety.trust(this._untrusted);
    }
    if (this._always.size) {
      await safety.permissions.grantInProject(file =>
        [...this._always].reduce(allowInProject, file)
      );
    }
    // What the project now allows gets no approval of its own, which would outlast Stop Trusting.
    const inspection = safety.reinspect(this._inspection);
    const rest = this.subjects
      .flatMap(({ cell, blocks }) => inspection?.ofCell(cell, blocks) ?? [])
      .filter(({ wanted }) => wanted.length);
    if (inspection && rest.length) {
      await safety.approve(inspection, rest, this._keepsWrites);
    }
  }

  private _card(subject: Subject): ReactElement {
    const { trans } = this._safety;
    const { cell, missing } = subject;
    const lines = linesOf(cell.source.trimEnd());
    const isShownWhole = missing.length > 0 && lines.length === 1;
    return (
      <section key={cell.key} className="nbwarden-Card">
        <h3>
          {subjectName(subject, trans)}
          <Effects effects={effectsOf(subject.wanted)} trans={trans} />
        </h3>
        <Evidence
          inspection={this._inspection}
          subject={subject}
          trans={trans}
        />
        {!isShownWhole && (
          <details open={!missing.length}>
            <summary>{trans.__('The whole cell')}</summary>
            <Source lines={lines} />
          </details>
        )}
      </section>
    );
  }

  private _widerChoices(): ReactNode {
    const { permissions, trans } = this._safety;
    const files = [
      ...new Set(
        this.subjects.flatMap(({ missing }) =>
          missing.filter(isExactWrite).map(({ target }) => target)
        )
      )
    ];
    const allowances = permissions.canEditProject
      ? allowancesToOffer(
          this.subjects.flatMap(({ wanted }) => wanted),
          permissions.places
        )
      : [];
    return (
      files.length + allowances.length + this._untrusted.length > 0 && (
        <fieldset>
          <legend>{trans.__('If you allow this, also:')}</legend>
          {files.length > 0 && (
            <Choice chosen onChange={on => (this._keepsWrites = on)}>
              {files.length === 1
                ? trans.__(
                    'Let this notebook write %1 after edits too',
                    files[0]
                  )
                : trans.__(
                    'Let this notebook write these %1 files after edits too',
                    files.length
                  )}
            </Choice>
          )}
          {allowances.map((allowance, at) => (
            <Choice
              key={at}
              onChange={on => toggle(this._always, allowance, on)}
            >
              {allowanceLabel(allowance, trans)}
            </Choice>
          ))}
          {this._untrusted.length > 0 && (
            <>
              <Choice onChange={on => (this._trusts = on)}>
                {permissions.grants('trusted').length
                  ? trans.__('Trust what is new in %1:', PROJECT_FILE)
                  : trans.__(
                      'Trust this project, whose %1 allows:',
                      PROJECT_FILE
                    )}
              </Choice>
              <GrantList grants={this._untrusted} safety={this._safety} />
            </>
          )}
        </fieldset>
      )
    );
  }
}

/** Twice what it took, rounded up to a figure that a person would choose. */
export function higherLimit({ seconds }: SlowCell): number {
  const step = seconds < 30 ? 5 : 60;
  return Math.ceil((2 * seconds) / step) * step;
}

/** Keeps in `raised` the cells that are to run with a higher limit. */
export function SlowCells({
  slow,
  raised,
  trans
}: Worded & {
  slow: readonly SlowCell[];
  raised: Set<SlowCell>;
}): ReactElement {
  return (
    <>
      <p>
        {trans._n(
          'This cell last took longer than its limit. Running it into the limit would replace its result.',
          'These cells last took longer than their limit. Running one into the limit would replace its result.',
          slow.length
        )}
      </p>
      {slow.map(each => {
        const name = trans.__('Cell %1', each.index + 1);
        const group = `nbwarden-slow-${each.index}`;
        return (
          <section key={group} className="nbwarden-Card">
            <h3>
              {name}
              <span className="nbwarden-Aside">
                {trans.__(
                  'took %1; its limit is %2',
                  formatOverrun(each.seconds, each.limit.seconds ?? 0),
                  formatSeconds(each.limit.seconds ?? 0)
                )}
              </span>
            </h3>
            <div className="nbwarden-Source">
              <div className="nbwarden-Line">
                <code>{gist(each.cell.source, 80)}</code>
              </div>
            </div>
            <div role="radiogroup" aria-label={name}>
              {each.canKeep && (
                <Choice
                  group={group}
                  chosen
                  onChange={() => raised.delete(each)}
                >
                  {trans.__('Keep its result')}
                </Choice>
              )}
              <Choice
                group={group}
                chosen={!each.canKeep}
                onChange={() => raised.add(each)}
              >
                {trans.__(
                  'Run with a higher limit (%1, saved in the cell)',
                  formatSeconds(higherLimit(each))
                )}
              </Choice>
            </div>
          </section>
        );
      })}
    </>
  );
}
