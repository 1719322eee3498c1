// The panel's sections for one notebook.
import React, { type ReactElement } from 'react';
import { formatSeconds } from '../../../core/run/limits';

import { effectsOf } from '../../../core/facts/facts';
import { Effects, Evidence, Rights } from '../evidence';
import { gist } from '../excerpts';
import type { Inspection, Inspected } from '../inspection';
import { scope, subjectName } from '../words';
import { Action, Note, Row, Section } from '../controls';
import type { Overview } from './overview';
import { projectHindrance, ProjectSection } from './projectSection';
import { ResultsSection } from './resultsSection';

interface Props {
  overview: Overview;
  jump(key: string): void;
}

const keyOf = (subject: Inspected): string =>
  subject.kind === 'cell'
    ? `cell ${subject.cell.key}`
    : `function ${subject.reviewed.definition.name}`;

function Excerpt({ source }: { source: string }): ReactElement {
  return <code className="nbwarden-Panel-excerpt">{gist(source, 120)}</code>;
}

function ApprovalSections({
  overview: { safety, waiting, approved },
  inspection,
  jump
}: Props & { inspection: Inspection }): ReactElement {
  const { trans } = safety;
  const heading = (subject: Inspected) => ({
    name: subjectName(subject, trans),
    jumpTitle: trans.__('Go to cell %1', subject.index + 1),
    jump: () => jump(subject.cell.key)
  });
  const approveForProject = (subject: Inspected): ReactElement => (
    <Action
      label={trans.__('Approve for Project')}
      title={trans.__(
        'Approve it in the project file, for everyone who trusts that'
      )}
      hindrance={projectHindrance(safety)}
      work={() => safety.approveForProject(inspection, subject)}
    />
  );
  const isAgents = ({ kind, cell }: Inspected): boolean =>
    kind === 'cell' && safety.agentBlocks(cell).length > 0;
  const origins = { user: trans.__('by you'), project: trans.__('by project') };
  return (
    <>
      <Section
        title={trans.__('Waiting for approval')}
        count={waiting.length}
        empty={trans.__('Nothing here needs an approval.')}
      >
        {waiting.map(subject => (
          <Row
            key={keyOf(subject)}
            {...heading(subject)}
            tags={<Effects effects={effectsOf(subject.wanted)} trans={trans} />}
            actions={
              <>
                <Action
                  isPrimary
                  label={trans.__('Approve')}
                  title={scope(subject.wanted, trans)}
                  work={() => safety.approve(inspection, [subject])}
                />
                {approveForProject(subject)}
                {isAgents(subject) && (
                  <Action
                    label={trans.__('Dismiss')}
                    title={trans.__("Leave the agent's run blocked")}
                    work={async () => safety.noteAgentBlocks(subject.cell, [])}
                  />
                )}
              </>
            }
          >
            {isAgents(subject) && (
              <Note>
                {trans.__(
                  "An agent's run was stopped here. Your approval counts for its next run, and for yours."
                )}
              </Note>
            )}
            {!subject.missing.length && (
              <Excerpt source={subject.cell.source} />
            )}
            <Evidence inspection={inspection} subject={subject} trans={trans} />
            {subject.wanted.some(({ inputs }) => inputs !== undefined) && (
              <Note>{scope(subject.wanted, trans)}</Note>
            )}
          </Row>
        ))}
      </Section>
      <Section
        title={trans.__('Approved')}
        count={approved.length}
        empty={trans.__('No effect has been approved in this notebook.')}
      >
        {approved.map(subject => {
          const { approvedBy, grant } = subject.reviewed;
          return (
            <Row
              key={keyOf(subject)}
              {...heading(subject)}
              tags={
                <>
                  <Effects effects={effectsOf(grant)} trans={trans} />
                  <span className="nbwarden-Aside">
                    {approvedBy.map(origin => origins[origin]).join(', ')}
                  </span>
                </>
              }
              actions={
                <>
                  <Action
                    label={trans.__('Revoke')}
                    work={() => safety.revoke(inspection, subject)}
                  />
                  {/* What it still lacks is shown in its waiting row, and approved there. */}
                  {!approvedBy.includes('project') &&
                    !subject.wanted.length &&
                    approveForProject(subject)}
                </>
              }
            >
              {subject.kind === 'cell' && (
                <Excerpt source={subject.cell.source} />
              )}
              <Rights rights={grant} trans={trans} />
            </Row>
          );
        })}
      </Section>
    </>
  );
}

/** All that the panel says about one notebook. */
export function NotebookSections({ overview, jump }: Props): ReactElement {
  const { runs, safety, inspection, isPython, timedOut } = overview;
  const { trans } = safety;
  const warnings = runs.lastReport?.warnings ?? [];
  const unguardedOk = safety.safety()?.unguardedOk;
  return (
    <>
      {inspection && (
        <ApprovalSections
          overview={overview}
          inspection={inspection}
          jump={jump}
        />
      )}
      {(unguardedOk || (safety.safety() && !isPython)) && (
        <Section title={trans.__('No guard')}>
          <div className="nbwarden-Panel-row">
            <Note>
              {unguardedOk
                ? trans.__(
                    'You agreed to run this notebook on a kernel that safe mode cannot guard.'
                  )
                : trans.__(
                    'Safe mode can guard only IPython. The first run asks before it goes on without the guard.'
                  )}
            </Note>
            <div className="nbwarden-Panel-actions">
              {unguardedOk && (
                <Action
                  label={trans.__('Revoke')}
                  work={() => safety.allowUnguarded(false)}
                />
              )}
            </div>
          </div>
        </Section>
      )}
      <Section
        title={trans.__('Timed out')}
        count={timedOut.length}
        empty={trans.__('No cell has timed out.')}
      >
        {timedOut.map(({ cell, index, seconds }) => (
          <Row
            key={cell.key}
            name={trans.__('Cell %1', index + 1)}
            jumpTitle={trans.__('Go to cell %1', index + 1)}
            jump={() => jump(cell.key)}
            tags={
              <span className="nbwarden-Aside">
                {seconds !== null &&
                  trans.__('ran longer than %1', formatSeconds(seconds))}
              </span>
            }
            actions={
              <Action
                label={trans.__('Retry')}
                work={() => runs.retry(cell.key)}
              />
            }
          >
            <Excerpt source={cell.source} />
          </Row>
        ))}
      </Section>
      {isPython && <ResultsSection overview={overview} />}
      <Section
        title={trans.__('Warnings')}
        count={warnings.length}
        empty={
          runs.lastReport
            ? trans.__('The last run gave no warning.')
            : trans.__("The last run's warnings will show here.")
        }
      >
        {warnings.map(warning => (
          <div
            key={warning}
            className="nbwarden-Panel-row nbwarden-mod-sentence"
          >
            {warning}
          </div>
        ))}
      </Section>
      {inspection && <ProjectSection safety={safety} />}
    </>
  );
}
