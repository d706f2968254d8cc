// A callback's address: where it may stand, that it is sent and never kept, and what a POST to it can do.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createCallbackHandler } from '../../src/api/callback-handler.js';
import { TOKEN_PREFIX } from '../../src/base/callbacks.js';
import { embedded, httpRoute } from '../support/engine.js';
import { type Seen, serve } from '../support/server.js';

const STAND_IN = 'https://redacted.invalid/delivered/callback';
const CALLBACK = "{% $callback('delivered') %}";
const ship = { id: 'ship', do: 'ship order', effect: 'write', input: { notify: CALLBACK } };
const delivery = {
  id: 'delivery',
  wait: { signal: 'delivered', maxSeconds: 3600 },
  output: { state: 'string', 'grams?': 'integer' },
  checks: ["$output.state = 'delivered'"],
};
const DELIVERED = '{"state":"delivered"}';

type Handle = Parameters<typeof serve>[0];
const echo = ({ body }: Seen) => JSON.parse(body || '{}');

async function openCarrier(handle: Handle = echo, shipRoute = {}) {
  const carrier = await serve(handle);
  const input = { 'notify?': 'string', 'note?': 'string' };
  const catalog = {
    publicUrl: 'https://hooks.example/',
    routes: [
      httpRoute(carrier.url, 'ship', { does: 'ship order', effect: 'write', input, ...shipRoute }),
      httpRoute(carrier.url, 'hold', { does: 'hold stock', effect: 'write', input }),
      httpRoute(carrier.url, 'list', { does: 'list shipments', input }),
    ],
  };
  const byway = await embedded(catalog);
  // A second engine on the same store, as `serve` is beside `byway run`.
  const { service } = await embedded(catalog, byway.home);
  const handler = createCallbackHandler({ service, ports: service.engine.ports, start: () => {} });
  async function post(address: string, body: string | URLSearchParams | FormData = DELIVERED) {
    const reply = await handler.request(address, { method: 'POST', body });
    return { status: reply.status, ...((await reply.json()) as { outcome?: string; detail?: string }) };
  }
  const sentTo = (path: string) => carrier.requests.filter((request) => request.path === path);
  const addresses = (): string[] => sentTo('/ship').map((request) => echo(request).notify);
  return { ...byway, catalog, post, sentTo, addresses };
}

function readStore(home: string): string {
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1')).join('');
}

const readSignature = (address: string) => address.slice(-32);

test('the address is sent, gives its signal once, and is stored nowhere, however it is echoed', async () => {
  const { run, follow, post, addresses, home } = await openCarrier((request) => {
    const { notify } = echo(request);
    const spellings = [notify.replace('https', 'http'), btoa(notify), btoa(`?${notify}`), notify.toUpperCase()];
    return { notify, encoded: encodeURIComponent(notify), spellings };
  });
  const checks = ['$output.notify = $input.notify'];
  const { id, awaiting } = await run({ steps: [{ ...ship, checks }, delivery] });
  const [address = ''] = addresses();
  expect(awaiting?.signal).toBe('delivered');
  expect(address).toMatch(new RegExp(`^https://hooks.example/callbacks/${id}/delivered/${TOKEN_PREFIX}[0-9a-f]{64}$`));

  expect(await post(address, '{"state":"in_transit"}')).toEqual({ status: 200, outcome: 'ignored' });
  const echoing = JSON.stringify({ state: 'delivered', hook: address });
  expect(await post(address, echoing)).toEqual({ status: 200, outcome: 'counted' });
  const receipt = await follow(id);
  expect(receipt).toMatchObject({ status: 'succeeded', output: { state: 'delivered' } });
  expect(receipt.steps[0]?.output).toMatchObject({ notify: STAND_IN, encoded: encodeURIComponent(STAND_IN) });
  expect(await post(address, echoing)).toEqual({ status: 200, outcome: 'duplicate' });
  expect(await post(address)).toMatchObject({ status: 410, detail: expect.stringContaining('late') });

  const stored = readStore(home);
  expect(stored).toContain(STAND_IN);
  expect(stored.toLowerCase()).not.toContain(readSignature(address));
  for (const text of [address, `?${address}`]) expect(stored).not.toContain(btoa(text).slice(-40, -8));
});

