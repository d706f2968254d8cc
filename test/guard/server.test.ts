// What a server holds a program's session to.
import { expect, onTestFinished, test, vi } from 'vitest';
import { answer } from '../../src/library/index.js';
import { startServer, TOKEN } from '../support/byway-server.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';
import { open, openWithoutKey, payments, reportOf } from './support.js';

async function start(catalog: object = {}) {
  const server = await startServer({ cwd: folder({ 'byway.yaml': catalog }) });
  vi.stubEnv('BYWAY_TOKEN', TOKEN);
  onTestFinished(() => void vi.unstubAllEnvs());
  return server;
}

const tool = { name: 'refund', guard: ['refund'], effect: 'write', fallbacks: 0, priceUsd: 0, checks: [] };
const call = (more = {}) => ({ tool: { ...tool, ...more }, input: { order: 'A' }, approve: false });
const claim = (id: string) => ({ id, process: 'another machine:1' });
const returned = { kind: 'returned', value: { id: 1 } };
const session = { key: 'chat' };

test("the policy caps the spend and the named writes of all a caller's sessions together", async () => {
  const { url } = await start({ policy: { budget: { usd: 1 }, allow: { writes: { refund: 2 } } } });
  const { refund, made } = payments();
  const guard = async (key: string | undefined, more = {}) =>
    (await (key === undefined ? openWithoutKey({ url }) : open({ url, key, ...more }))).guard(
      { refund, email: () => 'sent', find: () => 1 },
      { find: { effect: 'read', priceUsd: 0.4 } },
    );
  for (const tools of [await guard('one'), await guard(undefined)]) {
    await tools.find();
    await tools.refund({ order: 'A' });
  }
  const third = await guard('three', { allow: { writes: { refund: 9, email: 1 } } });
  expect((await reportOf(third.find())).message).toContain("all the caller's sessions (policy.budget.usd)");
  const held = await reportOf(third.refund({ order: 'A' }));
  expect([held.reason, made.length, await third.email()]).toEqual(['waiting', 2, 'sent']);
  expect((await answer(held.receipt.id, 'approve', { url })).status).toBe('running');
  expect(await third.refund({ order: 'A' })).toEqual({ id: 3 });
  await expect((await guard('rich', { budget: { usd: 2 } })).find()).rejects.toThrow('the policy allows 1');
});

test('under namedOnly nothing is guarded, and nothing runs', async () => {
  const { url } = await start({ policy: { namedOnly: true } });
  const { refund, made } = payments();
  await expect((await open({ url })).guard({ refund }).refund({ order: 'A' })).rejects.toThrow('namedOnly');
  expect(made).toEqual([]);
});

test('a write is made once and gives its result, although every other reply of the server is lost', async () => {
  const { api } = await start();
  const proxy = await serve(async ({ path, body }, response) => {
    const { json } = await api(path, body);
    return proxy.requests.length % 2 === 1 ? void response.destroy() : json;
  });
  const { refund, made, find } = payments();
  const tools = (await open({ url: proxy.url })).guard({ refund }, { refund: { confirm: find } });
  expect([await tools.refund({ order: 'A' }), made.length]).toEqual([{ id: 1 }, 1]);
});

test('a write whose result the server cannot take is recorded as applied', async () => {
  const { url } = await start();
  const deep = JSON.parse(`${'['.repeat(100)}${']'.repeat(100)}`);
  const tools = (await open({ url })).guard({
    large: () => 'x'.repeat(2 ** 20),
    deep: () => deep,
  });
  for (const write of [tools.large, tools.deep])
    expect(await reportOf(write())).toMatchObject({ reason: 'applied', receipt: { writes: [{ state: 'applied' }] } });
});

test('a run has one claim, a request that is sent again changes nothing, and only that claim reports', async () => {
  const { api } = await start();
  const ask = async (body: object) => (await api('/calls', { session, ...body })).json;
  const first = await ask({ call: call(), claim: claim('one') });
  const { job } = first;
  expect((await ask({ call: call(), claim: claim('one') })).run.key).toBe(first.run.key);
  expect(await ask({ call: call(), claim: claim('two') })).toEqual({ job, wait: expect.anything() });

  const report = { job, claim: 'one', outcome: returned };
  expect((await ask({ job, report: { ...report, claim: 'two' } })).status).toBe(409);
  expect((await ask({ job, report, session: { key: 'other' } })).status).toBe(404);
  const ordinary = await api('/jobs', { steps: [{ id: 'note', save: { name: 'a.txt', text: 'a' } }] });
  expect((await ask({ job: ordinary.json.id, claim: claim('three') })).status).toBe(404);

  expect((await ask({ job, report })).receipt).toMatchObject({ status: 'succeeded', output: { id: 1 } });
  const changed = { ...report, outcome: { kind: 'unstarted', reason: 'never mind' } };
  expect((await ask({ job, report: changed })).receipt.writes).toMatchObject([{ state: 'applied' }]);
  expect((await api(`/jobs/${job}/mend`, { params: { input: {} } })).json.detail).toContain('cannot be corrected');
});

test('when a program on another machine is lost, the server asks a person, and absence permits no resend', async () => {
  const { api, settled, url } = await start();
  const options = { timeoutSeconds: 1, confirm: { absentAfterSeconds: 0 } };
  const { json: plain } = await api('/calls', {
    session: { key: 'plain' },
    call: call({ timeoutSeconds: 0.1 }),
    claim: claim('plain'),
  });
  const { json: look } = await api('/calls', { session, call: call(options), claim: claim('look') });
  const report = { job: look.job, claim: 'look', outcome: { kind: 'returned', value: null } };
  expect((await api('/calls', { session, job: look.job, report, claim: claim('send') })).json.run.function).toBe(0);

  const { refund, made, find } = payments();
  const tools = (await open({ url })).guard({ refund }, { refund: { confirm: find, absentAfterSeconds: 0 } });
  const { receipt } = await reportOf(tools.refund({ order: 'A' }));
  expect([receipt.id, made]).toEqual([look.job, []]);
  expect(receipt.waiting?.question).toContain('the tool may still be running');
  expect(await settled(plain.job)).toMatchObject({ status: 'waiting', writes: [{ state: 'unknown' }] });
});

test("the policy caps a model's sessions together too, whatever their keys", async () => {
  const shop = await serve(() => ({ id: 1 }));
  const route = { account: 'shop', http: { method: 'POST', url: shop.url } };
  const { api, settled } = await start({
    accounts: { shop: { hosts: [new URL(shop.url).host] } },
    policy: { budget: { usd: 1 }, allow: { accounts: ['shop'], writes: { pay: 1 } } },
    routes: [
      { ...route, id: 'find', does: 'find', effect: 'read', priceUsd: 0.6 },
      { ...route, id: 'pay', does: 'pay', effect: 'write', priceUsd: 0 },
    ],
  });
  const statuses: string[] = [];
  for (const [index, effect] of ['read', 'read', 'write', 'write'].entries()) {
    const job = { steps: [{ id: 'call', do: effect === 'read' ? 'find' : 'pay', effect }] };
    const { json } = await api('/jobs', { job, sentBy: 'model', session: { key: `key ${index}` } });
    statuses.push((await settled(json.id)).status);
  }
  expect([statuses, shop.requests.length]).toEqual([['succeeded', 'failed', 'succeeded', 'waiting'], 2]);
});
