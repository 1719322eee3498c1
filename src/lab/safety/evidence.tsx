import type { TranslationBundle } from '@jupyterlab/translation';
import React, { type ReactElement, type ReactNode } from 'react';
import type { Effect, Finding } from '../../core/facts/facts';
import { hashText } from '../../core/util/hash';

import type { Cell } from '../../core/notebook/notebook';
import type { ProjectGrant } from '../../core/safety/trust';
import { gist, linesOf, statementAt } from './excerpts';
import type { Inspection, Subject } from './inspection';
import { deed, effectName, policyLabel } from './words';

export interface Worded {
  trans: TranslationBundle;
}

export function Effects({
  effects,
  trans
}: Worded & { effects: readonly Effect[] }): ReactElement {
  return (
    <>
      {effects.map(effect => (
        <span key={effect} className="nbwarden-Tag" data-effect={effect}>
          {effectName(effect, trans)}
        </span>
      ))}
    </>
  );
}

function Line(props: {
  number: number;
  text: string;
  kind?: 'added' | 'removed';
}): ReactElement {
  const sign = props.kind && (props.kind === 'added' ? '+' : '−');
  return (
    <div className="nbwarden-Line" data-kind={props.kind}>
      <span className="nbwarden-Line-number">
        {props.number}
        {sign && ` ${sign}`}
      </span>
      <code>{props.text}</code>
    </div>
  );
}

export function Source({
  lines,
  first = 1
}: {
  lines: readonly string[];
  first?: number;
}): ReactElement {
  return (
    <div className="nbwarden-Source">
      {lines.map((text, at) => (
        <Line key={at} number={first + at} text={text} />
      ))}
    </div>
  );
}

function byLine(findings: readonly Finding[]): [number, Finding[]][] {
  const groups = new Map<number, Finding[]>();
  for (const finding of findings) {
    const group = groups.get(finding.line) ?? [];
    group.push(finding);
    groups.set(finding.line, group);
  }
  return [...groups].sort(([a], [b]) => a - b);
}

/** Why a cell or function needs an approval: its lines, its blocks and what changed. */
export function Evidence({
  inspection,
  subject,
  trans
}: Worded & { inspection: Inspection; subject: Subject }): ReactElement {
  const lines = linesOf(subject.cell.source);
  // A function that is defined twice has findings in the earlier cell too.
  const isHere = ({ line, through, origin }: Finding): boolean =>
    subject.kind === 'cell' ||
    (through.length
      ? Boolean(lines[line - 1]?.includes(through[0]))
      : origin.cellKey === subject.cell.key);
  const origin = (finding: Finding): ReactNode => {
    const { cellKey, line } = finding.origin;
    const index = inspection.indexOf(cellKey);
    const isElsewhere = index !== subject.index || line !== finding.line;
    return (
      isElsewhere &&
      index >= 0 && (
        <div className="nbwarden-Evidence-origin">
          {trans.__('Cell %1, line %2:', index + 1, line)}{' '}
          <code>
            {statementAt(linesOf(inspection.cells[index].source), line).join(
              '\n'
            )}
          </code>
        </div>
      )
    );
  };
  return (
    <div className="nbwarden-Evidence">
      {byLine(subject.missing).map(([line, findings]) => (
        <div key={line}>
          {findings.some(isHere) && (
            <Source lines={statementAt(lines, line)} first={line} />
          )}
          {findings.map((finding, at) => (
            <div key={at} className="nbwarden-Evidence-deed">
              {deed(finding.effect, finding.target, trans)}{' '}
              <span className="nbwarden-Aside">{finding.reason}</span>
              {origin(finding)}
            </div>
          ))}
        </div>
      ))}
      {subject.blocks.map(({ message }, at) => (
        <div key={at} className="nbwarden-Evidence-block">
          {message}
        </div>
      ))}
      {inspection.changes(subject).map(({ name, lines }) => (
        <div key={name ?? ''} className="nbwarden-Evidence-change">
          <div className="nbwarden-Aside">
            {name === null
              ? trans.__('Changed since it was approved:')
              : trans.__('%1 changed since it was approved:', name)}
          </div>
          <div className="nbwarden-Source">
            {lines.map(({ kind, line, text }) => (
              <Line key={kind + line} kind={kind} number={line} text={text} />
            ))}
          </div>
        </div>
      ))}
    </div>
  );
}

/** All that trusting these grants would allow. `notebook` and `cells` name the open notebook's. */
export function GrantList({
  grants,
  notebook,
  cells,
  trans
}: Worded & {
  grants: readonly ProjectGrant[];
  notebook: string;
  cells: readonly Cell[];
}): ReactElement {
  const own = new Map(cells.map(cell => [hashText(cell.source), cell]));
  const describe = (grant: ProjectGrant): ReactNode => {
    switch (grant.kind) {
      case 'policy':
        return policyLabel(grant.list, grant.value, trans);
      case 'function':
        return (
          <>
            <code>{grant.name}()</code>{' '}
            {grant.notebook && `${trans.__('in %1', grant.notebook)} `}
            <Effects effects={grant.effects} trans={trans} />
            <span className="nbwarden-Aside">
              {grant.reasons.join(', ') ||
                (!grant.effects.length && trans.__('whatever its code shows'))}
            </span>
          </>
        );
      case 'cell': {
        const cell = grant.notebook === notebook && own.get(grant.hash);
        return (
          <>
            {cell ? (
              <code>{gist(cell.source, 60)}</code>
            ) : (
              trans.__('A cell in %1', grant.notebook)
            )}{' '}
            <Effects effects={grant.effects} trans={trans} />
            {grant.targets.length > 0 &&
              trans.__('also at %1', grant.targets.join(', '))}
          </>
        );
      }
    }
  };
  return (
    <ul className="nbwarden-Grants">
      {grants.map((grant, at) => (
        <li key={at}>{describe(grant)}</li>
      ))}
    </ul>
  );
}
