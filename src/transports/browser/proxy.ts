// The environment's proxy, for a browser's connections. undici applies it to requests, and gives out no connection.
import { once } from 'node:events';
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { isIP, isIPv6, type Socket } from 'node:net';
import { parseWebUrl } from '../../base/hosts.js';
import { chooseProxy, encodeUserInfo, readVariable } from '../http/connections.js';

/** Reads `NO_PROXY` as undici does: an entry covers the names under it too, and may have a port. */
function isExempt({ hostname, port }: URL): boolean {
  const entries = (readVariable('no_proxy') ?? '').toLowerCase().split(/[,\s]+/);
  const names = [`.${hostname}`, `.${hostname}:${port || 443}`];
  const covers = (entry: string): boolean => names.some((name) => name.endsWith(`.${entry.replace(/^\*?\./, '')}`));
  return entries.some((entry) => entry === '*' || (entry !== '' && covers(entry)));
}

/** Plain HTTP takes none: the browser needs a tunnel, which many proxies open only for HTTPS. */
export function findProxy(url: URL): URL | undefined {
  return url.protocol === 'https:' && !isExempt(url) ? parseWebUrl(chooseProxy(url)) : undefined;
}

export async function connectThroughProxy(proxy: URL, host: string, port: number, signal: AbortSignal) {
  const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const user = encodeUserInfo(proxy);
  const headers = { host: path, ...(user && { 'proxy-authorization': `Basic ${user}` }) };
  // Node would otherwise expect the proxy's certificate to be for the `host` header.
  const servername = isIP(proxy.hostname) ? '' : proxy.hostname;
  const options = { method: 'CONNECT', path, headers, agent: false, signal, servername };
  const request = (proxy.protocol === 'https:' ? secureRequest : plainRequest)(proxy.origin, options);
  const [{ statusCode }, socket] = (await once(request.end(), 'connect')) as [IncomingMessage, Socket];
  if (statusCode === 200) return socket;
  socket.destroy();
  throw new Error(`the proxy answered with HTTP ${statusCode}`);
}
