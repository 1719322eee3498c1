// Draws why code needs an approval, and what a grant allows.
import { describeBlock } from '../../core/safety/blockWording';
import type { TranslationBundle } from '@jupyterlab/translation';
import React, {
  useEffect,
  useState,
  type ReactElement,
  type ReactNode
} from 'react';
import type { Effect, Finding } from '../../core/facts/facts';
import { storedHashes } from '../../core/notebook/cacheLine';

import type { Right } from '../../core/safety/policy';
import { rightOfBlock, rightOfFinding } from '../../core/safety/rights';
import type { ProjectGrant } from '../../core/safety/trust';
import { gist, linesOf, statementAt } from './excerpts';
import type { Inspection, Inspected } from './inspection';
import type { NotebookSafety } from './notebookSafety';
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

export function Rights({
  rights,
  trans
}: Worded & { rights: readonly Right[] }): ReactElement {
  return (
    <>
      {rights.map((right, at) => (
        <div key={at} className="nbwarden-Aside">
          {deed(right, trans)}
        </div>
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

const byCall = (findings: readonly Finding[]): Finding[] => [
  ...new Map(
    findings.map(each => [`${each.origin.line} ${each.reason}`, each])
  ).values()
];

/** Why a cell or function needs an approval: its lines, its blocks and what changed. */
export function Evidence({
  inspection,
  subject,
  trans,
  withoutRights
}: Worded & {
  inspection: Inspection;
  subject: Inspected;
  /** They are listed elsewhere. */
  withoutRights?: boolean;
}): ReactElement {
  const lines = linesOf(subject.cell.source);
  // A function that is defined twice has findings in the earlier cell too.
  const isHere = ({ line, through, origin }: Finding): boolean =>
    subject.kind === 'cell' ||
    (through.length
      ? Boolean(lines[line - 1]?.includes(through[0].split('.').pop()!))
      : origin.cellKey === subject.cell.key);
  const origin = (finding: Finding): ReactNode => {
    const { cellKey, line } = finding.origin;
    const index = inspection.indexOf(cellKey);
    const inModule = inspection.review.facts.modules?.sources.get(cellKey);
    const source = inModule ?? inspection.cells[index]?.source;
    const isElsewhere = index !== subject.index || line !== finding.line;
    return (
      isElsewhere &&
      source !== undefined && (
        <div className="nbwarden-Evidence-origin">
          {inModule === undefined
            ? trans.__('Cell %1, line %2:', index + 1, line)
            : trans.__('%1, line %2:', cellKey, line)}{' '}
          <code>{statementAt(linesOf(source), line).join('\n')}</code>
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
          {(withoutRights ? byCall(findings) : findings).map((finding, at) => (
            <div key={at} className="nbwarden-Evidence-deed">
              {!withoutRights && `${deed(rightOfFinding(finding), trans)} `}
              {!withoutRights &&
                finding.pattern === null &&
                `${trans.__('(which one cannot be known ahead)')} `}
              <span className="nbwarden-Aside">{finding.reason}</span>
              {origin(finding)}
            </div>
          ))}
        </div>
      ))}
      {subject.blocks.map((block, at) => (
        <div key={at} className="nbwarden-Evidence-block">
          {describeBlock(trans, block)}
          {block.grantable && !withoutRights && (
            <Rights
              rights={[rightOfBlock(block, inspection.review.places)]}
              trans={trans}
            />
          )}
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

/** The sources of the cells that these grants approve, by hash, as they arrive from the server. */
function useSources(
  grants: readonly ProjectGrant[],
  { notebook, permissions }: NotebookSafety
): Map<string, string> {
  const [saved, setSaved] = useState<[string, string][]>([]);
  const names = JSON.stringify([
    ...new Set(
      grants.flatMap(grant => (grant.kind === 'cell' ? grant.notebook : []))
    )
  ]);
  useEffect(() => {
    const loads = (JSON.parse(names) as string[]).map(name =>
      permissions.sourcesIn(name)
    );
    void Promise.all(loads).then(all =>
      setSaved(all.flatMap(sources => [...sources]))
    );
  }, [names, permissions]);
  return new Map([
    ...saved,
    ...notebook
      .cells()
      .flatMap(({ source }) =>
        storedHashes(source).map(hash => [hash, source] as const)
      )
  ]);
}

/** All that trusting these grants would allow. */
export function GrantList({
  grants,
  safety
}: {
  grants: readonly ProjectGrant[];
  safety: NotebookSafety;
}): ReactElement {
  const { trans } = safety;
  const sources = useSources(grants, safety);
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
            <Rights rights={grant.rights} trans={trans} />
          </>
        );
      case 'cell': {
        const source = sources.get(grant.hash);
        return (
          <>
            {source === undefined ? (
              trans.__('A cell in %1', grant.notebook)
            ) : (
              <>
                <code>{gist(source, 60)}</code>{' '}
                {trans.__('in %1', grant.notebook)}
              </>
            )}{' '}
            <Effects effects={grant.effects} trans={trans} />
            {grant.targets.length > 0 &&
              trans.__('also at %1', grant.targets.join(', '))}
            <Rights rights={grant.rights} trans={trans} />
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
