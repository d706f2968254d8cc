import { expect, test } from 'vitest';
import { Sums } from '../../src/core/batch/figures.js';
import { byway } from '../support/command.js';
import { embedded } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { refundEach, refundOne, startProvider } from './support.js';

const input = { order: '{% $item.order %}', amount: '{% $item.amount %}' };
const key = '{% $item.order %}';
const rows = (...amounts: unknown[]) => amounts.map((amount, index) => ({ order: `o${index}`, amount }));

async function open(...settings: Parameters<typeof startProvider>) {
  const provider = await startProvider(...settings);
  return { ...provider, ...(await embedded(provider.catalog)) };
}

async function writeProject(csv: string, more: object = {}) {
  const provider = await startProvider({}, { priceUsd: 0.01 });
  const inputs = [{ name: 'in.csv', records: { order: 'string', 'amount?': 'number' } }];
  const steps = [refundEach('$files."in.csv".records', { input, key, ...more })];
  const cwd = folder({ 'byway.yaml': provider.catalog, 'job.yaml': { inputs, steps }, 'in.csv': csv });
  return {
    ...provider,
    cwd,
    command: (name: string) => byway([name, 'job.yaml', '--input', 'in.csv=in.csv'], { cwd }),
  };
}

test('every faulty item is listed, none is sent, and the job fails although it says `continue`', async () => {
  const { run, sent } = await open();
  const each = [...rows(1, undefined, undefined, 'ten'), { order: 'o0', amount: 2 }];
  const { status, failure } = await run({ steps: [refundEach(each, { input, key }), refundOne('later')] });
  expect([status, failure?.class, sent]).toEqual(['failed', 'invalid_input', []]);
  expect(failure?.message.split('\n')).toEqual([
    'step refund: nothing was sent, because 4 items are faulty:',
    expect.stringMatching(/^ {2}items 1-2: .*amount/),
    expect.stringMatching(/^ {2}item 3: refund was rejected at input: .*amount/),
    '  items 0 and 4 both have the key "o0"',
  ]);
});

test('past 200 different problems, the other faulty items are still named', async () => {
  const { run } = await open();
  const each = Array.from({ length: 600 }, (_, index) => ({ order: `o${index % 300}`, amount: 1 }));
  const { failure } = await run({ steps: [refundEach(each, { input, key })] });
  expect(failure?.message).toContain('items 199 and 499 both have the key "o199"');
  expect(failure?.message).toContain('items 500-599: further problems');
});

test('bad rows are named as a spreadsheet shows them, by `check` and by `run`', async () => {
  const { command, sent } = await writeProject('March\n\norder,amount\nA,1\n\nB,\nC,3\nA,9\n');
  for (const name of ['check', 'run']) {
    const { code, stdout } = await command(name);
    expect(code).toBe(1);
    expect(stdout).toContain('row 6 of in.csv: ');
    expect(stdout).toContain('rows 4 and 8 of in.csv both have the key "A"');
  }
  expect(sent).toEqual([]);
});

test('`check` shows the count and the sums that would go out, without what is already done', async () => {
  const { command, cwd, sent } = await writeProject('order,amount\nA,0.1\nB,1200.2\nC,5\n', {
    if: '$item.amount != 5',
  });
  const { code, stdout } = await command('check');
  expect([code, sent]).toEqual([0, []]);
  expect(stdout).toContain('To send: 2 of 3 (1 skipped)');
  expect(stdout).toContain('Sum of amount: 1,200.3 (the largest is 1,200.2)');
  expect(stdout).toContain('Price of the requests: $0.02');
  await command('run');
  expect((await command('check')).stdout).toContain('To send: 0 of 3 (2 already done, 1 skipped)');
  const withoutFile = await byway(['check', 'job.yaml'], { cwd });
  expect([withoutFile.code, withoutFile.stdout.includes('To send')]).toEqual([0, false]);
});

