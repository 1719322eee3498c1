import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A TCP proxy on loopback in front of a test's own server, with a network that can fail. */
export async function startProxy(target: string) {
  const sockets = new Set<Socket>();
  const losing = { up: false, down: false };
  let open = true;
  const server = createServer(client => {
    if (!open) {
      client.destroy();
      return;
    }
    const upstream = connect(Number(new URL(target).port), '127.0.0.1');
    for (const [from, to, way] of [
      [client, upstream, 'up'],
      [upstream, client, 'down']
    ] as const) {
      sockets.add(from.setNoDelay());
      from.on('data', data => losing[way] || to.write(data));
      from.on('error', () => undefined);
      from.on('close', () => {
        sockets.delete(from);
        to.destroy();
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  function cut() {
    open = false;
    sockets.forEach(socket => socket.destroy());
  }

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    /** Swallows what goes to the server (`up`) or comes from it. */
    lose: (way: 'up' | 'down') => void (losing[way] = true),
    cut,
    mend() {
      open = true;
      losing.up = losing.down = false;
    },
    close() {
      cut();
      server.close();
    }
  };
}
