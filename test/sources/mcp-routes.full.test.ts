import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const node = (path: string, ...args: string[]) => [
  process.execPath,
  fileURLToPath(new URL(path, import.meta.url)),
  ...args,
];
const official = (name: string, ...args: string[]) =>
  node(`../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
const read = { reviewed: 'read' };

async function run(cwd: string, ...steps: object[]) {
  writeFileSync(join(cwd, 'job.yaml'), JSON.stringify({ steps: steps.map((step, at) => ({ id: `s${at}`, ...step })) }));
  return (await byway(['run', 'job.yaml', '--json'], { cwd, env: { TOKEN: 'tok-12345678' } })).json;
}

test("the MCP project's filesystem, memory and everything servers work as sources", async () => {
  const cwd = folder({ 'note.txt': 'café' });
  const sources = [
    { id: 'fs', mcp: { command: official('filesystem', '.') }, overrides: { read_text_file: read } },
    {
      id: 'memory',
      mcp: { command: official('memory'), env: { MEMORY_FILE_PATH: join(cwd, 'graph.jsonl') } },
      overrides: { read_graph: read },
    },
    { id: 'all', mcp: { command: official('everything') }, overrides: { 'get-sum': read } },
  ];
  writeFileSync(join(cwd, 'byway.yaml'), JSON.stringify({ sources: sources.map((one) => ({ ...one, priceUsd: 0 })) }));
  const entities = [{ name: 'Byway', entityType: 'tool', observations: [] }];
  const receipt = await run(
    cwd,
    { do: 'read text file', input: { path: join(cwd, 'note.txt') } },
    { do: 'create entities', effect: 'write', input: { entities } },
    { do: 'read graph' },
    { do: 'get sum', input: { a: 2, b: 3 } },
    { do: 'list allowed directories' },
  );
  expect(receipt.steps.slice(0, 4)).toMatchObject([
    { output: { content: 'café' } },
    { trail: ['memory.create_entities'] },
    { output: { entities } },
    { output: expect.stringContaining('5') },
  ]);
  // Its own `readOnlyHint` is not believed without a person.
  expect(receipt.steps[4].rejected).toMatchObject([{ gate: 'effect' }]);
});

test('a read fails over between MCP and HTTP in both directions, past a dead source and a hanging one', async () => {
  const server = await serve(({ url }, response) =>
    url.includes('note') ? response.writeHead(404).end() : { content: 'from http' },
  );
  const cwd = folder({
    'note.txt': 'from mcp',
    'byway.yaml': {
      routes: [
        {
          id: 'web',
          does: 'read text file',
          effect: 'read',
          priceUsd: 0,
          input: { path: 'string' },
          http: { url: server.url },
        },
      ],
      sources: [
        { id: 'fs', priceUsd: 0, mcp: { command: official('filesystem', '.') }, overrides: { read_text_file: read } },
        { id: 'dead', priceUsd: 0, mcp: { command: ['./no-such-server'] }, overrides: { read_text_file: read } },
        { id: 'hanging', mcp: { command: ['sleep', '600'] } },
      ],
    },
  });
  const step = (name: string) => ({
    do: 'read text file',
    input: { path: join(cwd, name) },
    output: { content: 'string' },
  });
  const receipt = await run(cwd, step('note.txt'), {
    ...step('gone.txt'),
    prefer: ['dead.read_text_file', 'fs.read_text_file'],
  });
  expect(receipt.steps).toMatchObject([
    { trail: ['web-FAILED', 'fs.read_text_file'], output: { content: 'from mcp' } },
    { trail: ['dead.read_text_file-FAILED', 'fs.read_text_file-FAILED', 'web'], output: { content: 'from http' } },
  ]);
});

const accounts = { notes: { secret: 'env:TOKEN' } };
const mcp = { command: node('tool-server.mjs'), secretEnv: 'KEY' };
const write = (input: object) => ({ do: 'add note', effect: 'write', input });
const catalogs = {
  source: { accounts, sources: [{ id: 'notes', account: 'notes', priceUsd: 0, mcp }] },
  'hand-written route': {
    accounts,
    routes: [
      {
        id: 'notes',
        does: 'add note',
        account: 'notes',
        effect: 'write',
        priceUsd: 0,
        mcp: { ...mcp, tool: 'add_note' },
      },
    ],
  },
};

test.each(Object.entries(catalogs))(
  'a %s: a changed schema runs the gates again, and a write cut short is unknown',
  async (_, catalog) => {
    const cwd = folder({ field: 'text', 'byway.yaml': catalog });
    const first = await run(cwd, write({ text: 'one' }));
    expect(first.output.env).toContain('KEY');
    expect(first.output.env).not.toContain('TOKEN');
    expect(JSON.stringify(first)).not.toContain('tok-12345678');
    writeFileSync(join(cwd, 'field'), 'title');
    const changed = await run(cwd, write({ text: 'two' }));
    expect(changed).toMatchObject({ status: 'failed', writes: [], steps: [{ rejected: [{ gate: 'input' }] }] });
    expect(await run(cwd, write({ title: 'die' }))).toMatchObject({
      status: 'waiting',
      writes: [{ state: 'unknown' }],
    });
    expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('one\ndie\n');
  },
);

/** Its tool gives its input back, but the text "cut" cuts the connection, and "hang" gets no reply. */
function echoServer() {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'notes', version: '1' });
    server.registerTool(
      'add_note',
      {
        inputSchema: z.object({
          text: z.string(),
          items: z.array(z.int()).optional(),
          has_more: z.boolean().optional(),
          limit: z.int().optional(),
        }),
      },
      async (structuredContent) => ({
        content: [],
        structuredContent,
      }),
    );
    return server;
  });
  return serve(async ({ method, headers, body }, response) => {
    if (body.includes('"cut"')) return response.socket?.destroy();
    if (body.includes('"hang"')) return undefined;
    const reply = await handler.fetch(
      new Request(`http://${headers.host}`, {
        method,
        headers: headers as Record<string, string>,
        body: body || undefined,
      }),
    );
    return response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
}

