// `nbwarden verify --serve`: verifies notebooks one by one for the pytest plugin, which so pays for one start-up.
// Each line of standard input is a request, and each line of standard output its answer.
import { createInterface } from 'node:readline';
import { findNotebooks, NoNotebookError } from '../headless/discovery';
import { verifyFiles } from '../headless/verifyFiles';
import { openKernels } from '../kernels/kernels';
import { describeProblems } from '../reports/problems';
import { absolute, shown } from '../system/files';
import { catchInterrupts } from '../system/interrupts';
import { Screen } from '../terminal/screen';
import { closingAdvice, printWarnings } from '../terminal/summary';
import { plain } from '../../core/util/escapes';
import { verificationOf, type VerifyFlags } from './verify';

/** To pytest, a folder without notebooks is no error. */
async function notebooksAt(
  paths: readonly string[],
  flags: VerifyFlags
): Promise<string[]> {
  try {
    return (await findNotebooks(paths, flags)).found;
  } catch (error) {
    if (error instanceof NoNotebookError) {
      return [];
    }
    throw error;
  }
}

function answer(message: object): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

/** Its first line lists the notebooks at these paths. Each request is then one of them, as a JSON string. */
export async function serve(
  paths: readonly string[],
  flags: VerifyFlags
): Promise<number> {
  const notebooks = await notebooksAt(paths, flags);
  const kernels = await openKernels(flags);
  if (notebooks.length > 1) {
    kernels.expectSeveral?.();
  }
  const interrupts = catchInterrupts();
  try {
    const verification = await verificationOf(flags, notebooks, kernels);
    const { signal } = interrupts;
    const requests = createInterface({ input: process.stdin, signal });
    // If pytest is killed, nobody waits for the notebook that is running.
    const abandoned = new AbortController();
    requests.on('close', () => abandoned.abort(new Error('pytest has ended')));
    answer({ notebooks: notebooks.map(absolute) });
    for await (const line of requests) {
      const [report] = await verifyFiles([shown(JSON.parse(line))], {
        ...verification,
        jobs: flags.jobs ?? 1,
        signal: abandoned.signal
      });
      const { status, message, warnings, cells } = report;
      const details = [
        describeProblems(report),
        ...closingAdvice([report], kernels.local)
      ];
      answer({
        status,
        message: plain(message),
        details: plain(details.join('\n\n')),
        flaky: report.flaky && {
          attempts: report.failedAttempts!.length + 1,
          details: plain(describeProblems(report.failedAttempts![0]))
        },
        warnings,
        stdout: plain(cells.map(cell => cell.stdout).join('')),
        stderr: plain(cells.map(cell => cell.stderr).join(''))
      });
    }
    return interrupts.exitCode() ?? 0;
  } finally {
    printWarnings(new Screen(process.stderr), await kernels.close());
  }
}
