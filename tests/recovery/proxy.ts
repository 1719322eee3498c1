// An HTTP and WebSocket proxy on loopback, whose connections can fail as real ones do.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect, type AddressInfo, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** `portOf` gives the loopback port that serves a path. */
export async function startProxy(portOf: (path: string) => number) {
  const tunnels = new Set<[Duplex, Socket]>();
  const stalled = new Set<Duplex>();
  const server = createServer((incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    const target = {
      host: '127.0.0.1',
      port: portOf(path!),
      path,
      method,
      headers
    };
    const passed = request({ ...target, agent: false }, reply =>
      reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers))
    );
    incoming.pipe(passed.on('error', () => outgoing.destroy()));
  });
  server.on('upgrade', ({ url, headers }, near: Socket) => {
    const far = connect(portOf(url!), '127.0.0.1').setNoDelay();
    const lines = Object.entries(headers).map(pair => pair.join(': '));
    far.write([`GET ${url} HTTP/1.1`, ...lines, '', ''].join('\r\n'));
    const tunnel: [Duplex, Socket] = [near, far];
    tunnels.add(tunnel);
    for (const [from, to] of [tunnel, [far, near]]) {
      from.on('data', data => stalled.has(near) || to.write(data));
      from.on('error', () => undefined);
      from.on('end', () => from.destroy());
      from.on(
        'close',
        () => stalled.has(near) || (tunnels.delete(tunnel) && to.end())
      );
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () => {
    tunnels.forEach(tunnel => tunnel.forEach(socket => socket.destroy()));
    tunnels.clear();
  };
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** The WebSockets that are open now stay open, and lose all that is sent. */
    stall: () => tunnels.forEach(([near]) => stalled.add(near)),
    /** Ends all WebSockets without a word. */
    cut,
    stop() {
      cut();
      server.close().closeAllConnections();
    }
  };
}
