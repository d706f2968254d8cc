// A local Chromium's only way out: a SOCKS5 proxy that connects only where the attempt may. It holds for traffic that
// interception never sees, and it dies with Byway, so a browser that has lost its driver can send nothing.
import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import type { Connector } from './connector.js';

const NO_AUTHENTICATION = Buffer.from([5, 0]);
const CONNECT_BY_NAME = Buffer.from([5, 1, 0, 3]);
const reply = (code: number): Buffer => Buffer.from([5, code, 0, 1, 0, 0, 0, 0, 0, 0]);

async function forward(client: Socket, request: Buffer, scheme: string, connector: Connector): Promise<void> {
  const length = request[4] ?? 0;
  if (!request.subarray(0, 4).equals(CONNECT_BY_NAME) || request.length !== length + 7)
    return void client.end(reply(7));
  const host = request.toString('latin1', 5, 5 + length).replace(/^\[|\]$/g, '');
  const port = request.readUInt16BE(5 + length);
  if (!/^[\w.:-]+$/.test(host)) return void client.end(reply(2));
  const server = await connector.connect(new URL(`${scheme}://${host.includes(':') ? `[${host}]` : host}:${port}`));
  // A reset is passed on as one: a clean end would make half a response look whole.
  server.on('error', () => client.destroyed || client.resetAndDestroy());
  if (client.destroyed) return void server.destroy();
  client.on('close', () => server.destroy());
  client.write(reply(0));
  client.pipe(server).pipe(client);
}

export interface Tunnel {
  url: string;
  close(): void;
}

/** SOCKS does not say what a connection is for, so each scheme has a tunnel of its own. */
export async function openTunnel(scheme: 'http' | 'https', connector: Connector): Promise<Tunnel> {
  const clients = new Set<Socket>();
  const tunnel = createServer({ noDelay: true }, (client) => {
    clients.add(client);
    client.on('error', () => {}).on('close', () => clients.delete(client));
    client.once('data', () => {
      client.write(NO_AUTHENTICATION);
      client.once('data', (request) => forward(client, request, scheme, connector).catch(() => client.end(reply(5))));
    });
  });
  await once(tunnel.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `socks5://127.0.0.1:${(tunnel.address() as AddressInfo).port}`,
    close() {
      tunnel.close();
      for (const client of clients) client.destroy();
    },
  };
}
