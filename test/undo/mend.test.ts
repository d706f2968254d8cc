import { expect, test } from 'vitest';
import { jobSchema } from '../../src/language/job.js';
import { embedded } from '../support/engine.js';
import { charge, listStates, type Play, refund, refuse, startShop, write } from './shop.js';

async function open(plays: Record<string, Play[]>) {
  const shop = await startShop(plays);
  const engine = await embedded(shop.catalog);
  const retry = (id: string, job?: object) =>
    engine.service.retry(id, 'tester', job && { job: jobSchema.parse(job) }).then(() => engine.follow(id));
  return { shop, retry, ...engine };
}

const branching = (condition?: string) => ({
  steps: [write('charge'), write('ship', { onFailure: 'continue' }), write('refund', { if: condition })],
});

test('a retry does not ship an order that a $status branch has refunded, until the branch is taken out', async () => {
  const { shop, run, retry } = await open({ ship: [refuse] });
  const { id } = await run(branching("$status.ship = 'failed'"));
  await expect(retry(id)).rejects.toThrow('step refund has written because step ship failed');
  expect(shop.log()).toEqual(['charge A', 'refund A']);
  await retry(id, branching());
  expect(shop.log()).toEqual(['charge A', 'refund A', 'ship A']);
});

test('a write whose `if` holds either way keeps no retry back', async () => {
  const { run, retry } = await open({ ship: [refuse] });
  expect((await retry((await run(branching("$status.ship != 'skipped'"))).id)).writes).toHaveLength(3);
});

test('a mend of an undo alone sends nothing, and `undo` then sends the corrected one', async () => {
  const { shop, run, retry, service, follow } = await open({ ship: [refuse], refund: [refuse] });
  const job = (of: string) => ({ steps: [charge({ undo: refund({ input: { of } }) }), write('ship')] });
  const { id } = await run(job('wrong'));
  expect((await retry(id, job('right'))).status).toBe('failed');
  await service.undo(id, 'tester');
  expect(listStates(await follow(id))).toEqual(['charge undone']);
  expect(shop.log()).toEqual(['charge A', 'refund right']);
});
