// What an MCP server over HTTP may do to a write, and how often it is then sent.
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { embedded } from '../support/engine.js';
import { serve } from '../support/server.js';
import { BOOKED, type Exchange, serveMcp } from './mcp-server.js';

const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`;
const stream = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
const isCall = ({ message }: Exchange) => message.method === 'tools/call';
const PRIMING = 'id: e1\nretry: 10\ndata: \n\n';
const DONE = { status: 'succeeded', output: { id: 1 }, calls: 1 };
const UNKNOWN = { status: 'waiting', writes: [{ state: 'unknown' }], calls: 1 };

async function book(intercept: (exchange: Exchange) => unknown, effect = 'write', budget = {}) {
  const server = await serveMcp({ intercept });
  const route = { id: 'r', does: 'book', effect, priceUsd: 0, timeoutSeconds: 600 };
  const { run } = await embedded({ routes: [{ ...route, mcp: { url: server.url, tool: 'book' } }] });
  const receipt = await run({ budget, steps: [{ id: 's', do: 'book', effect, attempts: 1 }] });
  const message = receipt.steps[0]?.attempts[0]?.failure?.message;
  return { ...receipt, message, calls: server.listCalls().length };
}

test('a reply is taken as it comes, with every digit, though its stream stays open', async () => {
  const result = '{"content":[],"structuredContent":{"id":1,"long":12345678901234567891}}';
  const reply = (result: string) => (exchange: Exchange) => {
    if (!isCall(exchange)) return undefined;
    stream(exchange.response).write(`data: {"jsonrpc":"2.0","id":${exchange.message.id},"result":${result}}\n\n`);
    return exchange.response;
  };
  expect(await book(reply(JSON.stringify(BOOKED)))).toMatchObject(DONE);
  expect((await book(reply(result))).message).toContain('12345678901234567891 would lose digits');
});

test.each(['the call', 'the server'])('a ping in the stream of %s is answered', async (where) => {
  const streams: Record<string, ServerResponse> = {};
  let id: unknown;
  const receipt = await book((exchange) => {
    const { seen, response, message } = exchange;
    if (message.id === 'p1') streams['the call']?.end(event({ id, result: BOOKED }));
    if (seen.method !== 'GET' && !isCall(exchange)) return undefined;
    id ??= message.id;
    streams[isCall(exchange) ? 'the call' : 'the server'] = stream(response);
    response.flushHeaders();
    if (Object.keys(streams).length === 2) streams[where]?.write(event({ id: 'p1', method: 'ping' }));
    return response;
  });
  expect(receipt).toMatchObject(DONE);
});

test.each(['ends', 'is cut'])('a stream that %s is resumed by its last event id', async (how) => {
  let id: unknown;
  const receipt = await book((exchange) => {
    const { seen, response, message } = exchange;
    if (seen.headers['last-event-id'] === 'e1') return stream(response).end(event({ id, result: BOOKED }).trimEnd());
    if (!isCall(exchange)) return undefined;
    id = message.id;
    stream(response).write(PRIMING, () => (how === 'ends' ? response.end() : response.destroy()));
    return response;
  });
  expect(receipt).toMatchObject(DONE);
});

test('a server that ends each stream at once is resumed with pauses', async () => {
  const times: number[] = [];
  let id: unknown;
  const receipt = await book((exchange) => {
    const { seen, response, message } = exchange;
    if (!isCall(exchange) && !seen.headers['last-event-id']) return undefined;
    id ??= message.id;
    times.push(performance.now());
    return stream(response).end(times.length < 4 ? 'id: e1\nretry: 0\ndata: \n\n' : event({ id, result: BOOKED }));
  });
  expect(receipt).toMatchObject(DONE);
  expect(Math.max(...times) - Math.min(...times)).toBeGreaterThan(500);
});

test.each([404, 405, 429])(
  'a %i to the resuming leaves the write unknown, with no wait for its deadline',
  async (status) => {
    const receipt = await book((exchange) => {
      if (exchange.seen.method === 'GET') return exchange.response.writeHead(status).end();
      return isCall(exchange) && stream(exchange.response).end(PRIMING);
    });
    expect(receipt).toMatchObject({ ...UNKNOWN, message: expect.stringContaining('stream ended with no reply') });
  },
);

test('a refused answer to a ping is not taken for a refusal of the write', async () => {
  let call: ServerResponse;
  const receipt = await book((exchange) => {
    const { response, message } = exchange;
    if (message.id === 'p1') return response.writeHead(400).end(() => setTimeout(() => call.end(), 50));
    if (!isCall(exchange)) return undefined;
    call = stream(response);
    call.write(event({ id: 'p1', method: 'ping' }));
    return response;
  });
  expect(receipt).toMatchObject(UNKNOWN);
});

test("a refusal of the call keeps the server's status and words", async () => {
  const receipt = await book(
    (exchange) => isCall(exchange) && exchange.response.writeHead(422).end('{"why":"no room"}'),
  );
  expect(receipt).toMatchObject({ failure: { class: 'invalid_input' }, message: 'HTTP 422: {"why":"no room"}' });
});

test('a 307 within the origin is followed at the greeting, so that the call is sent once', async () => {
  const moved = ({ seen, response }: Exchange) =>
    seen.path === '/mcp' && response.writeHead(307, { location: '/v2' }).end();
  expect(await book(moved)).toMatchObject(DONE);
});

test('a call follows a 307 only to a final slash, and any other redirect names its target', async () => {
  const redirect = (location: string) => (exchange: Exchange) =>
    isCall(exchange) && exchange.seen.path === '/mcp' && exchange.response.writeHead(307, { location }).end();
  expect(await book(redirect('/mcp/'))).toMatchObject({ ...DONE, calls: 2 });
  expect(await book(redirect('/v2?sig=abc'))).toMatchObject({
    ...UNKNOWN,
    message: expect.stringContaining('/v2?… that'),
  });
  const outside = await serve(() => ({}));
  const { message } = await book(({ response }) => response.writeHead(307, { location: `${outside.url}/mcp` }).end());
  expect([message, outside.requests]).toEqual([expect.stringContaining(`a redirect to ${outside.url}/mcp`), []]);
});

test('a stream is held to the limit on the size of a response', async () => {
  const comments = Buffer.from(`: ${'x'.repeat(2 ** 20)}\n`.repeat(65));
  const receipt = await book((exchange) => isCall(exchange) && stream(exchange.response).end(comments));
  expect(receipt).toMatchObject({ ...UNKNOWN, message: expect.stringContaining('limit of 64 MB') });
});

test.each([
  ['initialize', 429, ''],
  ['tools/list', 403, '{"message":"API rate limit exceeded"}'],
  ['tools/list', 400, '{"error":"throttled"}'],
])('being told at %s by a %i to slow down uses no attempt', async (method, status, body) => {
  let refusals = 0;
  const receipt = await book(
    ({ message, response }) => message.method === method && ++refusals <= 2 && response.writeHead(status).end(body),
  );
  expect(receipt).toMatchObject(DONE);
});

test('a read has its time though the budget is longer than any timer', async () => {
  const slowly = (exchange: Exchange) =>
    isCall(exchange) && sleep(50, { jsonrpc: '2.0', id: exchange.message.id, result: BOOKED });
  expect(await book(slowly, 'read', { seconds: 30 * 86_400 })).toMatchObject(DONE);
});
