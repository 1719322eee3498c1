// Cells that wait for approval: each right once with how long it lasts, then the lines that need it.
import React, { useReducer, type ReactElement } from 'react';
import { effectsOf } from '../../core/facts/facts';
import { allowInProject, PROJECT_FILE } from '../../core/safety/projectFile';
import {
  allowancesFor,
  isAllowedBy,
  type Allowance
} from '../../core/safety/remedies';
import {
  makesFolder,
  mayOutlastEdits,
  type GrantedRight
} from '../../core/safety/rights';
import type { ProjectGrant } from '../../core/safety/trust';
import { Choice } from './controls';
import { Effects, Evidence, GrantList, Source } from './evidence';
import { linesOf } from './excerpts';
import type { Inspection, Inspected } from './inspection';
import type { NotebookSafety } from './notebookSafety';
import { deed, durationLabel, subjectName, type Duration } from './words';

interface Row {
  readonly right: GrantedRight;
  /** Review found that it makes this folder. */
  readonly isFolder: boolean;
  /** The numbers of the cells that need it. */
  readonly cells: number[];
  /** Shortest first. */
  readonly durations: readonly Duration[];
  chosen: Duration;
}

const MOST_CELLS_NAMED = 4;

/** Draws again whenever its content calls back. */
function Live(props: { draw(redraw: () => void): ReactElement }): ReactElement {
  const [, redraw] = useReducer((times: number) => times + 1, 0);
  return props.draw(redraw);
}

export class ApprovalRequest {
  private readonly _rows: Row[];
  private readonly _untrusted: ProjectGrant[];
  private _trusts = false;

  constructor(
    private readonly _safety: NotebookSafety,
    private readonly _inspection: Inspection,
    readonly subjects: readonly Inspected[]
  ) {
    this._untrusted = _safety.permissions.grants('untrusted');
    const rows = new Map<string, Row>();
    for (const { wanted, missing, index } of subjects) {
      const folders = new Set(
        missing.filter(makesFolder).map(({ target }) => target)
      );
      folders.delete(null);
      for (const right of wanted) {
        const name = `${right.effect} ${right.target}`;
        rows.set(
          name,
          rows.get(name) ??
            this._newRow(
              right,
              right.effect === 'write' && folders.has(right.target)
            )
        );
        rows.get(name)!.cells.push(index + 1);
      }
    }
    // What destroys comes first, since a long list scrolls.
    const deletes = ({ right }: Row): number =>
      Number(right.effect === 'delete');
    this._rows = [...rows.values()].sort((a, b) => deletes(b) - deletes(a));
  }

  get isGrantable(): boolean {
    return this._rows.length > 0;
  }

  /** `more` is the rest of the dialog, above what stays in view. */
  render(more?: ReactElement | false): ReactElement {
    const cards = this.subjects.map(subject => this._card(subject));
    return (
      <Live
        draw={redraw => (
          <>
            {this.isGrantable && this._table(redraw)}
            {cards}
            {more}
            {this.isGrantable && this._footer()}
          </>
        )}
      />
    );
  }

  async grant(): Promise<void> {
    const safety = this._safety;
    const always = this._allowances();
    if (this._trusts) {
      await safety.trust(this._untrusted);
    }
    if (always.length) {
      await safety.permissions.grantInProject(file =>
        always.reduce(allowInProject, file)
      );
    }
    // What the project now allows gets no approval of its own, which would outlast Stop Trusting.
    const inspection = safety.reinspect(this._inspection);
    const rest = this.subjects
      .flatMap(({ cell, blocks }) => inspection?.ofCell(cell, blocks) ?? [])
      .filter(({ wanted }) => wanted.length);
    if (inspection && rest.length) {
      const kept = this._rows.filter(({ chosen }) => chosen === 'after-edits');
      await safety.approve(
        inspection,
        rest,
        new Set(kept.map(({ right }) => right.target))
      );
    }
  }

  private _newRow(right: GrantedRight, isFolder: boolean): Row {
    const { canEditProject, places } = this._safety.permissions;
    const outlasts = mayOutlastEdits(right);
    return {
      right,
      isFolder,
      cells: [],
      durations: [
        'until-edit',
        ...(outlasts ? (['after-edits'] as const) : []),
        ...(canEditProject ? allowancesFor(right, places) : [])
      ],
      chosen: outlasts ? 'after-edits' : 'until-edit'
    };
  }

  private _allowances(): Allowance[] {
    return this._rows.flatMap(({ chosen }) =>
      typeof chosen === 'string' ? [] : chosen
    );
  }

  /** Whether what was chosen for another row, such as its folder, takes this one in. */
  private _isTakenIn(
    { right, chosen }: Row,
    always: readonly Allowance[]
  ): boolean {
    return (
      typeof chosen === 'string' &&
      isAllowedBy(right, always, this._safety.places)
    );
  }

  private _table(redraw: () => void): ReactElement {
    const { trans } = this._safety;
    const always = this._allowances();
    const what = ({ right, isFolder }: Row): string =>
      isFolder
        ? trans.__('Makes the folder %1', right.target)
        : deed(right, trans);
    const duration = (row: Row): ReactElement | string => {
      const { right, isFolder, durations, chosen } = row;
      const labels = durations.map((each, at) =>
        durationLabel(
          each,
          right,
          trans,
          isFolder || typeof durations[at - 1] === 'object'
        )
      );
      if (this._isTakenIn(row, always)) {
        return trans.__('Always, in this project');
      }
      return labels.length === 1 ? (
        labels[0]
      ) : (
        // The dialog moves the list into a wrapper, after which React could not remove it alone.
        <div>
          <select
            aria-label={what(row)}
            value={durations.indexOf(chosen)}
            onChange={({ target }) => {
              row.chosen = durations[Number(target.value)];
              redraw();
            }}
          >
            {labels.map((label, at) => (
              <option key={at} value={at}>
                {label}
              </option>
            ))}
          </select>
        </div>
      );
    };
    return (
      <table className="nbwarden-Request">
        <thead>
          <tr>
            <th>{trans.__('What you allow')}</th>
            <th>{trans.__('Cell')}</th>
            <th>{trans.__('For how long')}</th>
          </tr>
        </thead>
        <tbody>
          {this._rows.map((row, at) => (
            <tr key={at} data-effect={row.right.effect}>
              <td>{what(row)}</td>
              <td>
                {row.cells.slice(0, MOST_CELLS_NAMED).join(', ')}
                {row.cells.length > MOST_CELLS_NAMED && ', …'}
              </td>
              <td>{duration(row)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    );
  }

  private _card(subject: Inspected): ReactElement {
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
          withoutRights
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

  /** All that outlasts an edit, which stays in view however far the rest is scrolled. */
  private _footer(): ReactElement {
    const { permissions, trans } = this._safety;
    const always = this._allowances();
    const kept = this._rows.filter(
      row => row.chosen === 'after-edits' && !this._isTakenIn(row, always)
    );
    const sentences = [
      trans.__('An approval covers only what is listed.'),
      kept.length > 0 &&
        trans._n(
          '%1 write stays allowed after edits.',
          '%1 writes stay allowed after edits.',
          kept.length
        ),
      always.length > 0 &&
        trans._n(
          '%1 entry goes into the project file.',
          '%1 entries go into the project file.',
          always.length
        ),
      this._rows.some(({ right }) => right.effect === 'process') &&
        trans.__('What a program does is not guarded.')
    ];
    return (
      <footer>
        <p className="nbwarden-Aside">{sentences.filter(Boolean).join(' ')}</p>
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
      </footer>
    );
  }
}
