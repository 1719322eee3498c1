// What became of a cell that Shift+Enter or JupyterLab's Run All sent while no page listened.
import { mayRaise } from '../../core/notebook/marks';
import type { Cell } from '../../core/notebook/notebook';
import type { Reason } from '../../core/run/reasons';
import { messageFor } from '../../core/run/reportBuilder';
import type { LastReport, RecoveryHost } from './host';
import type { LoggedRequest } from './outputLog';
import type { OutputLogMirror } from './outputLogMirror';

/** A kernel that dies at once may never say that it began the cell, so the first one that was lost stands for it. */
function wasAtWork(request: LoggedRequest, mirror: OutputLogMirror): boolean {
  for (const { request: each } of mirror.requests.values()) {
    if (each.state === 'lost' && each.process === request.process) {
      return request.started || each === request;
    }
  }
  return false;
}

/** Null for a cell that succeeded. `errorValue` is the text of the last error that it showed. */
export function stockOutcome(
  host: RecoveryHost,
  cell: Cell,
  request: LoggedRequest,
  mirror: OutputLogMirror,
  errorValue: string
): LastReport | null {
  const { state, started, error } = request;
  const index = host.indexOf(cell.key);
  const outcome = (
    status: LastReport['status'],
    reason: Reason
  ): LastReport => ({
    index,
    id: cell.id,
    status,
    reason,
    message: messageFor(host, reason, index),
    seconds: 0,
    stdout: '',
    stderr: '',
    chapter: null
  });
  if (state === 'lost') {
    return outcome(wasAtWork(request, mirror) ? 'kernel-died' : 'not-run', {
      kind: 'kernel-gone'
    });
  }
  if (!started) {
    return outcome('not-run', { kind: 'request-dropped' });
  }
  if (error === 'KeyboardInterrupt') {
    return outcome('cancelled', { kind: 'interrupted' });
  }
  return error && !mayRaise(cell, host.notebook.metadata())
    ? outcome('error', { kind: 'raised', name: error, value: errorValue })
    : null;
}
