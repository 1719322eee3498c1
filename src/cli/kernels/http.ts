// One HTTP exchange. Node's `fetch` never settles if the first server that it meets hangs up at once, as a tunnel to a stopped server does.
import { once } from 'node:events';
import type { IncomingMessage, RequestOptions } from 'node:http';
import { text } from 'node:stream/consumers';

export interface Reply {
  readonly status: number;
  readonly location?: string;
  readonly text: string;
}

/** Follows no redirect. */
export async function exchange(
  url: string,
  options: RequestOptions,
  body?: string
): Promise<Reply> {
  const { request } = await (url.startsWith('https:')
    ? import('node:https')
    : import('node:http'));
  const sent = request(url, options).end(body);
  // An error after the headers reaches the response too.
  sent.on('error', () => undefined);
  const [response] = (await once(sent, 'response')) as [IncomingMessage];
  return {
    status: response.statusCode!,
    location: response.headers.location,
    text: await text(response)
  };
}
