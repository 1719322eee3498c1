// Collects the results of a run of a notebook file.
import type { Warning } from '../../core/run/reasons';
import type { KernelMessage } from '@jupyterlab/services';
import { asObject } from '../../core/util/json';
import type { Output } from '../../core/notebook/notebook';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import type { NotebookFile } from './file';
import { OutputArea } from '../../core/notebook/outputArea';
import { OutputRouter } from '../../core/notebook/outputMessages';
import { Widgets } from './widgets';

export interface Result {
  readonly key: string;
  readonly area: OutputArea;
  /** The areas that took its output: its own, and those of Output widgets. */
  readonly filled: Set<OutputArea>;
  executionCount: number | null;
  /** Whether the kernel has said that it ran to its end. */
  succeeded: boolean;
}

/** A notebook file, and what a kernel's messages make of the cells that are sent to it. */
export class Recording extends StoredNotebook {
  /** By key, for the cells that started. */
  readonly results = new Map<string, Result>();
  readonly widgets = new Widgets();
  /** Grows whenever there may be something new to save. */
  changes = 0;
  /** Called with each output as it comes, before any merging. */
  onOutput?: (output: Output) => void;
  private readonly _byRequest = new Map<unknown, Result>();
  private readonly _router = new OutputRouter();

  constructor(readonly file: NotebookFile) {
    super(file.name, file.content);
  }

  override outputs(key: string): Output[] {
    return this.results.get(key)?.area.outputs() ?? [];
  }

  override appendOutput(key: string, output: Output): void {
    this.changes++;
    this.results.get(key)?.area.add(output);
  }

  warnings(): Warning[] {
    return [...this.results.values()]
      .filter(({ filled }) => [...filled].some(area => area.isCut))
      .map(({ key }) => ({ kind: 'rich-output-cut', index: Number(key) }));
  }

  /** Notes that this request runs this cell. Returns the function that takes that back. */
  begin(key: string, request: string): () => void {
    const result: Result = {
      key,
      area: new OutputArea(),
      filled: new Set(),
      executionCount: null,
      succeeded: false
    };
    this.results.set(key, result);
    this._byRequest.set(request, result);
    return () => {
      this.results.delete(key);
      this._byRequest.delete(request);
    };
  }

  onMessage(message: KernelMessage.IMessage): void {
    const type = message.header.msg_type;
    const content = asObject(message.content);
    const request = asObject(message.parent_header).msg_id;
    const result = this._byRequest.get(request);
    this.changes++;
    if (type.startsWith('comm_')) {
      this.widgets.onMessage(message);
      return;
    }
    const isTurn = type === 'execute_input' || type === 'execute_reply';
    if (result && isTurn) {
      result.succeeded = content.status === 'ok';
      if (typeof content.execution_count === 'number') {
        result.executionCount = content.execution_count;
      }
    }
    const isCapturable = result && !isTurn && type !== 'status';
    const area =
      (isCapturable && this.widgets.captorOf(request)) || result?.area;
    const output = this._router.apply(type, content, area);
    if (output) {
      this.onOutput?.(output);
    }
    if (area) {
      result?.filled.add(area);
    }
  }
}
