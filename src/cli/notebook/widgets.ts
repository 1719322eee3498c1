// Keeps the state of a kernel's widgets, as a notebook's metadata stores it.
import type { KernelMessage } from '@jupyterlab/services';
import { asObject, type JsonObject } from '../../core/util/json';
import { OutputArea } from '../../core/notebook/outputArea';
import { WIDGET_VIEW } from '../../core/notebook/outputMessages';
import type { CommContent } from '../../kernel/protocol';

export const WIDGET_STATE = 'application/vnd.jupyter.widget-state+json';
const REFERENCE = /IPY_MODEL_([\w-]+)/g;

interface Model {
  readonly state: JsonObject;
  /** By path, as JSON. */
  readonly buffers: Map<string, Buffer>;
  /** Only an Output widget has one. */
  readonly area?: OutputArea;
}

/** Whether this saved model is a password field that is filled in. */
export function holdsPassword(model: unknown): boolean {
  const { model_name: name, state } = asObject(model);
  const { _view_name: view, value } = asObject(state);
  return (
    (name === 'PasswordModel' || view === 'PasswordView') && Boolean(value)
  );
}

/** Saved models, with each password field empty. */
export function withoutPasswords(models: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(models).map(([id, model]) => {
      const saved = asObject(model);
      return [
        id,
        holdsPassword(model)
          ? { ...saved, state: { ...asObject(saved.state), value: '' } }
          : model
      ];
    })
  );
}

/** Plays the part of a front end's widget manager: keeps state, and fills Output widgets. */
export class Widgets {
  private readonly _models = new Map<string, Model>();
  /** The Output widgets that take a request's outputs; the last one is the innermost. */
  private readonly _captors = new Set<string>();
  private readonly _changed = new Set<string>();

  onMessage({ header, content, buffers = [] }: KernelMessage.IMessage): void {
    const { comm_id: id, target_name: target, data } = asObject(content);
    const { method, state: given, buffer_paths: paths } = asObject(data);
    const state = asObject(given);
    if (typeof id !== 'string') {
      return;
    }
    if (header.msg_type === 'comm_close') {
      this._models.delete(id);
      this._captors.delete(id);
    } else if (header.msg_type === 'comm_open' && target === 'jupyter.widget') {
      const isOutput = state._model_name === 'OutputModel';
      const area = isOutput ? new OutputArea() : undefined;
      this._models.set(id, { state: {}, buffers: new Map(), area });
    } else if (method !== 'update') {
      return;
    }
    const model = this._models.get(id);
    if (!model) {
      return;
    }
    Object.assign(model.state, state);
    for (const path of model.buffers.keys()) {
      if (Object.hasOwn(state, JSON.parse(path)[0])) {
        model.buffers.delete(path);
      }
    }
    (Array.isArray(paths) ? paths : []).forEach((path, at) => {
      const view = buffers[at] as DataView;
      const bytes = Buffer.from(view.buffer, view.byteOffset, view.byteLength);
      model.buffers.set(JSON.stringify(path), bytes);
    });
    if (model.area && Array.isArray(state.outputs)) {
      model.area.clear(false);
      state.outputs.forEach(output => model.area!.add(output));
    }
    if (model.area && state.msg_id !== undefined) {
      this._captors.delete(id);
      if (state.msg_id) {
        this._captors.add(id);
      }
    }
  }

  /** The Output widget that takes this request's next output, if any. */
  captorOf(request: unknown): OutputArea | undefined {
    const id = [...this._captors].findLast(
      captor => this._models.get(captor)?.state.msg_id === request
    );
    if (id !== undefined) {
      this._changed.add(id);
    }
    return id === undefined ? id : this._models.get(id)?.area;
  }

  /** What Output widgets took since the last call. The kernel knows it only from us. */
  takeChanges(): CommContent[] {
    const ids = [...this._changed];
    this._changed.clear();
    return ids.flatMap(id => {
      const area = this._models.get(id)?.area;
      const state = { outputs: area?.outputs() };
      const data = { method: 'update', state, buffer_paths: [] };
      return area ? [{ comm_id: id, data } as CommContent] : [];
    });
  }

  /** By model id, in the form of a notebook's metadata. */
  saved(): JsonObject {
    const entries = [...this._models].map(([id, { state, buffers, area }]) => [
      id,
      {
        model_module: state._model_module,
        model_module_version: state._model_module_version,
        model_name: state._model_name,
        state: area ? { ...state, outputs: area.outputs() } : state,
        ...(buffers.size && {
          buffers: [...buffers].map(([path, bytes]) => ({
            data: bytes.toString('base64'),
            encoding: 'base64',
            path: JSON.parse(path)
          }))
        })
      }
    ]);
    return Object.fromEntries(entries);
  }
}

/** The saved models that these outputs show, and those that such models refer to. */
export function modelsShownBy(
  outputs: readonly unknown[],
  saved: JsonObject
): JsonObject {
  const idsIn = (shown: unknown): string[] =>
    (Array.isArray(shown) ? shown : []).map(output =>
      String(asObject(asObject(asObject(output).data)[WIDGET_VIEW]).model_id)
    );
  const ids = new Set(idsIn(outputs));
  const kept: [string, unknown][] = [];
  for (const id of ids) {
    if (Object.hasOwn(saved, id)) {
      const state = asObject(asObject(saved[id]).state);
      kept.push([id, saved[id]]);
      idsIn(state.outputs).forEach(inner => ids.add(inner));
      for (const [, inner] of JSON.stringify(state).matchAll(REFERENCE)) {
        ids.add(inner);
      }
    }
  }
  return Object.fromEntries(kept);
}
