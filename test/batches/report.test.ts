// What a person sees of a batch: its progress, and its report.
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { trackBatch } from '../../src/cli/view/batch-progress.js';
import type { Receipt } from '../../src/core/receipt/schema.js';
import { readContent } from '../../src/files/content.js';
import { startByway } from '../support/command.js';
import { csv, given, KEYED, RECORDS, refundEngine, refundJob, refundProject } from './refund-project.js';

test('a job that waits writes each outcome, and its text stays text', async () => {
  const march = 'order;amount;note\nA;5;=1+1\n007;200;Renée\n\nlost;1;\nC;0;\n';
  const { run, command, read } = await refundProject(march, refundJob({ if: '$item.amount > 0' }));
  const { code, json } = await run('--report', 'out/done.xlsx', '--json');
  expect([code, json.itemCounts]).toEqual([3, { refund: 4 }]);
  expect((await readContent('done.xlsx', read('out/done.xlsx'))).rows).toMatchObject([
    ['order', 'amount', 'note', 'outcome', 'outcome detail'],
    expect.arrayContaining(['A', '=1+1', 'applied']),
    ['007', '200', 'Renée', 'failed', expect.stringContaining('422')],
    expect.arrayContaining(['lost', 'unknown']),
    expect.arrayContaining(['C', 'skipped']),
  ]);
  await command('show', json.id, '--report', 'done.csv');
  expect(String(read('done.csv'))).toMatch(
    /^\ufefforder,amount,note,outcome,outcome detail\nA,5,"'=1\+1",applied,\n"007"/,
  );
});

test('the report never replaces the input, and a bad name is refused before anything runs', async () => {
  const { run, command, cwd, put, read, paid } = await refundProject(csv('A,5'));
  symlinkSync('march.csv', join(cwd, 'link.csv'));
  for (const name of ['march.csv', 'link.csv', 'done.pdf']) expect((await run('--report', name)).code).toBe(2);
  expect(paid).toEqual([]);
  const { id } = (await run('--json')).json;
  put('march.csv', csv('A,5', 'half mended,'));
  put('renamed.csv', csv('A,5'));
  for (const name of ['march.csv', 'renamed.csv']) expect((await command('show', id, '--report', name)).code).toBe(2);
  expect([String(read('march.csv')), String(read('renamed.csv'))]).toEqual([csv('A,5', 'half mended,'), csv('A,5')]);
});

test('only a report that is as Byway wrote it is replaced', async () => {
  const { run, command, put, read, paid } = await refundProject(csv('A,5', 'B,200'), refundJob(KEYED));
  put('april.csv', csv('Z,9'));
  expect([(await run('--report', 'april.csv')).code, String(read('april.csv')), paid]).toEqual([2, csv('Z,9'), []]);
  const { id } = (await run('--json', '--report', 'r.csv')).json;
  const report = String(read('r.csv'));
  expect([(await command('retry', 'no-such-job', '--report', 'r.csv')).code, String(read('r.csv'))]).toEqual([
    2,
    report,
  ]);
  put('r.csv', report.replace('B,200', 'B,2'));
  expect((await command('show', id, '--report', 'r.csv')).stderr).toContain('has been edited');
  put('r.csv', report);
  expect((await command('show', id, '--report', 'r.csv')).code).toBe(0);
  await command('retry', id, '--input', 'refunds.csv=r.csv');
  for (const name of ['march.csv', 'r.csv']) expect((await command('show', id, '--report', name)).code).toBe(2);
});

test('a command that is killed leaves no earlier report', async () => {
  const job = refundJob({ approve: 'batch' }, { id: 'pause', wait: { seconds: 60 } });
  const { run, cwd, paid } = await refundProject(csv('A,5'), job);
  const { id } = (await run('--json', '--report', 'r.csv')).json;
  expect(existsSync(join(cwd, 'r.csv'))).toBe(true);
  const { child, done } = startByway(['answer', id, 'approve', '--report', 'r.csv'], { cwd });
  await expect.poll(() => paid, { timeout: 20_000 }).toEqual(['A,5']);
  child.kill('SIGKILL');
  await done;
  expect(existsSync(join(cwd, 'r.csv'))).toBe(false);
});

