// The command, the HTTP API and the library send signals, by a job's id or by its name and key.
import { expect, test } from 'vitest';
import { cancel, resume, run, show, signal, undo } from '../../src/library/index.js';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const delivery = {
  id: 'delivery',
  wait: { signal: 'delivered', maxSeconds: 3600 },
  output: { state: 'string' },
  checks: ["$output.state = 'delivered'"],
};
const DELIVERED = { state: 'delivered' };
const project = () => folder({ 'byway.yaml': {}, 'jobs/order.yaml': { steps: [delivery] }, 'data.json': DELIVERED });

test('the command refuses a wrong or late signal, and after one that counts runs the job on', async () => {
  const cwd = project();
  const started = await byway(['run', 'order', '--key', 'a/1', '--json'], { cwd });
  expect(started.code).toBe(3);
  const send = (...args: string[]) => byway(['signal', ...args, '--json'], { cwd });
  const { id } = started.json;
  const [wrong, ignored] = await Promise.all([
    send(id, 'delivered', '--data', '{"state":1}'),
    send(id, 'delivered', '--data', '{"state":"in_transit"}'),
  ]);
  expect([wrong.code, wrong.json.error.code]).toEqual([2, 'bad_input']);
  expect([ignored.code, ignored.json]).toMatchObject([0, { id, outcome: 'ignored' }]);
  const counted = await send('order', 'delivered', '--key', 'a/1', '--data', '@data.json');
  expect([counted.code, counted.json]).toMatchObject([0, { id, status: 'succeeded', output: DELIVERED }]);
  const late = await send(id, 'delivered', '--data', '{"state":"lost"}');
  expect([late.code, late.stderr]).toEqual([2, expect.stringContaining('too late')]);
});

test('the library signals an item, and gives the receipt once the job has gone on', async () => {
  const place = { catalog: {}, home: folder() };
  const { id } = await run({ steps: [{ ...delivery, each: ['a', 'b'], checks: [] }] }, place);
  const send = (item: number, state: string) => signal(id, 'delivered', { ...place, item, data: { state } });
  expect(await send(1, 'second')).toMatchObject({ outcome: 'counted', receipt: { status: 'running' } });
  expect((await send(0, 'first')).receipt?.output).toEqual([{ state: 'first' }, { state: 'second' }]);
  await expect(send(0, 'again')).rejects.toMatchObject({ code: 'conflict' });
});

test("without a program's catalog, a signal is stored, and nothing drives the job or its undo", async () => {
  const cwd = folder({ 'byway.yaml': {} });
  const home = `${cwd}/.byway`;
  const sent: string[] = [];
  const toRoute = (id: string) => ({ id, does: id, effect: 'write', priceUsd: 0, run: () => sent.push(id) });
  const own = { home, catalog: { routes: ['charge', 'refund', 'mail'].map(toRoute) } };
  const charge = { id: 'charge', do: 'charge', effect: 'write', undo: { do: 'refund' } };
  const start = async (key: string) =>
    (await run({ steps: [charge, delivery, { id: 'mail', do: 'mail', effect: 'write' }] }, { ...own, key })).id;
  const ids = [await start('server'), await start('command'), await start('library')];
  const { api } = await startServer({ cwd });
  expect((await api(`/jobs/${ids[0]}/signals/delivered`, DELIVERED)).json.outcome).toBe('counted');
  const command = await byway(['signal', ids[1], 'delivered', '--data', JSON.stringify(DELIVERED)], { cwd });
  expect([command.code, command.stdout]).toEqual([0, expect.stringContaining('when its program resumes it')]);
  expect((await signal(ids[2], 'delivered', { home, data: DELIVERED })).receipt?.status).toBe('running');
  for (const id of ids) expect((await resume(id, own)).status).toBe('succeeded');

  const id = await start('cancelled');
  await expect(cancel(id, { home })).rejects.toThrow(`byway cancel ${id} --no-undo`);
  expect((await show(id, { home })).awaiting).toBeDefined();
  await cancel(id, { home, undo: false });
  await expect(undo(id, { home })).rejects.toThrow('with the same `catalog`');
  expect((await undo(id, own)).writes).toMatchObject([{ state: 'undone' }]);
  expect(sent.slice(3)).toEqual(['mail', 'mail', 'mail', 'charge', 'refund']);
});

