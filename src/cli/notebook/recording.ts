import type { KernelMessage } from '@jupyterlab/services';
import { asObject, type JsonObject } from '../../core/util/json';
import type { Output } from '../../core/notebook/notebook';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import type { NotebookFile } from './file';
import {
  bundleOf,
  OutputArea,
  outputOf,
  pageOf
} from '../../core/notebook/outputArea';
import { Widgets } from './widgets';

export interface Result {
  readonly key: string;
  readonly area: OutputArea;
  executionCount: number | null;
}

/** A notebook file, and what a kernel's messages make of the cells that are sent to it. */
export class Recording extends StoredNotebook {
  /** By key, for the cells that started. */
  readonly results = new Map<string, Result>();
  readonly widgets = new Widgets();
  /** Called with each output as it comes, before any merging. */
  onOutput?: (output: Output) => void;
  private readonly _byRequest = new Map<unknown, Result>();
  private readonly _updatable = new Set<OutputArea>();

  constructor(readonly file: NotebookFile) {
    super(file.name, file.content);
  }

  override outputs(key: string): Output[] {
    return this.results.get(key)?.area.outputs() ?? [];
  }

  override appendOutput(key: string, output: Output): void {
    this.results.get(key)?.area.add(output);
  }

  /** Notes that this request runs this cell. Returns the function that takes that back. */
  begin(key: string, request: string): () => void {
    const result = { key, area: new OutputArea(), executionCount: null };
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
    const displayId = asObject(content.transient).display_id;
    const output = outputOf(type, content);
    if (type.startsWith('comm_')) {
      this.widgets.onMessage(message);
    }
    // A new display with a known id also updates the earlier ones.
    if (displayId) {
      const bundle = bundleOf(content);
      this._updatable.forEach(area => area.update(displayId, bundle));
    }
    if (!result) {
      return;
    }
    const area = (): OutputArea =>
      this.widgets.captorOf(request) ?? result.area;
    if (output) {
      this._add(area(), output, displayId);
    } else if (type === 'clear_output') {
      area().clear(content.wait === true);
    } else if (type === 'execute_input' || type === 'execute_reply') {
      this._onTurn(result, content);
    }
  }

  private _add(area: OutputArea, output: Output, displayId?: unknown): void {
    if (!area.add(output, displayId)) {
      return;
    }
    if (displayId) {
      this._updatable.add(area);
    }
    this.onOutput?.(output);
  }

  private _onTurn(result: Result, content: JsonObject): void {
    if (typeof content.execution_count === 'number') {
      result.executionCount = content.execution_count;
    }
    const page = pageOf(content);
    if (page) {
      this._add(result.area, page);
    }
  }
}
