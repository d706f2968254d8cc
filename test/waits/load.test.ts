import { expect, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { readByShape } from '../../src/language/shape/from-text.js';
import { jobFrom } from '../../src/load/load-job.js';
import { folder } from '../support/folder.js';
import { charge, refund, startShop, write } from '../undo/shop.js';

async function load(...steps: object[]) {
  return jobFrom({ steps }, await catalogFrom((await startShop()).catalog, folder()));
}

const guarded = (condition: string) => load(write('ship'), write('refund', { if: condition }));

test.each([
  ["$status.ship != 'success'", '"success"'],
  ["'Failed' = $status.ship", '"Failed"'],
  ["$status.ship in ['failed', 'cancelled']", '"cancelled"'],
  ["true and $lookup($status, 'ship') = false", 'false'],
])('%s is refused, as no step has that status', async (condition, word) => {
  await expect(guarded(condition)).rejects.toThrow(`'failed' or 'skipped', and never ${word}`);
});

test("the three statuses load, and so does an expression's own $status", async () => {
  const condition = "$status.ship in ['succeeded', 'failed', 'skipped'] and ($status := {'a': 1}; $status.a = 1)";
  expect((await guarded(condition)).steps).toHaveLength(2);
});

test('a wait may not evaluate anew a list that can change after its callbacks were handed out', async () => {
  const each = '$shuffle([1..6])';
  const ship = write('ship', { each, input: { of: "{% $callback('done') %}" } });
  const delivery = { id: 'delivery', wait: { signal: 'done' } };
  await expect(load(ship, { ...delivery, each })).rejects.toThrow('give step delivery `each: $steps.ship`');
  expect((await load(ship, { ...delivery, each: '$steps.ship' })).steps).toHaveLength(2);
});

test.each([
  [write('ship', { askSeconds: 0 }), 'askSeconds: expected more than 0'],
  [{ id: 'pause', wait: 5 }, '(its keys are signal, maxSeconds, seconds, until)'],
  [charge({ undo: refund({ onFailure: 'continue' }) }), 'onFailure: unknown key; the keys here are output, '],
])('a slip is named in plain words: %j', async (step, message) => {
  await expect(load(step)).rejects.toThrow(message);
});

test("a form's ticked box is true", () => {
  expect(readByShape({ ok: 'on' }, { ok: 'boolean' }, 'csv')).toEqual({ ok: true });
});
