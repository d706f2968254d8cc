import { expect, test } from 'vitest';
import { parseJson } from '../../src/base/exact-json.js';
import { catalogFrom } from '../../src/catalog/open.js';
import { readByShape } from '../../src/language/shape/from-text.js';
import { jobFrom } from '../../src/load/load-job.js';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { embedded } from '../support/engine.js';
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
  [charge({ undo: refund({ input: { of: '{% $steps.charge.id %}' } }) }), "its write's output as $output"],
])('a slip is named in plain words: %j', async (step, message) => {
  await expect(load(step)).rejects.toThrow(message);
});

test("a form's ticked box is true", () => {
  expect(readByShape({ ok: 'on' }, { ok: 'boolean' }, 'csv')).toEqual({ ok: true });
});

test('a timer takes its seconds from a param that is text', async () => {
  const { run } = await embedded({});
  const steps = [{ id: 'pause', wait: { seconds: '{% $params.t %}' } }];
  const receipt = await run({ params: { t: null }, steps }, { params: { t: '90' } });
  expect(receipt).toMatchObject({ status: 'succeeded', steps: [{ contract: { wait: { seconds: 90 } } }] });
});

test("an ignored signal's reason has a long number as it was sent", async () => {
  const { run, service } = await embedded({});
  const step = { id: 'paid', wait: { signal: 'paid' }, output: { ok: 'boolean' }, checks: ['$output.ok'] };
  const { id } = await run({ steps: [step] });
  await service.signal(id, { name: 'paid', by: 'bank', data: parseJson('{"ok":false,"n":12345678901234567890}') });
  expect((await service.receipt(id)).signals?.[0].reason).toContain('"n":12345678901234567890}');
});

test('check, doctor and serve tell of a schedule and of callbacks that need a flag', async () => {
  const steps = [write('ship', { input: { of: "{% $callback('done') %}" } }), { id: 'end', wait: { signal: 'done' } }];
  const cwd = folder({
    'byway.yaml': { ...(await startShop()).catalog, publicUrl: 'https://hooks.example' },
    'jobs/order.yaml': { schedule: { cron: '@yearly' }, steps },
  });
  expect((await byway(['check', 'order'], { cwd })).stdout).toMatch(/"@yearly" in UTC, next at \d{4}-01-01T00:00Z/);
  expect((await byway(['doctor'], { cwd })).stdout).toContain('$callback is used by order');
  const { child, done } = await startServer({ cwd });
  child.kill();
  const { stderr } = await done;
  expect(stderr).toMatch(/without --callback-port\n.*order has a schedule/);
});
