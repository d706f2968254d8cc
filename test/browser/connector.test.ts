import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { syncBuiltinESMExports } from 'node:module';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Connector } from '../../src/transports/browser/connector.js';
import { PUBLIC_ADDRESS, pretendPublic } from '../support/public-hosts.mjs';

/** One server is every host, and a proxy too. */
async function connectorFor(answers: Record<string, string[] | undefined>, named: string[] = []) {
  const tunnels: string[] = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    tunnels.push(`${url} ${headers['proxy-authorization']}`);
    socket.end(`HTTP/1.1 ${url?.startsWith('banned') ? 403 : 200} Said\r\n\r\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const hosts = Object.entries(answers).map(([name, list]) => [name, { port, answers: list }]);
  const { dialled, restore } = pretendPublic(Object.fromEntries(hosts));
  onTestFinished(() => {
    restore();
    vi.unstubAllEnvs();
    server.close();
  });
  const connector = new Connector(named, new AbortController().signal);
  const admit = (url: string) => connector.admitPublic(new URL(url));
  const connect = async (url: string) => void (await connector.connect(new URL(url))).destroy();
  return { admit, connect, dialled, tunnels, port };
}

test('a name cannot pass with a public address and then lead to another', async () => {
  const twoFaced = () => [PUBLIC_ADDRESS, '127.0.0.1'];
  const { admit, connect, dialled } = await connectorFor({ 'cdn.test': twoFaced(), 'shop.test': twoFaced() }, [
    'shop.test',
  ]);
  await expect(connect('http://cdn.test')).rejects.toThrow('outside');
  expect(await admit('http://cdn.test')).toBeUndefined();
  for (const url of ['http://cdn.test', 'http://shop.test', 'http://shop.test']) await connect(url);
  await expect(connect('http://cdn.test:81')).rejects.toThrow('outside');
  expect(new Set(dialled)).toEqual(new Set([`cdn.test ${PUBLIC_ADDRESS}`, `shop.test ${PUBLIC_ADDRESS}`]));
});

test('a private address is reached only by a name in `hosts`, whose pages then fetch from no other host', async () => {
  const answers = { 'wiki.test': ['127.0.0.1'], 'sly.test': ['::ffff:127.0.0.1'], 'cdn.test': undefined };
  const { admit, connect, dialled } = await connectorFor(answers, ['wiki.test']);
  expect(await admit('http://sly.test')).toContain('not public');
  await expect(connect('http://sly.test')).rejects.toThrow('outside');
  await connect('http://wiki.test');
  expect(await admit('http://cdn.test')).toContain('private network');
  expect(dialled).toEqual(['wiki.test 127.0.0.1']);
});

test('a named host counts as private if any of its addresses is, since that may be the one that answers', async () => {
  const { admit, connect } = await connectorFor({ 'wiki.test': undefined, 'cdn.test': undefined }, ['wiki.test']);
  const both = [PUBLIC_ADDRESS, '127.0.0.1'].map((address) => ({ address, family: 4 }));
  vi.spyOn(dns.promises, 'lookup').mockResolvedValueOnce(both as never);
  syncBuiltinESMExports();
  await connect('http://wiki.test');
  expect(await admit('http://cdn.test')).toContain('private network');
});

test('HTTPS_PROXY is given a named host by its name and any other by the address that was checked', async () => {
  const answers = { 'shop.test': undefined, 'cdn.test': undefined, 'a.near.test': undefined };
  const named = ['shop.test', 'a.near.test', 'banned.test'];
  const { admit, connect, dialled, tunnels, port } = await connectorFor(answers, named);
  vi.stubEnv('HTTPS_PROXY', `http://ana:pw@127.0.0.1:${port}`);
  vi.stubEnv('NO_PROXY', 'op.test, .near.test');
  await admit('https://cdn.test');
  for (const url of ['https://shop.test', 'https://cdn.test', 'https://a.near.test']) await connect(url);
  expect(tunnels).toEqual(['shop.test:443 Basic YW5hOnB3', `${PUBLIC_ADDRESS}:443 Basic YW5hOnB3`]);
  expect(dialled).toEqual([`a.near.test ${PUBLIC_ADDRESS}`]);
  await expect(connect('https://banned.test')).rejects.toThrow('the proxy answered with HTTP 403');
});
