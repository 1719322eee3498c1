// Notices the cells that the server runs for Shift+Enter, as with jupyter-server-documents.
import type { KernelMessage } from '@jupyterlab/services';
import { isSameSource } from '../../core/stale/executionLog';
import { asObject } from '../../core/util/json';
import { ORDER_KEY, parentIdOf, stateOf } from '../../kernel/protocol';
import type { LabNotebook } from '../common/labNotebook';
import type { StockExecution } from './kernelWatch';

interface Announced {
  readonly count: unknown;
  readonly request: unknown;
  readonly source: string;
  readonly startedAt: number;
  ending: StockExecution['ending'];
  /** Set at its end. */
  seconds?: number;
  cellId?: string;
}

/**
 * The page sends no request and gets no reply. The kernel announces a source with its count,
 * and the server gives that count to the cell, on another socket: either may come first.
 */
export class ServerExecutions {
  private readonly _byCount = new Map<unknown, Announced>();
  private _latest: Announced | undefined;

  constructor(
    private readonly _notebook: LabNotebook,
    private readonly _onExecuted: (execution: StockExecution) => void
  ) {
    _notebook.counted.connect((_, { id, executionCount }) => {
      const announced = this._byCount.get(executionCount);
      if (announced) {
        announced.cellId = id;
        this._concludeIfKnown(announced);
      }
    });
  }

  /** The kernel counts from 1 again. */
  clear(): void {
    this._byCount.clear();
    this._latest = undefined;
  }

  onMessage(message: KernelMessage.IMessage): void {
    const { header, metadata } = message;
    const { code, execution_count: count, ename } = asObject(message.content);
    const { _latest: latest } = this;
    const request = parentIdOf(message);
    if (header.msg_type === 'execute_input' && !(ORDER_KEY in metadata)) {
      const [source, startedAt] = [String(code), Date.parse(header.date)];
      this._latest = { count, request, source, startedAt, ending: 'ok' };
      this._byCount.set(count, this._latest);
    } else if (latest && latest.request === request) {
      if (header.msg_type === 'error') {
        latest.ending = ename === 'KeyboardInterrupt' ? 'cancelled' : 'error';
      } else if (stateOf(message) === 'idle') {
        latest.seconds =
          (Date.parse(header.date) - latest.startedAt) / 1000 || 0;
        latest.cellId ??= this._cellShowing(latest);
        this._concludeIfKnown(latest);
      }
    }
  }

  /** A cell that still runs may show the same count from before a restart. */
  private _cellShowing({ count, source }: Announced): string | undefined {
    return this._notebook
      .cells()
      .filter(cell => isSameSource(cell.source, source))
      .map(({ key }) => this._notebook.codeModel(key))
      .find(
        model =>
          model?.executionCount === count && model?.executionState !== 'running'
      )?.id;
  }

  private _concludeIfKnown(announced: Announced): void {
    const { count, cellId, source, ending, seconds } = announced;
    if (cellId !== undefined && seconds !== undefined) {
      this._byCount.delete(count);
      this._onExecuted({ cellId, source, ending, seconds });
    }
  }
}
