// Writes reports as JUnit XML.
import { plain } from '../../core/util/escapes';
import type { NotebookReport } from '../../core/run/report';
import { describeProblems } from './problems';

/** XML 1.0 has no way to write the other characters. */
const NOT_XML = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu;

function escape(text: string, special = /[<>&\r]/g): string {
  return plain(text)
    .replace(NOT_XML, '\ufffd')
    .replace(special, found => `&#${found.charCodeAt(0)};`);
}

function element(
  name: string,
  attributes: Record<string, string | number>,
  body = ''
): string {
  const list = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${escape(String(value), /[<>&"\t\r\n]/g)}"`
  );
  return `<${name}${list.join('')}${body ? `>${body}</${name}>` : '/>'}\n`;
}

/** A notebook that could not be run at all is an error, and one that ran badly a failure. */
function outcomeOf({ status, cells }: NotebookReport): string | null {
  if (status === 'passed' || status === 'skipped') {
    return status === 'skipped' ? status : null;
  }
  return cells.length ? 'failure' : 'error';
}

function testCase(report: NotebookReport): string {
  const { path, message, status, seconds, cells, warnings } = report;
  const { flaky, failedAttempts = [] } = report;
  const outcome = outcomeOf(report);
  const text = (name: string, parts: string[]): string =>
    parts.some(Boolean) ? element(name, {}, escape(parts.join(''))) : '';
  const body = [
    outcome &&
      element(
        outcome,
        { message, type: status },
        escape(describeProblems(report))
      ),
    // Maven Surefire's elements, which CI servers read.
    ...failedAttempts.map(attempt =>
      element(
        flaky ? 'flakyFailure' : 'rerunFailure',
        { message: attempt.message, type: attempt.status },
        element('stackTrace', {}, escape(describeProblems(attempt)))
      )
    ),
    text(
      'system-out',
      cells.map(cell => cell.stdout)
    ),
    text('system-err', [
      ...cells.map(cell => cell.stderr),
      ...warnings.map(warning => `warning: ${warning}\n`)
    ])
  ].join('');
  return element(
    'testcase',
    { classname: 'nbwarden', name: path, file: path, time: seconds },
    body && `\n${body}`
  );
}

/** One test case for each notebook. */
export function junitXml(
  reports: readonly NotebookReport[],
  seconds: number
): string {
  const having = (outcome: string): number =>
    reports.filter(report => outcomeOf(report) === outcome).length;
  const flakes = reports.filter(report => report.flaky).length;
  const totals = {
    name: 'nbwarden',
    tests: reports.length,
    failures: having('failure'),
    errors: having('error'),
    time: seconds.toFixed(3)
  };
  const suite = element(
    'testsuite',
    { ...totals, skipped: having('skipped'), ...(flakes && { flakes }) },
    `\n${reports.map(testCase).join('')}`
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', totals, `\n${suite}`)}`;
}
