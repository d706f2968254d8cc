// The same file or a mended one comes again, and nobody is refunded twice.
import { expect, test } from 'vitest';
import { embedded, jumpClock } from '../support/engine.js';
import { csv, given, KEYED, RECORDS, refundEngine, refundJob, refundProject } from './refund-project.js';

test('a known key gives its job for the same file, and is refused for another', async () => {
  const { run, paid } = await refundEngine();
  const { id } = await run(refundJob(), { key: 'march', ...given(csv('A,5')) });
  expect((await run(refundJob(), { key: 'march', ...given(csv('A,5')) })).id).toBe(id);
  await expect(run(refundJob(), { key: 'march', ...given(csv('A,5', 'B,7')) })).rejects.toThrow(
    `has another file as refunds.csv; nothing ran. To correct that job and go on, with none of its writes sent again: \`byway retry ${id} --input refunds.csv=PATH\``,
  );
  expect(paid).toEqual(['A,5']);
});

test('the command refuses the same file, stops a longer one before it sends, and sends again when told to', async () => {
  const { run, put, command, paid } = await refundProject(csv('A,5', 'B,7'));
  const { id } = (await run('--json')).json;
  expect(await run()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`job ${id} was given the same march.csv`),
  });
  put('march.csv', csv('C,9', 'B,7', 'A,5'));
  const { failure, id: stopped } = (await run('--json')).json;
  expect(failure.message).toMatch(new RegExp(`rows 3-4 of refunds.csv: job ${id}.*byway retry ${id} --input`, 's'));
  expect((await command('show', stopped)).stdout).toContain(`byway retry ${stopped} --input refunds.csv=PATH`);
  expect(paid).toEqual(['A,5', 'B,7']);
  expect((await command('retry', id, '--input', 'refunds.csv=march.csv')).code).toBe(0);
  expect([(await run()).code, paid]).toEqual([2, ['A,5', 'B,7', 'C,9']]);
  expect([(await run('--again')).code, paid.length]).toEqual([0, 6]);
});

test('a key of the caller says that the work is new, and the key of a delivery does not', async () => {
  const { run, paid } = await refundEngine();
  await run(refundJob(), { key: 'march', ...given(csv('A,5')) });
  const delivered = (key: string, text: string) => run(refundJob(), { key, isDeliveryKey: true, ...given(text) });
  await expect(delivered('event 1', csv('A,5'))).rejects.toThrow('was given the same');
  expect((await delivered('event 2', csv('B,7', 'A,5'))).status).toBe('failed');
  await run(refundJob(), { key: 'april', ...given(csv('A,5')) });
  jumpClock(31 * 86_400_000);
  await delivered('event 3', csv('B,7', 'A,5'));
  expect(paid).toEqual(['A,5', 'A,5', 'B,7', 'A,5']);
});

test('of two files that are run together, only one sends the row that both have', async () => {
  const { run, answer, paid } = await refundEngine();
  const begin = (own: string) => run(refundJob({ approve: 'batch' }), given(csv(`${own},1`, 'both,1')));
  const [first, second] = [await begin('x'), await begin('y')];
  await answer(first.id, 'approve');
  expect((await answer(second.id, 'approve')).waiting?.question).toContain(`Job ${first.id} sent an equal write`);
  expect(paid).toEqual(['x,1', 'both,1', 'y,1']);
});

test('with a key on the step, a second run sends only what is new', async () => {
  const { run, paid, outcomes } = await refundEngine();
  await run(refundJob(KEYED), given(csv('A,5')));
  expect(await outcomes((await run(refundJob(KEYED), given(csv('A,5')))).id)).toEqual(['A already done']);
  const { id } = await run(refundJob(KEYED), given(csv('B,7', 'A,5')));
  expect([await outcomes(id), paid]).toEqual([
    ['B applied', 'A already done'],
    ['A,5', 'B,7'],
  ]);
});