test('items that fail, wait or are unknown are shown with their row and key', async () => {
  const { run } = await refundProject(csv('A,5', '', 'B,200', 'lost,1'), refundJob(KEYED));
  const { stdout } = await run();
  expect(stdout).toContain('✗ refund[1] (row 4, key "B")');
  expect(stdout).toContain('UNKNOWN  refund[2] (row 5, key "lost") may or may not');
  expect(stdout).toContain('Waiting for a person · at refund[2] (row 5, key "lost")');
});

test('a batch whose rows have all failed says so last, and a check makes that fail the job', async () => {
  const { code, stdout } = await (await refundProject(csv('A,200', 'B,300'))).run();
  expect([code, stdout.includes('Succeeded')]).toEqual([0, false]);
  expect(stdout).toMatch(/\n2 items failed\. .*\n$/);
  const { run, mend, paid } = await refundEngine();
  const job = { ...refundJob(KEYED), checks: ["$status.refund != 'failed'"] };
  const { id, status } = await run(job, given(csv('A,5', 'B,300')));
  expect([status, (await mend(id, csv('A,5', 'B,3'))).status, paid]).toEqual(['failed', 'succeeded', ['A,5', 'B,3']]);
});

test.each([
  [500, ['A failed', 'B failed']],
  [12, ['A applied', 'B applied']],
])('rows that are looked up and then written at once, for %d, have the outcome of that write', async (amount, all) => {
  const { run, outcomes } = await refundEngine();
  const look = { id: 'look', do: 'get order', each: RECORDS, input: { order: '{% $item.order %}' } };
  const pay = { id: 'pay', do: 'refund order', effect: 'write', input: { order: 'all', amount } };
  const { id } = await run({ ...refundJob(), steps: [look, pay] }, given(csv('A,5', 'B,7')));
  expect(await outcomes(id)).toEqual(all);
});

test('a row is not applied while a later write of it is refused or still to come', async () => {
  const { run, report } = await refundEngine();
  const input = { order: '{% $item.order %}', amount: '{% $item.amount > 5 ? "x" : 1 %}' };
  const fee = { id: 'fee', do: 'refund order', effect: 'write', each: RECORDS, input };
  const refused = await run(refundJob({}, fee), given(csv('A,5', 'B,7')));
  expect((await report(refused.id))[1]).toMatchObject({
    outcome: 'failed',
    'outcome detail': expect.stringMatching(/^refund: applied; fee: failed .*rejected at input/),
  });
  const waiting = await run(refundJob({}, fee), given(csv('C,1', 'lost,2')));
  expect((await report(waiting.id)).map(({ outcome }) => outcome)).toEqual(['skipped', 'unknown']);
});

test('the rows that stopped a batch have the cause beside them, until they are mended', async () => {
  const { run, mend, report, outcomes } = await refundEngine();
  const { id } = await run(refundJob(KEYED), given(csv('A,5', 'B,7', 'A,9')));
  const twice = ['failed', 'rows 2 and 4 both have the key "A"'];
  expect((await report(id)).map((row) => [row.outcome, row['outcome detail']])).toEqual([
    twice,
    ['skipped', 'not sent as the batch was stopped'],
    twice,
  ]);
  await mend(id, csv('A,5', 'B,7', 'C,9'));
  expect(await outcomes(id)).toEqual(['A applied', 'B applied', 'C applied']);
  await mend(id, csv('A,5', 'B,7', 'C,9', 'D,1', 'D,2', 'E,1'));
  expect((await outcomes(id)).slice(2)).toEqual(['C applied', 'D failed', 'D failed', 'E skipped']);
});

test('a row whose undo is unknown is unknown, and one that a person skipped names them', async () => {
  const { run, answer, report, outcomes } = await refundEngine();
  const undo = { do: 'refund order', input: { order: 'lost', amount: 1 } };
  const undoing = await run(refundJob({ undo, onFailure: 'fail' }), given(csv('A,5', 'B,200')));
  expect(await outcomes(undoing.id)).toEqual(['A unknown', 'B failed']);
  const { id } = await run(refundJob({ approve: true }), given(csv('C,5')));
  const { answers } = await answer(id, 'skip');
  expect(await report(id)).toMatchObject([
    { outcome: 'skipped', 'outcome detail': `passed over by ${answers[0]?.by}` },
  ]);
});

