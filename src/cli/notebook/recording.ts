// Collects the results of a run of a notebook file.
import type { Warning } from '../../core/run/reasons';
import type { KernelMessage } from '@jupyterlab/services';
import { asObject, type JsonObject } from '../../core/util/json';
import { clearFingerprint, fingerprintOf } from '../../core/run/fingerprint';
import { clearRecordedDuration } from '../../core/notebook/timings';
import type { Output } from '../../core/notebook/notebook';
import { StoredNotebook } from '../../core/notebook/storedNotebook';
import type { NotebookFile } from './file';
import { OutputArea } from '../../core/notebook/outputArea';
import { OutputRouter } from '../../core/notebook/outputMessages';
import type { Secrets } from './secrets';
import { Widgets } from './widgets';

/** The parts of a message's content in which a cell's own text can be. */
const SHOWN_FIELDS = ['data', 'metadata', 'evalue', 'traceback', 'payload'];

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
  widgets = new Widgets();
  /** Grows whenever there may be something new to save. */
  changes = 0;
  /** Called with each output as it comes, before any merging. */
  onOutput?: (output: Output) => void;
  private readonly _byRequest = new Map<unknown, Result>();
  private _router = new OutputRouter();
  /** By stream, the end of what was printed, while it may be the start of a secret. */
  private readonly _waiting = new Map<
    unknown,
    { text: string; request: unknown }
  >();

  constructor(readonly file: NotebookFile) {
    super(file.name, file.content, file.injection);
    // How long a cell took with other values says nothing about these.
    for (const cell of file.injection ? this.cells() : []) {
      clearRecordedDuration(this, cell.key);
      if (fingerprintOf(cell)?.inputsHash === null) {
        clearFingerprint(this, cell.key);
      }
    }
  }

  /** Goes on with the widgets and displays of an earlier run on the same kernel. */
  continueFrom(earlier: Recording): void {
    this.widgets = earlier.widgets;
    this._router = earlier._router;
  }

  override outputs(key: string): Output[] {
    return this.results.get(key)?.area.outputs() ?? [];
  }

  override appendOutput(key: string, output: Output): void {
    this.changes++;
    this._release();
    this.results
      .get(key)
      ?.area.add(this.file.secrets?.hideIn(output, ['output_type']) ?? output);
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
    const request = asObject(message.parent_header).msg_id;
    const { secrets } = this.file;
    const content = secrets
      ? this._hidden(type, asObject(message.content), request, secrets)
      : asObject(message.content);
    this.changes++;
    if (type.startsWith('comm_')) {
      this.widgets.onMessage({ ...message, content } as typeof message);
    } else if (type !== 'stream' || content.text !== '' || !secrets) {
      this._take(type, content, request);
    }
  }

  private _hidden(
    type: string,
    content: JsonObject,
    request: unknown,
    secrets: Secrets
  ): JsonObject {
    if (type === 'stream') {
      const before = this._waiting.get(content.name)?.text ?? '';
      const [text, waiting] = secrets.hideSoFar(before + content.text);
      this._waiting.set(content.name, { text: waiting, request });
      return { ...content, text };
    }
    // A reply comes on another channel, and so may overtake what was printed.
    if (!type.endsWith('_reply')) {
      this._release();
    }
    const shown = SHOWN_FIELDS.filter(field => field in content).map(field => [
      field,
      secrets.hideIn(content[field])
    ]);
    return { ...content, ...Object.fromEntries(shown) };
  }

  private _release(): void {
    for (const [name, { text, request }] of this._waiting) {
      if (text) {
        const hidden = this.file.secrets!.hide(text);
        this._take('stream', { name, text: hidden }, request);
      }
    }
    this._waiting.clear();
  }

  private _take(type: string, content: JsonObject, request: unknown): void {
    const result = this._byRequest.get(request);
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
