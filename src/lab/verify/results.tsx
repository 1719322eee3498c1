// Draws a check's progress and results.
import type { TranslationBundle } from '@jupyterlab/translation';
import React, { memo, type ReactElement } from 'react';
import {
  decisiveCell,
  type NotebookReport,
  type RunStatus
} from '../../core/run/report';
import { byRule, type Ignored } from '../../core/verify/discovery';
import { IGNORE_FILE } from '../../core/verify/ignore';
import { Action } from '../safety/controls';
import type { Entry, Verification } from './verification';

interface Shared {
  trans: TranslationBundle;
  open(report: NotebookReport): void;
}

function statusName(
  status: RunStatus | 'waiting',
  trans: TranslationBundle
): string {
  return {
    waiting: trans.__('waiting'),
    running: trans.__('running'),
    passed: trans.__('passed'),
    failed: trans.__('failed'),
    incomplete: trans.__('incomplete'),
    skipped: trans.__('skipped')
  }[status];
}

const statusOf = (entry: Entry): RunStatus | 'waiting' =>
  entry.kind === 'done' ? entry.report.status : entry.kind;

function Outcome({
  report,
  trans,
  open
}: Shared & { report: NotebookReport }): ReactElement {
  const cell = decisiveCell(report);
  return (
    <>
      {cell && cell.status !== 'not-run' ? (
        <div className="nbwarden-Verify-message">
          <button
            type="button"
            className="nbwarden-Link"
            onClick={() => open(report)}
          >
            {cell.chapter
              ? trans.__('Cell %1, in %2', cell.index + 1, cell.chapter)
              : trans.__('Cell %1', cell.index + 1)}
          </button>
          {cell.message}
          {cell.failure?.source && (
            <code className="nbwarden-Verify-source">
              {cell.failure.source.trim()}
            </code>
          )}
          {cell.wasSaved && (
            <div className="nbwarden-Aside">
              {trans.__(
                'Its saved output shows the same error. If that is meant, tag the cell raises-exception.'
              )}
            </div>
          )}
        </div>
      ) : (
        report.message && (
          <div className="nbwarden-Verify-message">{report.message}</div>
        )
      )}
      {report.warnings.length > 0 && (
        <details className="nbwarden-Aside">
          <summary>
            {trans._n('%1 warning', '%1 warnings', report.warnings.length)}
          </summary>
          {report.warnings.map(warning => (
            <div key={warning}>{warning}</div>
          ))}
        </details>
      )}
    </>
  );
}

const Row = memo(({ entry, trans, open }: Shared & { entry: Entry }) => (
  <li data-status={statusOf(entry)} aria-label={entry.name}>
    <span className="nbwarden-Verify-status">
      {statusName(statusOf(entry), trans)}
    </span>
    <div>
      {entry.kind === 'done' ? (
        <>
          <button
            type="button"
            className="nbwarden-Link nbwarden-Verify-name"
            onClick={() => open(entry.report)}
          >
            {entry.name}
          </button>
          <Outcome report={entry.report} trans={trans} open={open} />
        </>
      ) : (
        entry.name
      )}
    </div>
    <span className="nbwarden-Aside">
      {entry.kind === 'running' &&
        (entry.cells
          ? trans.__('cell %1 of %2', entry.position + 1, entry.cells)
          : trans.__('starting'))}
      {entry.kind === 'done' &&
        entry.report.seconds > 0 &&
        `${entry.report.seconds.toFixed(1)}s`}
    </span>
  </li>
));

function IgnoredList({
  ignored,
  trans
}: Pick<Shared, 'trans'> & { ignored: readonly Ignored[] }): ReactElement {
  return (
    <div className="nbwarden-Aside nbwarden-Verify-ignored">
      {byRule(ignored).map(({ rule, paths }) => (
        <details key={rule.line ?? rule.pattern} open={paths.length <= 10}>
          <summary>
            {rule.file
              ? trans.__(
                  'Ignored by %1 (%2, line %3)',
                  rule.pattern,
                  rule.file,
                  rule.line
                )
              : trans.__('Ignored by %1 (built in)', rule.pattern)}
          </summary>
          {paths.map(path => (
            <div key={path}>{path}</div>
          ))}
        </details>
      ))}
      <p>
        {trans.__(
          'To verify one after all, add the line !NAME to %1.',
          IGNORE_FILE
        )}
      </p>
    </div>
  );
}

function summary(
  { stage, entries, ignored, isCancelled }: Verification,
  finished: number,
  trans: TranslationBundle
): string {
  const counts = (['passed', 'failed', 'incomplete', 'skipped'] as const)
    .map(status => ({
      status,
      count: entries.filter(entry => statusOf(entry) === status).length
    }))
    .filter(({ count }) => count)
    .map(({ status, count }) => `${count} ${statusName(status, trans)}`);
  switch (stage.kind) {
    case 'searching':
      return trans.__('Looking for notebooks…');
    case 'refused':
      return stage.message;
    case 'running':
      return isCancelled
        ? trans.__('Cancelling…')
        : [trans.__('%1 of %2 done', finished, entries.length), ...counts].join(
            ', '
          );
    case 'done':
      return [
        ...counts,
        ...(ignored.length ? [trans.__('%1 ignored', ignored.length)] : [])
      ].join(', ');
  }
}

export function Results({
  verification,
  again,
  ...shared
}: Shared & { verification: Verification; again(): void }): ReactElement {
  const { trans } = shared;
  const { folder, entries, ignored, isActive, stage } = verification;
  const finished = entries.filter(entry => entry.kind === 'done').length;
  return (
    <>
      <header>
        <div>
          <h2>{trans.__('Notebooks in %1', `/${folder}`)}</h2>
          <p role="status">{summary(verification, finished, trans)}</p>
        </div>
        <Action
          label={isActive ? trans.__('Cancel') : trans.__('Verify Again')}
          work={async () => (isActive ? verification.cancel() : again())}
        />
        {isActive && (
          <progress
            aria-label={trans.__('Notebooks done')}
            max={entries.length || 1}
            value={stage.kind === 'running' ? finished : undefined}
          />
        )}
      </header>
      <div className="nbwarden-Verify-body">
        <ul>
          {entries.map(entry => (
            <Row key={entry.name} entry={entry} {...shared} />
          ))}
        </ul>
        {ignored.length > 0 && <IgnoredList ignored={ignored} trans={trans} />}
        <p className="nbwarden-Aside">
          {trans.__(
            'Each notebook runs as it is saved, on a fresh kernel. Its file and its open kernel are left alone.'
          )}
        </p>
      </div>
    </>
  );
}