test("a batch that the job's budget cannot hold is not begun", async () => {
  const { run, service, follow, sent } = await open({}, { priceUsd: 1 });
  const { id, failure } = await run({ budget: { usd: 2 }, steps: [refundEach(rows(1, 2, 3), { input })] });
  expect(failure?.message).toContain("together they cost $3.00, and $2.00 is left of the job's budget");
  expect(sent).toEqual([]);
  await service.retry(id, 'tester', { budget: { usd: 3 } });
  expect((await follow(id)).costUsd).toBe(3);
});

test('one approval covers the batch, and a `retry` asks for what is left', async () => {
  const { run, answer, service, follow, faults, sent } = await open({ o1: 'refuse' });
  const { id, waiting } = await run({ steps: [refundEach(rows(1.5, 2, 3), { input, approve: 'batch' })] });
  expect([waiting?.about, waiting?.choices, sent]).toEqual(['batch', ['approve', 'deny'], []]);
  expect(waiting?.question).toContain('To send: 3 of 3\nSum of amount: 6.5');
  expect((await answer(id, 'deny')).status).toBe('failed');
  await service.retry(id, 'tester');
  expect([(await follow(id)).waiting?.about, sent]).toEqual(['batch', []]);
  expect([(await answer(id, 'approve')).status, sent]).toEqual(['succeeded', ['o0', 'o1', 'o2']]);

  delete faults.o1;
  await service.retry(id, 'tester');
  expect((await follow(id)).waiting?.question).toContain('To send: 1 of 3 (2 already done)\nSum of amount: 2 ');
  await answer(id, 'approve');
  expect(sent).toEqual(['o0', 'o1', 'o2', 'o1']);
});

test('an item whose figures are not those that were approved asks for itself', async () => {
  const { run, answer, sent } = await open();
  const changing = { ...input, amount: '{% $item.amount = 2 ? $random() : $item.amount %}', note: '{% $now() %}' };
  const { id } = await run({ steps: [refundEach(rows(1, 2, 3), { input: changing, approve: 'batch' })] });
  expect((await answer(id, 'approve')).waiting).toMatchObject({ step: 'refund[1]', about: 'contract' });
  expect(sent).toEqual(['o0', 'o2']);
});

test('a mended list needs a new approval, and the answer to the old question counts for nothing', async () => {
  const { run, service, follow, submit, sent } = await open();
  const job = (amount: number) => ({ steps: [refundEach(rows(amount), { input, approve: 'batch' })] });
  const { id, waiting } = await run(job(1));
  const { created } = await service.engine.state((await submit(job(1000))).receipt.id);
  await service.retry(id, 'tester', { job: created.job });
  expect((await follow(id)).waiting?.question).toContain('Sum of amount: 1,000');
  await expect(service.answer(id, { choice: 'approve', wait: waiting?.id, by: 'ann' })).rejects.toThrow('is not open');
  expect(sent).toEqual([]);
});

test('`approve: batch` needs a write with `each`, and a person', async () => {
  const { run, sent } = await open();
  await expect(run({ steps: [refundOne('a', { approve: 'batch' })] })).rejects.toThrow(
    '`batch` is for a write with `each`',
  );
  const { failure } = await run({ ask: false, steps: [refundEach(['a'], { approve: 'batch' })] });
  expect([failure?.class, sent]).toEqual(['approval', []]);
});

test('sums are exact, keep currencies apart, take money as text, and leave ids out', () => {
  const sums = new Sums();
  sums.add({ orderId: 7, currency: 'EUR', amount: 0.1, lines: [{ count: 1e21 }, { count: -1e-7 }] });
  sums.add({ orderId: 8, currency: 'EUR', amount: 0.2, zip: '10115' });
  sums.add({ amount: { value: '-0.50', currency_code: 'USD' } });
  expect(sums.list().map(({ field, currency, sum }) => `${field} ${currency} ${sum}`)).toEqual([
    'amount EUR 0.3',
    'lines.count EUR 999999999999999999999.9999999',
    'amount.value USD -0.50',
  ]);
});
