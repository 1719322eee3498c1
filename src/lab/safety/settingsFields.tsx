// Lists approvals and trusted projects in the Settings Editor.
import type { TranslationBundle } from '@jupyterlab/translation';
import React, { useEffect, type ReactElement, type ReactNode } from 'react';
import { asObject, isObject } from '../../core/util/json';
import type { Right } from '../../core/safety/policy';
import { dropTrust } from '../../core/safety/trust';
import {
  editApprovals,
  keptWrites,
  readApprovals,
  revokeCell,
  revokeWrites,
  type UserApprovals
} from '../../core/safety/userApprovals';
import { Effects, Rights } from './evidence';
import { Action } from './controls';
import type { SharedSettings } from './sharedSettings';
import { deed } from './words';

export interface FieldProps {
  name: 'approvals' | 'trustedProjects';
  value: unknown;
  /** The editor's own copy of the value. */
  formCopy: unknown;
  settings: SharedSettings;
  trans: TranslationBundle;
}

function Entry(props: {
  children: ReactNode;
  action: ReactNode;
}): ReactElement {
  return (
    <div className="nbwarden-Setting-entry">
      <span>{props.children}</span>
      {props.action}
    </div>
  );
}

function NotebookEntries({
  path,
  settings,
  trans
}: FieldProps & { path: string }): ReactElement {
  const approvals = readApprovals(settings.approvals, path);
  const { cells, functions, unguarded } = approvals;
  const kept = keptWrites(approvals);
  const isKept = ({ effect, target }: Right): boolean =>
    effect === 'write' && target !== null && kept.has(target);
  const underCells = new Set(
    [...cells.values()].flatMap(({ rights }) =>
      rights.filter(isKept).map(({ target }) => target)
    )
  );
  const others = [...kept]
    .filter(target => !underCells.has(target))
    .map((target): Right => ({ effect: 'write', target }));
  const afterEdits = (right: Right): string =>
    trans.__('%1, after edits too', deed(right, trans));
  const revoke = (change: (approvals: UserApprovals) => void): ReactElement => (
    <Action
      label={trans.__('Revoke')}
      work={() =>
        settings.updateApprovals(saved => editApprovals(saved, path, change))
      }
    />
  );
  return (
    <div role="group" aria-label={path}>
      <h4>{path}</h4>
      {[...cells].map(([hash, { label, effects, rights }]) => (
        <Entry key={hash} action={revoke(all => revokeCell(all, hash))}>
          <code>{label}</code> <Effects effects={effects} trans={trans} />
          {rights.map((right, at) => (
            <div key={at} className="nbwarden-Aside">
              {isKept(right) ? afterEdits(right) : deed(right, trans)}
            </div>
          ))}
        </Entry>
      ))}
      {[...functions].map(([name, { effects, rights }]) => (
        <Entry key={name} action={revoke(all => all.functions.delete(name))}>
          <code>{name}()</code>{' '}
          <Effects effects={effects ?? []} trans={trans} />
          <Rights rights={rights} trans={trans} />
        </Entry>
      ))}
      {others.map(right => (
        <Entry
          key={right.target}
          action={revoke(all => revokeWrites(all, [right]))}
        >
          {afterEdits(right)}
        </Entry>
      ))}
      {unguarded !== null && (
        <Entry action={revoke(all => (all.unguarded = null))}>
          {trans.__('Runs on a kernel that cannot be guarded')}
        </Entry>
      )}
    </div>
  );
}

/** Stands in for the Settings Editor's own form, which would show hashes and nested objects. */
export default function SettingsField(props: FieldProps): ReactElement {
  const { name, value, formCopy, settings, trans } = props;
  const { title, default: initial } =
    settings.live.stored.schema.properties?.[name] ?? {};
  // In JupyterLab 4.2 the form never reads the settings again, and with its next
  // edit would save the approvals that it opened with. Its onChange is no way
  // to tell it, since that saves its other stale values at once.
  useEffect(() => {
    if (isObject(formCopy) && formCopy !== value && formCopy !== initial) {
      Object.keys(formCopy).forEach(path => delete formCopy[path]);
      Object.assign(formCopy, structuredClone(asObject(value)));
    }
  });
  // The editor is about to save all settings as this tab knows them.
  useEffect(() => void settings.catchUp().catch(console.warn), [settings]);
  const paths = Object.keys(
    name === 'approvals' ? settings.approvals : asObject(value)
  ).sort();

  return (
    <div className="nbwarden-Setting" role="group" aria-label={title}>
      <h3 className="jp-FormGroup-fieldLabel">{title}</h3>

      {!paths.length && (
        <p className="nbwarden-Aside">{trans.__('None yet.')}</p>
      )}
      {paths.map(path =>
        name === 'approvals' ? (
          <NotebookEntries key={path} path={path} {...props} />
        ) : (
          <Entry
            key={path}
            action={
              <Action
                label={trans.__('Stop Trusting')}
                work={() =>
                  settings.update(name, saved => dropTrust(saved, path))
                }
              />
            }
          >
            {path}
          </Entry>
        )
      )}
    </div>
  );
}
