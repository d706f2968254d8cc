// Sends one of a page's requests exactly once, on a connection of its own, and never after the deadline.
import { type IncomingMessage, request as sendRequest } from 'node:http';
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { LIMITS } from '../../base/limits.js';
import type { Connector } from './connector.js';
import type { Outgoing } from './outgoing.js';

interface Relayed {
  status: number;
  headers: { name: string; value: string }[];
  body: Buffer;
}

const FRAMING = /^(host|connection|keep-alive|transfer-encoding|content-length|content-encoding)$/i;

function buildHeaders({ method, url, headers, body }: Outgoing): Record<string, string> {
  const kept = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
  // Chromium adds this header after interception, and some sites' CSRF check reads it.
  if (kept.origin === new URL(url).origin) kept['sec-fetch-site'] ??= 'same-origin';
  if (method !== 'GET') kept['content-length'] = String(body?.length ?? 0);
  return { ...kept, host: new URL(url).host, 'accept-encoding': 'gzip, br' };
}

async function read(response: IncomingMessage): Promise<Relayed> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response) {
    bytes += chunk.length;
    if (bytes > LIMITS.responseBytes) throw new Error('its reply is over the limit of 64 MB');
    chunks.push(chunk);
  }
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  const expand =
    encoding === 'br' ? promisify(brotliDecompress) : /gzip|deflate/.test(encoding) ? promisify(unzip) : undefined;
  const raw = Buffer.concat(chunks);
  const body = expand && bytes > 0 ? await expand(raw, { maxOutputLength: LIMITS.responseBytes }) : raw;
  const headers = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
    FRAMING.test(name) ? [] : values.map((value) => ({ name, value })),
  );
  return { status: response.statusCode ?? 0, headers, body };
}

export async function relay(outgoing: Outgoing, connector: Connector, deadline: number, signal: AbortSignal) {
  const url = new URL(outgoing.url);
  const socket = await connector.connectForRequest(url);
  try {
    // Connecting takes time, so the clock is read after it.
    if (Date.now() >= deadline) throw new Error('the attempt is over');
    const options = { method: outgoing.method, path: url.pathname + url.search, headers: buildHeaders(outgoing) };
    return await new Promise<Relayed>((resolve, reject) => {
      const request = sendRequest({ ...options, signal, createConnection: () => socket });
      request.on('error', reject).on('response', (response) => read(response).then(resolve, reject));
      request.end(outgoing.body);
    });
  } finally {
    socket.destroy();
  }
}
