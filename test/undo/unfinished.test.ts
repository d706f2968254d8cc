import { expect, test } from 'vitest';
import { byway } from '../support/command.js';
import { embedded } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { charge, listStates, type Play, refund, refuse, reserve, startShop, write } from './shop.js';

async function open(plays: Record<string, Play[]> = {}, priceUsd = 0) {
  const shop = await startShop(plays, priceUsd);
  const engine = await embedded(shop.catalog);
  const undo = (id: string, options = {}) => engine.service.undo(id, 'tester', options).then(() => engine.follow(id));
  return { shop, undo, ...engine };
}

test.each([
  ['was refused', refund()],
  ['could not be evaluated', refund({ input: { of: '{% $number("x") %}' } })],
])('a charge whose refund %s is undone by hand, which frees its key', async (_, undoing) => {
  const { shop, run, undo } = await open({ ship: [refuse], refund: [refuse] });
  const job = { steps: [charge({ key: 'order-A', undo: undoing }), write('ship')] };
  const { id } = await run(job);
  expect(listStates(await undo(id, { byHand: ['charge'] }))).toEqual(['charge undone']);
  expect((await run(job)).status).toBe('succeeded');
  expect(shop.log()).toEqual(['charge A', 'charge A', 'ship A']);
});

test('items that were taken back by hand are not sent, those before them are, and none may be skipped', async () => {
  const { shop, run, undo, service } = await open();
  const { id } = await run({ steps: [charge(), reserve(['x', 'y']), write('ship', { approve: true })] });
  await service.cancel(id, 'tester', { undo: false });
  await expect(undo(id, { byHand: ['charge'] })).rejects.toThrow('step charge is not next for undo');
  expect(listStates(await undo(id, { byHand: ['reserve'] }))).toEqual([
    'charge undone',
    'reserve[0] undone',
    'reserve[1] undone',
  ]);
  expect(shop.log().slice(3)).toEqual(['refund 1']);
});

test('to go past the only write leaves it standing, and nothing owed', async () => {
  const { run, undo, service } = await open({ ship: [refuse], refund: [refuse] });
  const { id } = await run({ steps: [charge(), write('ship')] });
  expect(listStates(await undo(id, { past: ['charge'] }))).toEqual(['charge applied: tester had undo go past it']);
  expect((await service.list()).jobs[0].owesUndo).toBeUndefined();
});

test('an undo that has used up its money gets more, within the policy, and the job does not go forward', async () => {
  const shop = await startShop({ ship: [refuse], refund: [refuse] }, 1);
  const cwd = folder({
    'byway.yaml': { ...shop.catalog, policy: { budget: { usd: 4 } } },
    'job.yaml': { budget: { usd: 3 }, steps: [charge(), write('ship')] },
  });
  const { id } = (await byway(['run', 'job.yaml', '--json'], { cwd })).json;
  expect((await byway(['undo', id], { cwd })).stdout).toContain(`undo ${id} --budget-usd USD`);
  expect((await byway(['undo', id, '--budget-usd', '5'], { cwd })).stderr).toContain('the policy allows 4');
  expect((await byway(['undo', id, '--budget-usd', '4'], { cwd })).code).toBe(0);
  expect(shop.log()).toEqual(['charge A', 'refund 1']);
});

test('a receipt marks all the items that a retry did anew, and a cancel after success says that it did nothing', async () => {
  const shop = await startShop({ ship: [refuse] });
  const cwd = folder({ 'byway.yaml': shop.catalog, 'job.yaml': { steps: [reserve(['x', 'y']), write('ship')] } });
  const { id } = (await byway(['run', 'job.yaml', '--json'], { cwd })).json;
  expect((await byway(['retry', id], { cwd })).stdout).toMatch(
    /undone +before the retry: +reserve\[0\], reserve\[1\]\n/,
  );
  expect((await byway(['cancel', id], { cwd })).stderr).toContain('Nothing was cancelled or undone');
});