test("an error that quotes the address does not keep it, and nor does another job's read", async () => {
  const { run, addresses, home } = await openCarrier((request, response) => {
    if (request.path === '/list') return [{ notify: addresses()[0] }];
    return response.writeHead(422).end(`cannot reach ${echo(request).notify}`);
  });
  const { failure } = await run({ steps: [ship, delivery] });
  expect(failure?.message).toMatch(/cannot reach https:.*delivered\/\[secret\]/);
  const { output } = await run({ steps: [{ id: 'list', do: 'list shipments' }] });
  expect(output).toEqual([{ notify: expect.stringMatching(/delivered\/\[secret\]$/) }]);
  expect(readStore(home)).not.toContain(readSignature(addresses()[0] ?? ''));
});

test('another process sends the same address again, and a confirm finds the write by it', async () => {
  const idempotency = { header: 'Idempotency-Key', seconds: 86_400 };
  const resent = await openCarrier(
    (request, response) => (resent.addresses().length === 1 ? response.socket?.destroy() : echo(request)),
    { idempotency },
  );
  const { id } = (await resent.submit({ steps: [ship, delivery] })).receipt;
  await resent.service.engine.drive(id, { accepts: () => resent.addresses().length === 0 });
  const moved = await embedded({ ...resent.catalog, publicUrl: 'https://moved.example' }, resent.home);
  expect((await moved.follow(id)).awaiting).toBeDefined();
  expect(resent.addresses()).toEqual([resent.addresses()[0], resent.addresses()[0]]);

  const lost = await openCarrier(({ path }, response) =>
    path === '/ship' ? response.socket?.destroy() : lost.addresses().map((notify) => ({ notify })),
  );
  const confirm = {
    do: 'list shipments',
    input: { notify: '{% $input.notify %}' },
    found: '$output[notify = $input.notify]',
  };
  const { writes } = await lost.run({ steps: [{ ...ship, confirm }, delivery] });
  expect(writes).toMatchObject([{ state: 'applied' }]);
  expect(decodeURIComponent(lost.sentTo('/list').at(-1)?.url ?? '')).toBe(`/list?notify=${lost.addresses()[0]}`);
});

test('an address gives nothing to another job, signal or item', async () => {
  const { run, follow, post, addresses, service } = await openCarrier();
  const each = ['a', 'b'];
  const returned = { id: 'returned', if: false, wait: { signal: 'returned' } };
  const job = { steps: [{ ...ship, each }, { ...delivery, each }, returned] };
  const [{ id }, other] = [await run(job), await run(job)];
  const [first = '', second = ''] = addresses();
  expect(new Set(addresses()).size).toBe(4);
  const withKeyOfSecond = first.replace(first.slice(-64, -32), second.slice(-64, -32));
  const mistaken = [first.replace(id, other.id), first.replace('/delivered/', '/returned/'), withKeyOfSecond];
  for (const address of [...mistaken, first.slice(0, -1), 'https://hooks.example/jobs'])
    expect((await post(address)).status).toBe(404);

  expect((await post(second, '{"state":"delivered","grams":2}')).outcome).toBe('counted');
  expect((await post(second, '{"state":"delivered","grams":3}')).status).toBe(410);
  expect((await follow(id)).status).toBe('running');
  await post(first, '{"state":"delivered","grams":1}');
  expect((await follow(id)).steps.flatMap(({ output }) => (output as { grams?: number })?.grams ?? [])).toEqual([1, 2]);
  expect((await service.receipt(other.id)).signals ?? []).toEqual([]);
});

