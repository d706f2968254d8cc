// What a step gets of an MCP tool's result, from a real server over HTTP.
import { type CallToolResult, createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { embedded } from '../support/engine.js';
import { serve } from '../support/server.js';

async function read(answer: (input: { cursor?: string }) => CallToolResult, step: object = {}) {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'notes', version: '1' });
    server.registerTool('get', { inputSchema: z.object({ cursor: z.string().optional() }) }, async (input) =>
      answer(input),
    );
    return server;
  });
  const { url } = await serve(async ({ method, headers, body }, response) => {
    const init = { method, headers: headers as Record<string, string>, body: body || undefined };
    const reply = await handler.fetch(new Request(`http://${headers.host}`, init));
    return response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  const { run } = await embedded({
    routes: [{ id: 'r', does: 'get', effect: 'read', priceUsd: 0, mcp: { url, tool: 'get' } }],
  });
  return run({ steps: [{ id: 's', do: 'get', ...step }] });
}

const text = (value: string) => ({ type: 'text', text: value }) as const;
const resource = { type: 'resource', resource: { uri: 'repo://a', text: 'the contents' } } as const;
const image = { type: 'image', data: 'aGk=', mimeType: 'image/png' } as const;

test.each<[string, CallToolResult, unknown, unknown?]>([
  ['text and a resource', { content: [text('fetched'), resource] }, [text('fetched'), resource]],
  ['the same as text', { content: [text('fetched'), resource] }, 'fetched\nthe contents', 'string'],
  ['JSON and an image', { content: [text('{"id":1}'), image] }, { id: 1, _content: [image] }],
  ['data and its copy', { content: [text('{ "id": 1 }')], structuredContent: { id: 1 } }, { id: 1 }],
  [
    'data and a remark',
    { content: [text('stale')], structuredContent: { id: 1 } },
    { id: 1, _content: [text('stale')] },
  ],
  ['a version', { content: [text('1.10')] }, '1.10', 'string'],
])('no part is dropped from %s', async (_, result, wanted, output) => {
  expect((await read(() => result, { output })).output).toEqual(wanted);
});

test("a tool's list is followed by the cursor that its schema takes, and an error in its result fails the read", async () => {
  const page = ({ cursor }: { cursor?: string }) => (cursor ? { items: [2] } : { items: [1], nextCursor: 'b' });
  expect((await read((input) => ({ content: [], structuredContent: page(input) }))).output).toEqual({ items: [1, 2] });
  const { failure } = await read(() => ({ content: [text('{"ok":false,"error":"not_in_channel"}')] }));
  expect(failure?.message).toContain('not_in_channel');
});

test('every block is read for signs, and one that a list has no place for is on the receipt', async () => {
  const list = (remark: string) =>
    read(() => ({ content: [text('[{"id":1}]'), text(remark)] }), { output: [{ id: 'integer' }] });
  for (const remark of ['Results truncated.', 'Showing 1 of 9 notes', '{"has_more":true}']) {
    const { failure } = await read(() => ({ content: [text(remark)], structuredContent: { notes: [{ id: 1 }] } }));
    expect(failure?.message).toContain('only a part of a list');
  }
  expect((await list('Results truncated.')).failure?.message).toContain('only a part of a list');
  const whole = await list('From the cache');
  expect([whole.output, whole.verified]).toEqual([[{ id: 1 }], true]);
  expect(whole.steps[0]?.attempts[0]?.notes).toEqual(['The tool also gave: From the cache']);
  for (const output of [undefined, 'string']) {
    const { failure } = await read(() => ({ content: [text('{"ok":false}'), text('See the manual')] }), { output });
    expect(failure?.message).toContain('reports an error in its ok');
  }
});

test('text that a server wrapped in `result` is read for signs', async () => {
  const wrapped = (result: string) => read(() => ({ content: [text(result)], structuredContent: { result } }));
  expect((await wrapped('{"ok":false}')).failure?.message).toContain('reports an error in its ok');
  expect((await wrapped('{"items":[1],"has_more":true}')).failure?.message).toContain('only a part of a list');
  expect((await wrapped('{"ok":true}')).output).toEqual({ result: '{"ok":true}' });
});

test('a cursor in `_meta` is followed', async () => {
  const { output } = await read(({ cursor }) =>
    cursor ? { content: [text('[2]')] } : { content: [text('[1]')], _meta: { nextCursor: 'b' } },
  );
  expect(output).toEqual([1, 2]);
});

const ids = [{ id: 'integer' }];
const blocks = (...values: object[]) => values.map((value) => text(JSON.stringify(value, null, 2)));
const records = [{ id: 1 }, { id: 2 }];

test.each<[string, CallToolResult, unknown, unknown?]>([
  ['two', { content: blocks(...records) }, records],
  ['two among remarks', { content: [text('Found:'), ...blocks(...records, { has_more: false })] }, records],
  ['one', { content: blocks({ id: 1 }) }, [{ id: 1 }], ids],
  ['one, where no list is wanted', { content: blocks({ id: 1 }) }, { id: 1 }],
  ['none', { content: [] }, [], ids],
  [
    'two, also as structured content',
    { content: blocks(...records), structuredContent: { result: records } },
    records,
    ids,
  ],
])('a list comes as one block for each record: %s', async (_, result, wanted, output) => {
  expect((await read(() => result, { output })).output).toEqual(wanted);
});

test.each<[CallToolResult['content'], string]>([
  [[...blocks(...records), text('{"id":')], 'not whole JSON'],
  [blocks(...records, { error: 'the database went away', took: 3 }), 'the database went away'],
  [blocks(...records, { has_more: true }), 'only a part of a list'],
  [blocks({ items: records }), 'expected a list'],
])('blocks that are not a whole list are never taken for one: %#', async (content, words) => {
  expect((await read(() => ({ content }), { output: ['any'] })).failure?.message).toContain(words);
});
