import { expect, test } from 'vitest';
import { cancel, run, undo } from '../../src/library/index.js';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { charge, listStates, refuse, startShop, write } from './shop.js';

const held = { steps: [charge(), write('ship', { approve: true })] };
const order = { steps: [charge(), write('mail', { undo: 'none' }), write('ship'), write('reserve')] };

test('the command shows what stands and how to go on, and `undo` exits with 1 only if an undo fails', async () => {
  const shop = await startShop({ reserve: [refuse], refund: [refuse] });
  const cwd = folder({ 'byway.yaml': shop.catalog, 'job.yaml': order });
  const failed = await byway(['run', 'job.yaml'], { cwd });
  expect(failed.stdout).toContain('stands   charge: undo stopped at step ship');
  const [, id] = /byway undo (\w+) --past ship/.exec(failed.stdout) ?? [];
  expect((await byway(['undo', id, '--past', 'ship'], { cwd })).code).toBe(1);
  const undone = await byway(['undo', id], { cwd });
  expect([undone.code, undone.stdout]).toEqual([0, expect.stringContaining('undone   charge')]);
});

test('a server drives the undo of a job that is cancelled, unless it is told not to', async () => {
  const shop = await startShop();
  const cwd = folder({ 'byway.yaml': shop.catalog });
  const { api, settled, remote } = await startServer({ cwd });
  const start = async () => (await settled((await api('/jobs', held)).json.id)).id;
  const first = await start();
  expect((await api(`/jobs/${first}/cancel`, { undo: 'no' })).status).toBe(400);
  expect((await api(`/jobs/${first}/cancel`, '')).json.undoing).toBe(true);
  expect(listStates(await settled(first))).toEqual(['charge undone']);

  const second = await start();
  expect((await remote(['cancel', second, '--no-undo', '--json'], cwd)).json.writes[0].state).toBe('applied');
  expect((await api(`/jobs/${second}/undo`, '')).status).toBe(202);
  expect(await settled(second)).toMatchObject({ status: 'cancelled', writes: [{ state: 'undone' }] });
});

test('the library cancels with and without undo', async () => {
  const shop = await startShop();
  const place = { catalog: shop.catalog, home: folder() };
  const [first, second] = [await run(held, { ...place, key: 'a' }), await run(held, { ...place, key: 'b' })];
  expect(listStates(await cancel(first.id, place))).toEqual(['charge undone']);
  expect((await cancel(second.id, { ...place, undo: false })).writes[0].state).toBe('applied');
  expect(listStates(await undo(second.id, place))).toEqual(['charge undone']);
});

test('a drill breaks the routes of an undo, shows what could not be undone, and sends nothing', async () => {
  const shop = await startShop();
  const cwd = folder({ 'byway.yaml': shop.catalog, 'job.yaml': order });
  const { stdout } = await byway(['drill', 'job.yaml'], { cwd });
  expect(stdout).toMatch(/ship +stands, with all before it: it has no undo/);
  expect(stdout).toMatch(/mail +stays, and undo goes past it/);
  expect(stdout).toMatch(/charge +is undone by "refund order", unless ship has written/);
  expect(stdout).toContain('the write of step charge.undo by refund cannot be confirmed');
  expect(shop.requests).toEqual([]);
});