test('it takes a form or JSON, and after a wrong or large body the job keeps waiting', async () => {
  const { run, follow, post, addresses } = await openCarrier();
  const multipart = new FormData();
  multipart.set('state', 'delivered');
  multipart.set('grams', '250');
  multipart.set('photo', new Blob(['…']), 'door.jpg');
  const longId = '{"state":"delivered","grams":250,"event":12345678901234567890}';
  for (const body of [new URLSearchParams('state=delivered&grams=250'), multipart, longId]) {
    const { id } = await run({ steps: [ship, delivery] });
    const address = addresses().at(-1) ?? '';
    const refused = ['{"state":1}', '{"state"', '', JSON.stringify({ state: 'x'.repeat(1024 * 1024) })];
    const statuses = [];
    for (const one of refused) statuses.push((await post(address, one)).status);
    expect(statuses).toEqual([400, 400, 400, 413]);
    expect(await post(address, body)).toEqual({ status: 200, outcome: 'counted' });
    expect((await follow(id)).output).toEqual({ state: 'delivered', grams: 250 });
  }
});

test("an undo can name its write's address, and after a retry only the new address counts", async () => {
  const { run, follow, post, addresses, sentTo, service } = await openCarrier();
  const undo = { do: 'hold stock', input: { notify: '{% $input.notify %}', note: '{% $output.notify %}' } };
  const { id } = await run({ steps: [{ ...ship, undo }, delivery] });
  const [old = ''] = addresses();
  await service.cancel(id, 'tester');
  expect((await follow(id)).writes[0]).toMatchObject({ step: 'ship', state: 'undone' });
  expect(sentTo('/hold').map(echo)).toEqual([{ notify: old, note: old }]);

  await service.retry(id, 'tester');
  await follow(id);
  const [, fresh = ''] = addresses();
  expect(fresh).not.toBe(old);
  expect((await post(old)).status).toBe(410);
  expect((await post(fresh)).outcome).toBe('counted');
  expect((await follow(id)).status).toBe('succeeded');
});

test.for(['before the cancel', 'before the retry', 'before its step', 'at the wait'])(
  'a keyed write that stands keeps its callback through undo and retry, if that comes %s',
  async (when) => {
    const { run, follow, post, addresses, service } = await openCarrier();
    const hold = { id: 'hold', do: 'hold stock', effect: 'write', undo: { do: 'hold stock' } };
    const paid = { id: 'paid', wait: { signal: 'paid' } };
    const { id } = await run({ steps: [hold, { ...ship, key: 'parcel-1', undo: 'none' }, delivery, paid] });
    const reportIf = (now: string) => now === when && post(addresses()[0] ?? '');
    await reportIf('before the cancel');
    await service.cancel(id, 'tester');
    expect((await follow(id)).writes[0]?.state).toBe('undone');
    await reportIf('before the retry');
    await service.retry(id, 'tester');
    await reportIf('before its step');
    await follow(id);
    await reportIf('at the wait');
    expect([(await follow(id)).awaiting?.step, addresses().length]).toEqual(['paid', 1]);
  },
);

test("a job that takes another's write does not wait for that job's callback, and undoes nothing", async () => {
  const { run, follow, addresses, service } = await openCarrier();
  const hold = { id: 'hold', do: 'hold stock', effect: 'write', undo: { do: 'hold stock' } };
  const job = { steps: [hold, { ...ship, key: 'parcel-1' }, delivery] };
  const [first, { id, ...second }] = [await run(job), await run(job)];
  expect(second).toMatchObject({
    failure: { class: 'state_conflict', message: expect.stringContaining(`took the write of job ${first.id}`) },
    steps: [{}, { alreadyDone: { job: first.id } }, { status: 'failed' }],
    writes: [{ step: 'hold', state: 'applied' }],
  });
  await service.signal(id, { name: 'delivered', data: JSON.parse(DELIVERED), by: 'tester' });
  await service.retry(id, 'tester');
  expect([(await follow(id)).status, addresses().length]).toEqual(['succeeded', 1]);
});