test.each([
  ['mended, added and reordered', {}, ['D,4', 'C,3', 'B,2', 'A,1'], ['D,4', 'B,2'], ['D', 'C', 'B', 'A']],
  ['removed', {}, ['C,3'], [], ['C', 'A']],
  ['cut down to the mended one', KEYED, ['B,2'], ['B,2'], ['B', 'A', 'C']],
  ['added as an equal of one that is done', {}, ['A,1', 'A,1', 'C,3'], ['A,1'], ['A', 'A', 'C']],
])('a file whose rows were %s sends only what was not sent', async (_, step, rows, sent, reported) => {
  const { run, mend, paid, outcomes } = await refundEngine();
  const { id } = await run(refundJob(step), given(csv('A,1', 'B,200', 'C,3')));
  const { status, writes } = await mend(id, csv(...rows));
  expect([status, paid, writes.length]).toEqual(['succeeded', ['A,1', 'C,3', ...sent], 2 + sent.length]);
  expect(await outcomes(id)).toEqual(reported.map((order) => `${order} applied`));
});

test.each([
  [KEYED, ['A,9', 'B,2'], /row 2 of refunds.csv, .* has its key, and so is an edit/],
  [{}, ['A,9', 'B,2'], /with no `key` on the step/],
  [{}, ['B,2'], /with no `key` on the step/],
  [KEYED, ['A,1', 'B,two'], /row 3/],
])('a file that may change an applied row, or is bad, changes nothing: %j %j', async (step, rows, message) => {
  const { run, mend, paid, service } = await refundEngine();
  const before = await run(refundJob(step), given(csv('A,1', 'B,200')));
  await expect(mend(before.id, csv(...rows))).rejects.toThrow(message);
  expect([await service.receipt(before.id), paid]).toEqual([before, ['A,1']]);
});

test('equal rows of which one was sent cannot be thinned out', async () => {
  const { run, mend } = await refundEngine();
  const { id } = await run(refundJob({ onFailure: 'fail' }), given(csv('A,1', 'B,200', 'A,1')));
  await expect(mend(id, csv('B,200'))).rejects.toThrow('fewer of those equal rows');
});

test('an unknown write is not sent again when its row has moved', async () => {
  const { run, mend, paid, outcomes } = await refundEngine();
  const { id } = await run(refundJob(), given(csv('lost,1', 'B,200')));
  expect((await mend(id, csv('B,2', 'lost,1'))).status).toBe('waiting');
  expect([await outcomes(id), paid]).toEqual([
    ['B applied', 'lost unknown'],
    ['lost,1', 'B,2'],
  ]);
});

test('a mended file goes through a lookup to the write, and an earlier write that read it holds it back', async () => {
  const { run, mend, paid, outcomes } = await refundEngine();
  const job = refundJob({ each: '$steps.find[order != "B"]' });
  const find = { id: 'find', do: 'get order', each: RECORDS, input: { order: '{% $item.order %}' } };
  const { id } = await run({ ...job, steps: [find, ...job.steps] }, given(csv('A,1', 'B,1')));
  await mend(id, csv('C,1', 'B,1', 'A,1'));
  expect([await outcomes(id), paid]).toEqual([
    ['C applied', 'B skipped', 'A applied'],
    ['A,1', 'C,1'],
  ]);

  for (const order of [`{% $string($sum(${RECORDS}.amount)) %}`, 'refunds.csv']) {
    const whole = await run(refundJob({ each: undefined, input: { order, amount: 1 } }), given(csv('A,1')));
    await expect(mend(whole.id, csv('A,2'))).rejects.toThrow('the write of step refund was applied');
  }
});

test('a program that may have opened the file reads again, and its write is not passed off for the mended file', async () => {
  const cli = { command: ['sh', '-c', 'cat "$BYWAY_FILES"/*'] };
  const routes = ['read', 'write'].map((effect) => ({ id: effect, does: effect, effect, priceUsd: 0, cli }));
  const { run, service, follow } = await embedded({ routes });
  const runAndMend = async (effect: string) => {
    const { id } = await run(
      { inputs: [{ name: 'refunds.csv' }], steps: [{ id: 'all', do: effect, effect }] },
      given('1'),
    );
    return follow((await service.retry(id, 'tester', given('2'))).id);
  };
  expect(String((await runAndMend('read')).output)).toBe('2');
  await expect(runAndMend('write')).rejects.toThrow('it was given the file that the edit replaces');
});