test('the signal token may signal and nothing else, and learns nothing of the job', async () => {
  const cwd = project();
  const { api, settled, url } = await startServer({ cwd, env: { BYWAY_SIGNAL_TOKEN: 'only-signals' } });
  const asSignaller = (path: string, body?: unknown) => api(path, body, { authorization: 'Bearer only-signals' });
  const { id } = (await api('/jobs', { job: 'order', key: 'a/1 ?' })).json;
  await expect.poll(async () => (await api(`/jobs/${id}`)).json.awaiting).toBeDefined();
  const others = [asSignaller(`/jobs/${id}`), asSignaller(`/jobs/${id}/cancel`, {}), asSignaller('/jobs', {})];
  expect((await Promise.all(others)).map(({ status }) => status)).toEqual([403, 403, 403]);

  const path = `/jobs/${id}/signals/delivered`;
  const refused = [
    api(path, DELIVERED, { authorization: '' }),
    asSignaller(path, { state: 1 }),
    asSignaller(path, { state: 'x'.repeat(1024 * 1024) }),
    asSignaller(`/jobs/${id}/signals/other`, DELIVERED),
    asSignaller('/jobs/order/signals/delivered?key=none', DELIVERED),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([401, 400, 413, 400, 404]);

  const args = ['signal', 'order', 'delivered', '--key', 'a/1 ?', '--data', '@data.json', '--url', url, '--json'];
  const sent = await byway(args, { cwd, env: { BYWAY_TOKEN: 'only-signals' } });
  expect([sent.code, sent.json]).toEqual([0, { id, outcome: 'counted', message: expect.any(String) }]);
  expect(await settled(id)).toMatchObject({ status: 'succeeded', output: DELIVERED });
  expect((await asSignaller(path, DELIVERED)).json.outcome).toBe('duplicate');
  expect((await asSignaller(path, { state: 'lost' })).status).toBe(409);
  expect((await api('/openapi.json')).json.paths).toHaveProperty(['/jobs/{id}/signals/{name}', 'post']);
});

test('the callback port takes the callback of a job that `run` began, and serves nothing else', async () => {
  const carrier = await serve(() => ({}));
  const route = httpRoute(carrier.url, 'ship', { does: 'ship order', effect: 'write', input: { notify: 'string' } });
  const ship = { id: 'ship', do: 'ship order', effect: 'write', input: { notify: "{% $callback('delivered') %}" } };
  const cwd = folder({
    'byway.yaml': { publicUrl: 'https://tunnel.example', routes: [route] },
    'job.yaml': { steps: [ship, delivery] },
  });
  const { id } = (await byway(['run', 'job.yaml', '--json'], { cwd })).json;
  const { pathname } = new URL(JSON.parse(carrier.requests[0]?.body ?? '').notify);
  const { callbackUrl, url, token, settled, child, done } = await startServer({ cwd }, '--callback-port', '0');

  const headers = { authorization: `Bearer ${token}` };
  for (const path of ['/', '/jobs', `/jobs/${id}`, '/openapi.json', pathname])
    expect((await fetch(callbackUrl + path, { headers })).status).toBe(404);
  const post = (to: string, more = {}) => fetch(to, { method: 'POST', body: new URLSearchParams(DELIVERED), ...more });
  expect((await post(`${callbackUrl}/jobs/${id}/signals/delivered`, { headers })).status).toBe(404);
  expect((await post(url + pathname)).status).toBe(401);
  expect((await post(callbackUrl + pathname)).status).toBe(200);
  expect((await settled(id)).status).toBe('succeeded');
  child.kill('SIGTERM');
  expect(await done).toMatchObject({ code: 0, stderr: expect.not.stringContaining(pathname.slice(-32)) });
});
