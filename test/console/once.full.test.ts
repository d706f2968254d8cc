// The console on jobs that were stopped, mended, or met another job's write.
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { open as openSession, payments, reportOf } from '../guard/support.js';
import { startServer } from '../support/byway-server.js';
import { byway } from '../support/command.js';
import { httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { addNewerEvent, interrupt } from '../support/histories.js';
import { serve } from '../support/server.js';
import { applyAndCut, confirm, cut, type Play, payJob, startBank, status } from '../writes/bank.js';
import { button, go, signedIn, statusIs, textOf, violations } from './support.js';

const pay = (more = {}) => payJob({ input: { ref: 'r1' }, only: ['pay'], onFailedWrite: undefined, ...more });
const applies: Play = (apply) => apply();

async function bankWith(files: Record<string, object>, ...plays: Play[]) {
  const bank = await startBank(...plays);
  const cwd = folder({ 'byway.yaml': bank.catalog(), ...files });
  const command = async (...args: string[]) => (await byway([...args, '--json'], { cwd })).json;
  const open = async (id: string) => signedIn(await startServer({ cwd }), `/jobs/${id}`);
  return { bank, cwd, command, open };
}

/** Has axe look at the page. With BYWAY_TEST_SHOTS=FOLDER, a screenshot is left there. */
async function inspect(page: Page, name: string): Promise<void> {
  const { BYWAY_TEST_SHOTS } = process.env;
  if (BYWAY_TEST_SHOTS) await page.screenshot({ path: join(BYWAY_TEST_SHOTS, `${name}.png`), fullPage: true });
  expect(await violations(page)).toEqual([]);
}

test("a wait for another job's write is looked at again, and ends as already done by that job", async () => {
  const files = { 'a.yaml': pay({ key: 'rent' }), 'b.yaml': pay({ id: 'also', key: 'rent' }) };
  const { command, open, bank } = await bankWith(files, applyAndCut);
  const first = await command('run', 'a.yaml');
  const page = await open((await command('run', 'b.yaml')).id);
  await textOf(page.locator('.wait')).toMatch(/Another job’s write is unknown.*Settle the other job’s write first/i);
  await inspect(page, 'other-job');
  await command('answer', first.id, 'applied', '--output', '{"id":1}');
  await button(page, 'Look again').click();
  await statusIs(page, 'succeeded');
  await textOf(page.locator('.step')).toMatch(
    new RegExp(`already done.*Nothing was sent.*job ${first.id} on \\d+ \\w+ \\d{4}`),
  );
  await textOf(page.getByRole('main')).toMatch(/This job has applied no write.*Already done 1 write/);
  await inspect(page, 'already-done');
  expect(bank.posts()).toHaveLength(1);
});

test('a repeat warns that the write may happen twice', async () => {
  const { command, open, bank } = await bankWith({ 'jobs/a.yaml': pay(), 'jobs/b.yaml': pay({ id: 'also' }) });
  await command('run', 'jobs/a.yaml', '--key', 'event-1');
  const page = await open((await command('run', 'jobs/b.yaml', '--key', 'event-1')).id);
  await textOf(page.locator('.wait')).toMatch(/This write may be a repeat.*Input.*sent an equal write.*happen twice/i);
  expect(await button(page, 'Look again').count()).toBe(0);
  await page.getByRole('radio', { name: /^Approve the repeat/ }).check();
  await inspect(page, 'repeat');
  await button(page, 'Send it once more').click();
  await statusIs(page, 'succeeded');
  expect(bank.payments).toHaveLength(2);
});

test('a job that would move names both hosts, and moves on a button that says so', async () => {
  const [staging, live] = [await serve(() => ({ id: 1 })), await serve(() => ({ id: 2 }))];
  const route = httpRoute('$' + '{API}', 'pay', { does: 'make payment', effect: 'write', input: { ref: 'string' } });
  const cwd = folder({ 'byway.yaml': { routes: [route] }, 'job.yaml': pay({ approve: true }) });
  const { id } = (await byway(['run', 'job.yaml', '--json'], { cwd, env: { API: staging.url } })).json;
  const env = { API: live.url };
  await byway(['answer', id, 'approve'], { cwd, env });
  const page = await signedIn(await startServer({ cwd, env }), '/inbox');
  await textOf(page.locator('.wait')).toMatch(
    new RegExp(`somewhere else.*${staging.host}.*${live.host}.*Look again`, 'i'),
  );
  await page.getByRole('radio', { name: /^Approve the move/ }).check();
  await inspect(page, 'destination');
  await button(page, 'Move the rest of the job').click();
  await expect.poll(() => live.requests.length, { timeout: 30_000 }).toBe(1);
});

test("after a mend each item keeps its own attempts, and the contract is the mended job's", async () => {
  const each = (items: object[]) =>
    pay({ each: JSON.stringify(items), input: { ref: '{% $item.ref %}' }, onFailure: 'continue' });
  const files = {
    'job.yaml': each([{ ref: 'a', n: 1 }, { ref: 'b' }, { ref: 'c' }]),
    'mended.yaml': { ...each([{ ref: 'c' }, { ref: 'd' }, { n: 1, ref: 'a' }]), budget: { usd: 7 } },
  };
  const { command, open, bank } = await bankWith(files, applies, status(400), status(409), applies, status(422));
  const { id } = await command('run', 'job.yaml');
  const page = await open(id);
  await textOf(page.getByRole('main')).toMatch(/not verified.*2 items failed/);
  await command('retry', id, '--job', 'mended.yaml');
  await textOf(page.getByRole('main')).toMatch(/mended.*1 item failed.*Mended by .+ on .*Budget \$7\.00/);
  const timeline = (index: number) => textOf(page.locator('.step').nth(index).locator('.timeline'));
  await timeline(0).toMatch(/^pay api failed.*HTTP 409.*Retried by.*Repeated pay api ok/);
  await timeline(1).toMatch(/^pay api failed(?!.*(HTTP 400|Retried)).*HTTP 422/);
  await timeline(2).toMatch(/^pay api ok(?!.*pay api)/);
  await inspect(page, 'mended');
  await button(page, 'Retry').click();
  await button(page, 'Retry the job').click();
  await textOf(page.locator('.heading .tag')).toBe('verified mended');
  expect(await button(page, 'Retry').count()).toBe(0);
  expect(bank.payments.map(({ ref }) => ref)).toEqual(['a', 'c', 'd']);
});

test('a look before the write is labelled so, and a cancelled job that has written can be retried', async () => {
  const { command, open, bank } = await bankWith({ 'job.yaml': pay({ confirm }) }, cut);
  bank.payments.push({ id: 1, ref: 'r1' });
  const { id } = await command('run', 'job.yaml');
  await command('cancel', id);
  const page = await open(id);
  await textOf(page.locator('.timeline')).toMatch(
    /^Look before the write by list api found an earlier match.*Confirm by list api found a match.*proves nothing/,
  );
  await inspect(page, 'looked-before');
  await button(page, 'Retry').click();
  await button(page, 'Retry the job').click();
  await statusIs(page, 'waiting');
  expect(bank.posts()).toHaveLength(1);
});

test('a job that a later run replaced, and one of a newer version, offer no action', async () => {
  const steps = [...pay().steps, ...pay({ id: 'more', input: { ref: 'r2' }, approve: true }).steps];
  const { command, open, cwd } = await bankWith({ 'job.yaml': { steps } });
  const replaced = await command('run', 'job.yaml');
  const newer = await command('run', 'job.yaml', '--again');
  await addNewerEvent(cwd, newer.id);
  const page = await open(replaced.id);
  const actions = page.locator('.heading button, .wait button, .wait input');
  await page.getByText('a later run took its place').waitFor();
  expect(await actions.count()).toBe(0);
  await go(page, `/jobs/${newer.id}`);
  await textOf(page.locator('.wait')).toContain('A newer version of Byway stored this job');
  expect(await actions.count()).toBe(0);
});

test('a job that Ctrl-C stopped is shown as stopped until it is resumed', async () => {
  const { cwd, id } = await interrupt();
  const page = await signedIn(await startServer({ cwd }));
  await textOf(page.locator('tbody .status')).toBe('stopped');
  await go(page, `/jobs/${id}`);
  await textOf(page.locator('.heading .status, .step .status')).toBe('stopped stopped');
  await inspect(page, 'stopped');
  await button(page, 'Resume').click();
  await button(page, 'Resume the job').click();
  await statusIs(page, 'succeeded');
});

test('a guarded call is approved with no catalog, and its program goes on from the answer', async () => {
  const cwd = folder();
  const { refund, made } = payments();
  const tools = (await openSession({ home: join(cwd, '.byway') })).guard({ refund }, { refund: { approve: true } });
  const { receipt } = await reportOf(tools.refund({ order: 'A' }));
  const page = await signedIn(await startServer({ cwd }), `/jobs/${receipt.id}`);
  await page.getByRole('radio', { name: /^Approve/ }).check();
  await button(page, 'Approve and send the write').click();
  await textOf(page.getByRole('main')).toMatch(/The next equal call goes on from here/);
  expect(made).toEqual([]);
  expect(await tools.refund({ order: 'A' })).toEqual({ id: 1 });
  await statusIs(page, 'succeeded');
});