test('no step or item waits for the callback of a write that failed, unless another step handed it out', async () => {
  const { run } = await openCarrier((request, response) =>
    echo(request).note === 'bad' ? response.writeHead(422).end() : {},
  );
  const send = (note: string) => ({ ...ship, input: { ...ship.input, note }, onFailure: 'continue' });
  expect((await run({ steps: [send('bad'), delivery] })).failure?.message).toMatch(/nobody has .* step ship failed/);
  expect((await run({ steps: [send('bad'), { ...send('good'), id: 'other' }, delivery] })).awaiting).toBeDefined();
  expect((await run({ steps: [{ ...send('bad'), if: false }, delivery] })).awaiting).toBeDefined();
  const each = ['bad', 'good'];
  const { steps } = await run({
    steps: [
      { ...send('{% $item %}'), each },
      { ...delivery, each, onFailure: 'continue' },
    ],
  });
  expect(steps.map(({ status }) => status)).toEqual(['failed', 'succeeded', 'failed', 'running']);
});

test('it may be joined to text or put into a URL, and is never made from data', async () => {
  const { run, addresses, sentTo } = await openCarrier();
  const send = (input: object, params = {}) => run({ params, steps: [{ ...ship, input }, delivery] });
  await send({
    notify: CALLBACK,
    note: "{% 'https://x.example/?to=' & $encodeUrlComponent($callback('delivered')) %}",
  });
  expect(echo(sentTo('/ship')[0] as Seen).note).toBe(
    `https://x.example/?to=${encodeURIComponent(addresses()[0] ?? '')}`,
  );

  const fromData = await send({ notify: CALLBACK, note: '{% $params.note %}' }, { note: STAND_IN });
  expect(fromData.failure).toMatchObject({
    class: 'invalid_input',
    message: expect.stringContaining('came from data'),
  });
  const changed = await send({ notify: "{% $base64encode($callback('delivered')) %}" });
  expect(changed.failure?.message).toMatch(/notify: .* only whole/);
  expect(addresses()).toHaveLength(1);

  const copy = { id: 'copy', do: 'hold stock', effect: 'write', input: { notify: '{% $steps.ship.notify %}' } };
  expect((await run({ steps: [ship, copy, delivery] })).failure?.message).toContain('came from data');
  expect(sentTo('/hold')).toEqual([]);
});

test('a route that would change the address or show it sends nothing', async () => {
  const mapped = await openCarrier(echo, { map: { notify: '$base64encode($input.notify)' } });
  expect((await mapped.run({ steps: [ship, delivery] })).failure?.message).toContain('only whole');
  expect(mapped.addresses()).toEqual([]);
  const human = await openCarrier(echo, { http: undefined, human: { question: 'Ship it, and call {notify}' } });
  expect((await human.run({ steps: [ship, delivery] })).failure?.message).toContain("show a callback's address");
});

test('with no publicUrl, the job is refused before its first write', async () => {
  const { catalog, sentTo } = await openCarrier();
  const { run, service } = await embedded({ ...catalog, publicUrl: undefined });
  const hold = { id: 'hold', do: 'hold stock', effect: 'write' };
  await expect(run({ steps: [hold, ship, delivery] })).rejects.toThrow(/step ship uses \$callback.*no `publicUrl`/);
  expect([sentTo('/hold'), (await service.list()).jobs]).toEqual([[], []]);
  await expect(embedded({ publicUrl: 'http://hooks.example' })).rejects.toThrow(/publicUrl.*https/);
});

test.for<[string, object[], RegExp]>([
  ['no step waits for it', [ship], /input\.notify.*no later step waits for the signal "delivered"/],
  ['its wait comes first', [delivery, ship], /no later step waits/],
  ['its name is computed', [{ ...ship, input: { notify: "{% $callback('a' & 'b') %}" } }, delivery], /name in quotes/],
  ['it is no input', [{ ...ship, key: CALLBACK }, delivery], /unknown variable \$callback/],
  [
    'an undo makes it',
    [{ ...ship, undo: { do: 'hold stock', input: ship.input } }, delivery],
    /an undo has no \$callback/,
  ],
  ['only the wait has items', [ship, { ...delivery, each: [1] }], /belong to none of them/],
  [
    'the lists differ',
    [
      { ...ship, each: [1, 2] },
      { ...delivery, each: [2] },
    ],
    /waits over another list/,
  ],
])('a callback is refused at load if %s', async ([, steps, message]) => {
  await expect((await openCarrier()).submit({ steps })).rejects.toThrow(message);
});
