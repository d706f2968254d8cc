import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refundEach, startProvider } from '../batches/support.js';
import { startServer } from '../support/byway-server.js';
import { folder } from '../support/folder.js';
import { button, signedIn, statusIs, textOf, violations } from './support.js';

test('a batch is approved with its figures, and its unknown items are answered in any order', async () => {
  const { catalog, orders } = await startProvider({ a: 'lose the request', b: 'lose the reply' });
  const server = await startServer({ cwd: folder({ 'byway.yaml': catalog }) });
  const steps = [refundEach(['a', 'b', 'c'], { approve: 'batch', input: { order: '{% $item %}', amount: 2.5 } })];
  const { id } = await server.settled((await server.api('/jobs', { steps })).json.id);
  const page = await signedIn(server, `/jobs/${id}`);
  await textOf(page.locator('.wait')).toMatch(/A batch needs your approval.*To send: 3 of 3.*Sum of amount: 7.5/i);
  await page.getByLabel('Approve the batch').check();
  await button(page, 'Approve and send them all').click();

  await textOf(page.locator('.wait')).toMatch(/refund\[0\].*Also waiting 1 other item/i);
  const other = page.locator('details', { hasText: 'refund[1]: A write’s outcome is unknown' });
  await other.locator('summary').click();
  await other.getByLabel('It was applied').check();
  const { BYWAY_TEST_SHOTS } = process.env;
  if (BYWAY_TEST_SHOTS) await page.screenshot({ path: join(BYWAY_TEST_SHOTS, 'batch.png'), fullPage: true });
  expect(await violations(page)).toEqual([]);
  await button(other, 'Record it as applied').click();
  await other.waitFor({ state: 'detached' });

  await page.getByLabel('Skip this item').check();
  await button(page, 'Skip it and leave it unknown').click();
  await statusIs(page, 'failed');
  const { writes } = (await server.api(`/jobs/${id}`)).json;
  expect(writes).toMatchObject([{ state: 'unknown' }, { state: 'applied' }, { state: 'applied' }]);
  expect(orders()).toEqual(['b', 'c']);
});