test('over HTTP the secret goes only to `hosts`, and a write whose connection is cut is sent once', async () => {
  const server = await echoServer();
  const project = (host: string) =>
    folder({
      'byway.yaml': {
        accounts: { notes: { ...accounts.notes, hosts: [host] } },
        sources: [
          {
            id: 'notes',
            account: 'notes',
            priceUsd: 0,
            mcp: { url: server.url },
            overrides: { add_note: { risk: 1 } },
          },
        ],
      },
    });
  expect((await run(project('notes.example'), write({ text: 'one' }))).steps[0].rejected).toMatchObject([
    { gate: 'credential' },
  ]);
  expect(server.requests).toEqual([]);
  const receipt = await run(project(server.host), write({ text: 'one' }), write({ text: 'cut' }));
  expect(receipt).toMatchObject({
    status: 'waiting',
    steps: [{ output: { text: 'one' } }, { trail: ['notes.add_note-UNKNOWN'] }],
  });
  expect(server.requests.filter(({ body }) => body.includes('"cut"'))).toMatchObject([
    { headers: { authorization: 'Bearer tok-12345678' } },
  ]);
});

test('over HTTP a write that times out is unknown, though the notice that cancels it never leaves', async () => {
  const server = await echoServer();
  const route = { id: 'notes', does: 'add note', effect: 'write', priceUsd: 0, timeoutSeconds: 5 };
  const cwd = folder({ 'byway.yaml': { routes: [{ ...route, mcp: { url: server.url, tool: 'add_note' } }] } });
  expect(await run(cwd, write({ text: 'hang' }))).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
  expect(server.requests.filter(({ body }) => body.includes('"hang"'))).toHaveLength(1);
});

test('a secret that a server echoes in another spelling is not shown when its listing fails', async () => {
  const TOKEN = 'tok/1234+5678';
  const server = await serve((_, response) => response.writeHead(401).end(`bad ${encodeURIComponent(TOKEN)}`));
  const cwd = folder({
    'byway.yaml': {
      accounts: { notes: { ...accounts.notes, hosts: [server.host] } },
      sources: [{ id: 'notes', account: 'notes', mcp: { url: server.url } }],
    },
  });
  const { json } = await byway(['routes', 'sources', '--json'], { cwd, env: { TOKEN } });
  expect(json[0].problem).toBe('HTTP 401: bad [secret]');
});

test('a server that hangs during a call: a read goes to the next route, and a write is unknown', async () => {
  const server = await serve(() => ({ from: 'http' }));
  const common = { does: 'add note', effect: 'write', reviewed: 'read', priceUsd: 0, input: { text: 'string' } };
  const routes = [
    { ...common, id: 'tool', timeoutSeconds: 10, mcp: { command: mcp.command, tool: 'add_note' } },
    { ...common, id: 'rest', http: { method: 'POST', url: server.url } },
  ];
  const hang = async (step: object) => {
    const cwd = folder({ field: 'text', 'byway.yaml': { routes } });
    const receipt = await run(cwd, { ...write({ text: 'hang' }), prefer: ['tool'], output: 'any', ...step });
    expect(readFileSync(join(cwd, 'calls'), 'utf8')).toBe('hang\n');
    return receipt;
  };
  const [asRead, asWrite] = await Promise.all([
    hang({ effect: 'read', output: { from: 'string' } }),
    hang({ onFailedWrite: 'switch' }),
  ]);
  expect(asRead).toMatchObject({ output: { from: 'http' }, steps: [{ trail: ['tool-FAILED', 'rest'] }] });
  expect(asWrite).toMatchObject({ status: 'waiting', steps: [{ trail: ['tool-UNKNOWN'] }] });
  expect(server.requests).toHaveLength(1);
});

test("a source's read that shows a next page is wrong_output, unless its input limits the list", async () => {
  const { url } = await echoServer();
  const cwd = folder({
    'byway.yaml': { sources: [{ id: 'notes', priceUsd: 0, mcp: { url }, overrides: { add_note: read } }] },
  });
  const page = { text: 'one', items: [1], has_more: true };
  const { steps } = await run(cwd, { do: 'add note', input: { ...page, limit: 1 } }, { do: 'add note', input: page });
  expect(steps).toMatchObject([{ status: 'succeeded' }, { attempts: [{ failure: { class: 'wrong_output' } }] }]);
});
