// Makes a JupyterLab kernel connection over any socket.
import { setFlagsFromString } from 'node:v8';
import type {
  Kernel,
  KernelMessage,
  ServerConnection
} from '@jupyterlab/services';
import { KernelConnection } from '@jupyterlab/services/lib/kernel/default';
import {
  deserialize,
  serialize
} from '@jupyterlab/services/lib/kernel/serialize';
import { validateMessage } from '@jupyterlab/services/lib/kernel/validate';
import { asObject } from '../../core/util/json';
import { memberAt, membersAt, RawJson } from '../notebook/jsonBytes';

export const V1_PROTOCOL = 'v1.kernel.websocket.jupyter.org';
/** The channel's name, the header, the parent header and the metadata come first. */
const CONTENT_PART = 4;
const LARGE_MESSAGE = 2 ** 18;

export function partOf(frame: Buffer, part: number): Buffer {
  const offset = (at: number): number =>
    Number(frame.readBigUInt64LE(8 * (at + 1)));
  return frame.subarray(offset(part), offset(part + 1));
}

/** JSON in an output stays text until it is saved: that keeps its numbers, and is far smaller. */
function deserializeExactly(
  data: ArrayBuffer,
  protocol?: string
): KernelMessage.IMessage {
  if (data.byteLength > LARGE_MESSAGE) {
    // Left to itself, V8 lets garbage grow to several times the outputs that we keep.
    setFlagsFromString('--heap-growing-percent=10');
  }
  const message = deserialize(data, protocol);
  const content = asObject(message.content);
  const bundle = asObject(content.data);
  const isText = typeof data === 'string';
  if (
    /^(execute_result|(update_)?display_data)$/.test(message.header.msg_type) &&
    Object.values(bundle).some(v => typeof v !== 'string') &&
    (isText || protocol === V1_PROTOCOL)
  ) {
    const frame = Buffer.from(data);
    const bytes = isText ? frame : partOf(frame, CONTENT_PART);
    const root = bytes.indexOf('{');
    const start = isText ? memberAt(bytes, root, 'content')!.start : root;
    const members = membersAt(bytes, memberAt(bytes, start, 'data')!.start);
    content.data = Object.fromEntries(
      members.map(({ key, start, end }) => [
        key,
        typeof bundle[key] === 'string'
          ? bundle[key]
          : new RawJson(bytes.toString('utf8', start, end))
      ])
    );
  }
  return message;
}

class InvalidMessageError extends Error {}

/** `KernelConnection` validates too, but throws a plain error. */
function read(data: ArrayBuffer, protocol?: string): KernelMessage.IMessage {
  try {
    const message = deserializeExactly(data, protocol);
    validateMessage(message);
    return message;
  } catch (cause) {
    throw new InvalidMessageError(undefined, { cause });
  }
}

/** All that `KernelConnection` asks of the kernels API, for a kernel that is never restarted. */
export type KernelApi = Pick<Kernel.IKernelAPIClient, 'interrupt' | 'getModel'>;

export function connect(
  id: string,
  wsUrl: string,
  WebSocket: unknown,
  api: KernelApi
): Kernel.IKernelConnection {
  // `makeSettings` would load Node's whole HTTP client.
  const serverSettings = {
    wsUrl,
    WebSocket,
    token: '',
    appendToken: false,
    serializer: { serialize, deserialize: read }
  } as ServerConnection.ISettings;
  return new KernelConnection({
    model: { id, name: '' },
    serverSettings,
    kernelAPIClient: api as Kernel.IKernelAPIClient,
    username: 'nbwarden',
    handleComms: false,
    commsOverSubshells:
      'disabled' as Kernel.IKernelConnection.IOptions['commsOverSubshells']
  });
}

/** As in a browser, a message that fails validation is dropped and nothing else happens. */
export function deliver(receive: () => void): void {
  try {
    receive();
  } catch (error) {
    if (!(error instanceof InvalidMessageError)) {
      throw error;
    }
  }
}
