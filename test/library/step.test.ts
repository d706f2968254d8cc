import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { answer, type SessionOptions, session } from '../../src/library/index.js';
import { startServer, TOKEN } from '../support/byway-server.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const input = { text: '{% $key %}', more: { 'sure?': 'Hi {% $params.name %}' } };
const note = { do: 'add note', effect: 'write', key: '{% 1 %}', input } as const;

async function setUp(where: 'embedded' | 'url' = 'embedded') {
  const shop = await serve(({ path, body }, response) => {
    if (path === '/orders') return [{ id: 1, secret: 'cut' }];
    return body.includes('lose the reply')
      ? void response.destroy()
      : { id: shop.requests.length, ...JSON.parse(body) };
  });
  const http = (method: string, path: string) => ({ method, url: `${shop.url}/${path}` });
  const routes = [
    { id: 'orders', does: 'list orders', effect: 'read', priceUsd: 0.6, http: http('GET', 'orders') },
    {
      id: 'note',
      does: 'add note',
      effect: 'write',
      priceUsd: 0,
      input: { 'text?': 'string', 'more?': 'any' },
      http: { ...http('POST', 'notes'), body: '{% $input %}' },
    },
  ];
  const cwd = folder({ 'byway.yaml': { routes } });
  vi.stubEnv('BYWAY_TOKEN', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  const place = where === 'url' ? { url: (await startServer({ cwd })).url } : { catalog: `${cwd}/byway.yaml` };
  async function open(options: SessionOptions = {}) {
    const work = await session({ ...place, key: 'triage', ...options });
    onTestFinished(() => work.close());
    return work;
  }
  const sent = () => shop.requests.filter(({ method }) => method === 'POST').map(({ body }) => JSON.parse(body));
  return { open, sent, place };
}

test.for(['embedded', 'url'] as const)('a step takes data, and a second run repeats no write (%s)', async (where) => {
  const { open, sent } = await setUp(where);
  const work = await open({ budget: { usd: 1 } });
  const read = { do: 'list orders', output: z.array(z.object({ id: z.number() })) };
  expect((await work.step(read)).output).toEqual([{ id: 1 }]);
  expect(await work.step(read)).toMatchObject({ status: 'failed', failure: { class: 'budget' } });

  const first = await work.step(note);
  expect(first).toMatchObject({ status: 'succeeded', output: input });
  await work.step({ ...note, key: '1' });
  for (const key of ['triage', 'another'])
    expect((await (await open({ key })).step(note)).output).toEqual(first.output);
  expect(await work.step({ ...note, input: {} })).toMatchObject({ failure: { class: 'state_conflict' } });
  expect(sent()).toEqual([input, input]);
});

test('a write past `allow` waits, and a second run meets the same job', async () => {
  const { open, sent, place } = await setUp();
  const waiting = await (await open({ allow: {} })).step(note);
  expect(await (await open({ allow: {} })).step(note)).toMatchObject({ id: waiting.id, status: 'waiting' });
  await answer(waiting.id, 'approve', place);
  expect((await (await open({ allow: {} })).step(note)).status).toBe('succeeded');
  expect(sent()).toHaveLength(1);
});

test('a write whose reply is lost is not sent again, under any key', async () => {
  const { open, sent } = await setUp();
  const lost = { ...note, input: { text: 'lose the reply' } };
  for (const _ of [1, 2]) expect((await (await open()).step(lost)).status).toBe('waiting');
  expect((await (await open()).step({ ...lost, key: 'other' })).status).toBe('failed');
  expect(sent()).toHaveLength(1);
});

test('a stored result that lacks what a later `output` asks for is not given as one', async () => {
  const { open, sent } = await setUp();
  const work = await open();
  await work.step({ ...note, output: z.object({ id: z.number() }) });
  const later = await work.step({ ...note, output: z.object({ text: z.string() }) });
  expect([later.failure?.class, sent().length]).toEqual(['wrong_output', 1]);
});

test.for(['embedded', 'url'] as const)("a schema's defaults, transforms and refinements work (%s)", async (where) => {
  const { open, sent } = await setUp(where);
  const work = await open();
  const order = z.object({
    id: z.coerce.string(),
    cents: z.number().default(1),
    secret: z.string().transform((s) => s.length),
  });
  const read = await work.step({ do: 'list orders', output: z.array(order) });
  expect(read.status === 'succeeded' && read.output.map(({ cents }) => cents + 1)).toEqual([2]);
  expect(read.output).toEqual([{ id: '1', cents: 1, secret: 3 }]);

  const output = z.object({ id: z.number().refine((id) => id > 100, 'it is too small') });
  const input = { text: undefined, more: new Date(0) };
  const failure = { class: 'wrong_output', message: expect.stringContaining('id: it is too small') };
  for (const _ of [1, 2])
    expect(await work.step({ ...note, input, output })).toMatchObject({ status: 'failed', failure });
  expect(sent()).toEqual([{ more: '1970-01-01T00:00:00.000Z' }]);
  await expect(work.step({ do: 'feed cats' })).rejects.toThrow(/^step: do: /);
});

test.for([
  [{ ...note, key: undefined }, 'needs a `key`'],
  [{ ...note, effect: 'Write', key: undefined }, 'needs a `key`'],
  [{ ...note, key: ' ' }, 'needs a `key`'],
  [{ ...note, each: [1, 2] }, 'only a step of a job has `each`'],
  [{ ...note, do: 'feed cats' }, /^step: do: no route does "feed cats"/],
  [{ ...note, input: { at: new Map() } }, 'step: input: it is not JSON: its "at" holds a Map'],
  [undefined, 'expected a step'],
] as const)('a bad step is refused: %$', async ([step, message]) => {
  const { open, sent } = await setUp();
  await expect((await open()).step(step as never)).rejects.toThrow(message);
  expect(sent()).toEqual([]);
});

test.for([
  ['a result that is not JSON', () => ({ id: 1n }), 'failed'],
  ['an Error', () => new Error('declined'), 'waiting'],
  ['a refusal', () => new Response('', { status: 422 }), 'waiting'],
] as const)('a write that returns %s never passes as succeeded', async ([, result, status]) => {
  const run = vi.fn<() => unknown>(result);
  const catalog = { routes: [{ id: 'note', does: 'add note', effect: 'write', priceUsd: 0, run }] } as const;
  const home = folder();
  for (const key of ['one', 'one', 'two']) {
    const work = await session({ key, catalog, home });
    expect((await work.step(note).finally(work.close)).status).toBe(status);
  }
  expect(run).toHaveBeenCalledOnce();
});

test('an empty list of accounts in `allow` allows none', async () => {
  const routes = [{ id: 'one', does: 'count', effect: 'read', priceUsd: 0, account: 'shop', run: () => 1 }] as const;
  async function countWith(accounts?: string[]) {
    const work = await session({ home: folder(), catalog: { accounts: { shop: {} }, routes }, allow: { accounts } });
    return (await work.step({ do: 'count' }).finally(work.close)).status;
  }
  expect([await countWith(), await countWith(['shop']), await countWith([])]).toEqual([
    'succeeded',
    'succeeded',
    'failed',
  ]);
});

test('a step does not wait out the timeout of a write whose process has died', async () => {
  const home = folder();
  const route = { id: 'note', does: 'add note', effect: 'write', priceUsd: 0, timeoutSeconds: 600 } as const;
  const program = `const { session } = await import(${JSON.stringify(resolve('dist/index.js'))});
    const routes = [{ ...${JSON.stringify(route)}, run: () => process.kill(process.pid, 'SIGKILL') }];
    await (await session({ home: '.', catalog: { routes } })).step(${JSON.stringify(note)});`;
  expect(spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd: home }).signal).toBe('SIGKILL');
  const work = await session({ home, catalog: { routes: [{ ...route, run: () => 1 }] } });
  onTestFinished(() => work.close());
  expect((await work.step({ ...note, key: 'other' })).failure?.message).toContain('whether it was applied is unknown');
  expect(await work.step(note)).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
});