test('a report that is given back adds nothing to records that have no shape', async () => {
  const { run, mend, service, paid } = await refundEngine();
  const input = { order: "{% $join($keys($item), ' ') & ' ' & $item.order %}", amount: 1 };
  const { id } = await run({ ...refundJob({ input }), inputs: [{ name: 'refunds.csv' }] }, given(csv('A,1')));
  await mend(id, `${Buffer.from(await service.report(id, 'csv'))}B,2,,\n`);
  expect(paid).toEqual(['order amount A,1', 'order amount B,1']);
});

test.each([
  [`${RECORDS}[amount > 1]^(>amount)`],
  [`${RECORDS}[amount > 1]^(>amount).{ "order": $lowercase(order), "amount": amount }`],
])('each row has its own outcome with %s', async (each) => {
  const { run, outcomes } = await refundEngine();
  const { id } = await run(refundJob({ each }), given(csv('A,1', 'B,2', 'C,200', 'B,2', 'D,50')));
  expect(await outcomes(id)).toEqual(['A skipped', 'B applied', 'C failed', 'B applied', 'D applied']);
});

test('items that are made of several rows are listed themselves', async () => {
  const { run, report } = await refundEngine();
  const each = `$each(${RECORDS}{ order: $sum(amount) }, function($sum, $order) { { "order": $order, "amount": $sum } })`;
  const { id } = await run(refundJob({ each }), given(csv('A,1', 'B,2', 'A,3')));
  expect(await report(id)).toMatchObject([
    { step: 'refund[0]', order: 'A', amount: '4', outcome: 'applied' },
    { step: 'refund[1]', order: 'B', amount: '2', outcome: 'applied' },
  ]);
});

test('rows after a failure are skipped, and a row that two steps write names both', async () => {
  const { run, report } = await refundEngine();
  const input = { order: "{% 'fee ' & $item.order %}", amount: '{% $item.amount * 10 %}' };
  const fee = { id: 'fee', do: 'refund order', effect: 'write', each: RECORDS, input };
  const { id } = await run(refundJob({}, fee), given(csv('A,1', 'B,20', 'C,3')));
  expect((await report(id)).map((row) => [row.outcome, row['outcome detail']])).toEqual([
    ['applied', expect.toBeOneOf(['', null])],
    ['failed', expect.stringMatching(/^refund: applied; fee: failed \(.*422/)],
    ['skipped', 'refund: applied; fee: skipped (not sent as the batch was stopped)'],
  ]);
});

test('a report can be mended and given back', async () => {
  const { run, mend, service, paid } = await refundEngine();
  const { id } = await run(refundJob(KEYED), given(csv('A,1', 'B,200')));
  const report = async () => Buffer.from(await service.report(id, 'csv')).toString();
  await mend(id, (await report()).replace('B,200', 'B,2'));
  expect([await report(), paid]).toEqual([
    'order,amount,outcome,outcome detail\nA,1,applied,\nB,2,applied,\n',
    ['A,1', 'B,2'],
  ]);
});

test('the bar counts what an earlier process did, and takes its pace only from this one', () => {
  const steps = ['succeeded', 'succeeded', 'failed', 'running'].map((status, index) => ({
    id: `refund[${index}]`,
    status,
  }));
  const progress = trackBatch({ steps, itemCounts: { refund: 10 } } as unknown as Receipt, 1000);
  const end = (index: number) =>
    progress.onEvent({ type: 'step.ended', at: 2000, step: `refund[${index}]`, status: 'succeeded' });
  for (const index of [3, 4]) end(index);
  expect(progress.describe(5000, true)).toMatch(/^refund █{10}░{10} 5\/10 · 1 failed · 10(\.0)? s left$/);
  for (const index of [5, 6, 7, 8, 9]) end(index);
  expect(progress.describe(6000, true)).toBeUndefined();
});
