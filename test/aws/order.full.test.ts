// examples/order, with its own service as the carrier, under `byway serve` and on the emulated stack.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest';
import { TOKEN_PREFIX } from '../../src/base/callbacks.js';
import type { Receipt } from '../../src/core/receipt/schema.js';
import { type Stack, startStack } from '../support/aws/stack.js';
import { root } from '../support/aws/synth.js';
import { until, userOf } from '../support/aws/user.js';
import { startServer } from '../support/byway-server.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

vi.setConfig({ testTimeout: 300_000, hookTimeout: 400_000 });

const example = join(root, 'examples/order');

async function startShop() {
  const child = spawn(process.execPath, [join(example, 'service.mjs'), '0']);
  const lines: string[] = [];
  const output = createInterface({ input: child.stdout }).on('line', (line) => lines.push(line));
  await once(output, 'line');
  const listMade = (order: string) => lines.filter((line) => line.startsWith('made ') && line.endsWith(order));
  return { url: String(lines[0]?.split(' ').at(-1)), lines, listMade, close: () => child.kill() };
}

let shops: Awaited<ReturnType<typeof startShop>>[] = [];
let stack: Stack;
let user: ReturnType<typeof userOf>;

beforeAll(async () => {
  shops = await Promise.all([startShop(), startShop()]);
  stack = await startStack({ stack: 'Order', env: { SHOP_URL: shops[1].url } });
  user = userOf(stack);
});
afterAll(() => {
  stack?.close();
  for (const shop of shops) shop.close();
});
afterEach(() => {
  expect(stack.calls.splice(0).filter(({ allowed }) => !allowed)).toEqual([]);
  expect(JSON.stringify([stack.logs, stack.bus.events])).not.toContain(TOKEN_PREFIX);
});

/** `byway serve`, with a proxy in front of its callback port, as a tunnel would be. */
async function serveExample() {
  const tunnel = await serve(async ({ url, headers, body }, response) => {
    const request = { method: 'POST', headers: { 'content-type': String(headers['content-type']) }, body };
    const reply = await fetch(server.callbackUrl + url, request);
    response.writeHead(reply.status).end(await reply.text());
  });
  const env = { SHOP_URL: shops[0].url, PUBLIC_URL: tunnel.url };
  const flags = ['--config', join(example, 'byway.yaml'), '--home', folder(), '--callback-port', '0'];
  const server = await startServer({ cwd: folder(), env }, ...flags);
  return server;
}

const VARYING = new Set(['createdAt', 'startedAt', 'durationMs', 'at']);
const comparable = (receipt: Receipt) =>
  JSON.parse(JSON.stringify(receipt, (key, value) => (VARYING.has(key) ? undefined : value)));
const listWrites = ({ writes }: Receipt) => writes.map(({ step, state }) => `${step} ${state}`);

test('an order is delivered, refunded or left standing alike in both places', async () => {
  const server = await serveExample();
  async function inBoth(order: string, to: string, status: Receipt['status'], more = {}): Promise<Receipt> {
    const request = { job: 'order', params: { order, to, ...more } };
    const [embedded, deployed] = await Promise.all([
      server.api('/jobs', request).then(({ json }) => server.settled(json.id)),
      user.submit(request).then((id) => user.reached(id, status)),
    ]);
    expect(comparable(deployed)).toEqual(comparable(embedded));
    expect(JSON.stringify(deployed)).not.toContain(TOKEN_PREFIX);
    expect(shops[1].listMade(order)).toEqual(shops[0].listMade(order));
    return deployed;
  }
  const delivered = await inBoth('1041', 'Berlin', 'succeeded');
  expect(delivered).toMatchObject({ verified: true, signals: [{ state: 'ignored' }, { state: 'counted' }] });
  expect(listWrites(delivered)).toEqual(['order applied', 'charge applied', 'ship applied', 'notify applied']);
  for (const { lines } of shops) {
    await until(() => expect(lines).toContain('the carrier reported delivered, and was told {"outcome":"duplicate"}'));
    expect(lines.filter((line) => line.startsWith('made message'))).toHaveLength(1);
  }

  const refused = await inBoth('1042', 'Atlantis', 'failed');
  expect(refused.failure?.message).toContain('Atlantis');
  expect(listWrites(refused)).toEqual(expect.arrayContaining(['order undone', 'charge undone']));
  expect(shops[1].listMade('1042')).toEqual([
    'made order-1042',
    'made charge-order-1042',
    'made refund-charge-order-1042',
    'made cancellation-order-1042',
  ]);

  const silent = await inBoth('1043', 'Bermuda', 'failed', { waitSeconds: 2 });
  expect(silent.failure?.message).toContain('delivered');
  expect(listWrites(silent)).toEqual(['order applied', 'charge applied', 'ship applied']);
  expect(silent.writes.every(({ stands }) => stands)).toBe(true);
  expect(shops[1].listMade('1043')).toEqual(['made order-1043', 'made charge-order-1043', 'made shipment-order-1043']);
});

