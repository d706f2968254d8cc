// An MCP server over HTTP that is written by hand, so that a test can give it any quirk.
import type { ServerResponse } from 'node:http';
import { type Seen, serve } from '../support/server.js';

export interface Exchange {
  seen: Seen;
  response: ServerResponse;
  message: { id?: string | number; method?: string; params?: { cursor?: string } };
}

interface Quirks {
  tools?: unknown[];
  /** Sees every request first, and answers it by returning something. */
  intercept?(exchange: Exchange): unknown;
}

export const TOOL = { name: 'book', inputSchema: { type: 'object' } };
export const BOOKED = { content: [{ type: 'text', text: '{"id":1}' }] };
const GREETING = {
  protocolVersion: '2025-11-25',
  capabilities: { tools: {} },
  serverInfo: { name: 's', version: '1' },
};

export async function serveMcp({ tools = [TOOL], intercept }: Quirks = {}) {
  const results: Record<string, unknown> = { initialize: GREETING, 'tools/list': { tools }, 'tools/call': BOOKED };
  const server = await serve((seen, response) => {
    const message: Exchange['message'] = JSON.parse(seen.body || '{}');
    const intercepted = intercept?.({ seen, response, message });
    if (intercepted) return intercepted;
    const result = results[message.method ?? ''];
    if (result) return { jsonrpc: '2.0', id: message.id, result };
    return response.writeHead(seen.method === 'POST' ? 202 : 405).end();
  });
  const listCalls = () => server.requests.filter(({ body }) => body.includes('tools/call'));
  return { ...server, url: `${server.url}/mcp`, listCalls };
}
