// The panel's section on the project file and its trust.
import React, { type ReactElement } from 'react';
import { PROJECT_FILE } from '../../../core/safety/projectFile';
import { withoutGrants } from '../../../core/safety/trust';
import { GrantList } from '../evidence';
import type { NotebookSafety } from '../notebookSafety';
import { policyLabel } from '../words';
import { Action, Note, Section } from '../controls';

/** Why nothing can be approved for the project, if that is so. */
export function projectHindrance({
  permissions: { project, hasServer },
  trans
}: NotebookSafety): string | undefined {
  if (!hasServer) {
    return trans.__(
      'The server extension nbwarden.server is not running, so no project file is read. Your own approvals still work.'
    );
  }
  if (!project?.reachable) {
    return trans.__(
      "The project lies outside the server's reach, so its file is not read. Start the server in the project root to use it."
    );
  }
  return project.problem ?? undefined;
}

export function ProjectSection({
  safety
}: {
  safety: NotebookSafety;
}): ReactElement {
  const { permissions, syncProblem, trans } = safety;
  const { project } = permissions;
  const hindrance = projectHindrance(safety);
  const trusted = permissions.grants('trusted');
  const untrusted = permissions.grants('untrusted');
  const state =
    project?.text === null
      ? trans.__(
          'It has no %1 yet. Approve for Project makes one.',
          PROJECT_FILE
        )
      : !trusted.length && !untrusted.length
        ? trans.__('Its %1 allows no effect.', PROJECT_FILE)
        : !trusted.length
          ? trans.__(
              'Its %1 does not count until you trust it. It allows:',
              PROJECT_FILE
            )
          : untrusted.length
            ? trans.__(
                'Its %1 now allows more. This does not count until you trust it:',
                PROJECT_FILE
              )
            : trans.__('You trust its %1.', PROJECT_FILE);
  return (
    <Section title={trans.__('Project')}>
      <div className="nbwarden-Panel-row">
        {project && <code className="nbwarden-Panel-path">{project.root}</code>}
        <Note isProblem={Boolean(project?.problem)}>{hindrance ?? state}</Note>
        {syncProblem && !hindrance && (
          <Note isProblem>
            {trans.__(
              'The last run could not update the approvals: %1',
              syncProblem
            )}
          </Note>
        )}
        {project && untrusted.length > 0 && (
          <GrantList grants={untrusted} safety={safety} />
        )}
        <div className="nbwarden-Panel-actions">
          {untrusted.length > 0 && (
            <Action
              isPrimary
              label={trans.__('Trust')}
              work={() => safety.trust(untrusted)}
            />
          )}
          {trusted.length > 0 && (
            <Action
              label={trans.__('Stop Trusting')}
              work={() => permissions.distrust()}
            />
          )}
        </div>
      </div>
      {trusted.map(grant => {
        const label =
          grant.kind === 'policy' &&
          policyLabel(grant.list, grant.value, trans);
        return (
          label && (
            <div
              key={grant.digests[0][0]}
              className="nbwarden-Panel-row nbwarden-mod-inline"
              role="group"
              aria-label={label}
            >
              <span>{label}</span>
              <Action
                label={trans.__('Revoke')}
                title={trans.__('Remove this from the project file')}
                work={() =>
                  permissions.amendProject(file => withoutGrants(file, [grant]))
                }
              />
            </div>
          )
        );
      })}
    </Section>
  );
}
