// Turns a kernel's messages into the outputs of cells.
import { asObject, asObjects, asStrings, type JsonObject } from '../util/json';
import type { Output } from './notebook';
import type { OutputArea } from './outputArea';

/** The MIME type of an output that shows a widget. */
export const WIDGET_VIEW = 'application/vnd.jupyter.widget-view+json';

const bundleOf = ({ data, metadata }: JsonObject): JsonObject => ({
  data: asObject(data),
  metadata: asObject(metadata)
});

/** With the fields of the notebook format and no others. */
function outputOf(type: string, content: JsonObject): Output | null {
  switch (type) {
    case 'stream':
      return { output_type: type, name: content.name, text: content.text };
    case 'display_data':
      return { output_type: type, ...bundleOf(content) };
    case 'execute_result':
      return {
        output_type: type,
        ...bundleOf(content),
        execution_count: content.execution_count ?? null
      };
    case 'error':
      return {
        output_type: type,
        ename: String(content.ename ?? ''),
        evalue: String(content.evalue ?? ''),
        traceback: asStrings(content.traceback)
      };
    case 'execute_reply': {
      // `len?` answers in the reply, and JupyterLab shows that as an output.
      const page = asObjects(content.payload).find(
        ({ source }) => source === 'page'
      );
      return page ? outputOf('display_data', page) : null;
    }
    default:
      return null;
  }
}

/** Applies one kernel's messages to output areas. A display can be updated from any cell. */
export class OutputRouter {
  private readonly _areasByDisplay = new Map<unknown, Set<OutputArea>>();

  /** `area` takes the output of the message's request, if any does. Returns an output that it took whole. */
  apply(type: string, content: JsonObject, area?: OutputArea): Output | null {
    const displayId = asObject(content.transient).display_id;
    const showing = this._areasByDisplay.get(displayId);
    // A new display with a known id also updates the earlier ones.
    showing?.forEach(each => each.update(displayId, bundleOf(content)));
    if (type === 'clear_output') {
      area?.clear(content.wait === true);
    }
    const output = outputOf(type, content);
    if (!output || !area?.add(output, displayId)) {
      return null;
    }
    if (displayId) {
      this._areasByDisplay.set(
        displayId,
        (showing ?? new Set<OutputArea>()).add(area)
      );
    }
    return output;
  }
}