const waitFor = (signal: string) => ({ id: signal, wait: { signal, maxSeconds: 3600 }, output: { n: 'integer' } });

test('only a role with grantSignal may signal, and it may do nothing else', async () => {
  const id = await user.submit({ steps: [waitFor('paid'), { ...waitFor('cancel'), if: false }] });
  const statusOf = async (role: string, path: string, method = 'POST') =>
    (await user.request(method, path, method === 'POST' ? { n: 1 } : undefined, role)).status;
  const forbidden = [
    statusOf('Submitter', `/jobs/${id}/signals/paid`),
    statusOf('Mender', `/jobs/${id}/signals/paid`),
    statusOf('Answerer', `/jobs/${id}/signals/cancel`),
    statusOf('Signaller', `/jobs/${id}`, 'GET'),
    statusOf('Signaller', `/jobs/${id}/cancel`),
  ];
  for (const status of forbidden) expect(await status).toBe(403);
  const unsigned = (path: string) => fetch(stack.url + path, { method: 'POST', body: '{"n":1}' });
  expect((await unsigned(`/jobs/${id}/signals/paid`)).status).toBe(403);
  expect((await unsigned(`/callbacks/${id}/paid/${TOKEN_PREFIX}${'0'.repeat(64)}`)).status).toBe(404);

  const mayPut = (role: string) =>
    stack.permits(stack.template.one('IAM::Role', role).id, [
      {
        action: 'events:PutEvents',
        resource: stack.template.one('Events::EventBus').arn,
        context: { 'events:detail-type': 'Byway Job Signalled' },
      },
    ]);
  const made = stack.calls.length;
  expect(['Signaller', 'Submitter'].map(mayPut)).toEqual([true, false]);
  stack.calls.splice(made, 2);

  expect(await statusOf('Signaller', `/jobs/${id}/signals/paid`)).toBe(200);
  expect((await user.reached(id, 'succeeded')).signals).toMatchObject([{ by: expect.stringContaining('Signaller') }]);
});

test('an event signals a named job by its key, and one that is wrong or late is announced and kept', async () => {
  const id = await user.submit({ job: 'order', params: { order: '1044', to: 'Bermuda' } });
  const bus = stack.template.one('Events::EventBus').ref;
  const send = (data: object) =>
    stack.bus.put(bus, {
      source: 'test',
      'detail-type': 'Byway Job Signalled',
      detail: { job: 'order', key: 'order-1044', name: 'delivered', data },
    });
  await send({ state: 7 });
  await send({ state: 'delivered' });
  await user.reached(id, 'succeeded');
  await send({ state: 'lost' });
  const listRejected = () => stack.bus.events.filter((event) => event['detail-type'] === 'Byway Job Rejected');
  await until(() => expect(listRejected().map(({ detail }) => detail.code)).toEqual(['bad_input', 'conflict']));
  expect(await user.deadLetters()).toHaveLength(2);
});
