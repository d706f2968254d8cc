// A mended file sends nothing that its owner took out, respelled, or had paid by another job.
import { expect, test } from 'vitest';
import { embedded } from '../support/engine.js';
import { csv, given, KEYED, refundEngine, refundJob, refundProject } from './refund-project.js';
import { confirm, refundEach, refundOne, startProvider } from './support.js';

async function open(...faults: Parameters<typeof startProvider>) {
  const provider = await startProvider(...faults);
  const engine = await embedded(provider.catalog);
  const retry = async (id: string, text?: string) =>
    engine.follow((await engine.service.retry(id, 'tester', text === undefined ? {} : given(text))).id);
  return { ...provider, ...engine, retry };
}

const undo = { do: 'refund order', input: { order: "{% 'undo ' & $input.order %}" } };

test.each([{}, KEYED])('an unknown row that is gone is forgotten once it is proved absent: %j', async (key) => {
  const { run, retry, faults, sent } = await open({ B: 'lose the request' });
  const job = refundJob({ ...key, attempts: 1, confirm: { ...confirm, absentAfterSeconds: 0.05 } });
  const { id } = await run(job, given(csv('A,1', 'B,2')));
  delete faults.B;
  expect([await retry(id, csv('A,1')), sent]).toMatchObject([{ status: 'succeeded', writes: [{}] }, ['A', 'B']]);
  expect([(await retry(id, csv('A,1', 'B,2'))).status, sent]).toEqual(['succeeded', ['A', 'B', 'B']]);
});

test('a row that is gone is sent neither under an idempotency key, nor after not-applied, nor at a retry', async () => {
  const idempotency = { header: 'Idempotency-Key', seconds: 3600 };
  const { run, retry, answer, faults, sent } = await open({ B: 'lose the request', C: 'refuse' }, { idempotency });
  const { id } = await run(refundJob({ ...KEYED, attempts: 1 }), given(csv('A,1', 'B,2', 'C,3')));
  delete faults.B;
  expect((await retry(id, csv('A,1', 'C,3'))).waiting?.question).toContain('its row is gone from the file');
  await answer(id, 'not-applied');
  await retry(id);
  expect(sent.filter((order) => order === 'B')).toEqual(['B']);
  await run(refundJob(KEYED), given(csv('B,2')));
  expect(sent.filter((order) => order === 'B')).toEqual(['B', 'B']);
});

test('a row that is gone is not sent anew after it was undone', async () => {
  const { run, retry, answer, orders } = await open();
  const { id } = await run(refundJob({ ...KEYED, undo }, refundOne('last', { approve: true })), given(csv('A,1')));
  await retry(id, csv('C,3'));
  await answer(id, 'deny');
  await retry(id);
  expect(orders()).toEqual(['A', 'C', 'undo C', 'undo A', 'C']);
});

test.each([
  ['007', ['7,1']],
  ['A-01', ['a‑1,1']],
  ['A 1', ['A 1,1', 'A1,1']],
])('the key %s is not paid again in another spelling', async (order, rows) => {
  const { run, mend, paid } = await refundEngine();
  const { id } = await run(refundJob(KEYED), given(csv(`${order},1`, 'B,200')));
  await expect(mend(id, csv('B,2', ...rows))).rejects.toThrow(/row \d of refunds.csv.*but for leading zeros/);
  const { failure } = await run(refundJob(KEYED), given(csv('B,2', ...rows)));
  expect(failure?.message).toContain(`job ${id} has sent a write with the key "${order}"`);
  expect(paid).toEqual([`${order},1`]);
});

test('keys that differ in a zero that counts, or that both were in the file, are other rows', async () => {
  const { run, mend, paid } = await refundEngine();
  const { id } = await run(refundJob(KEYED), given(csv('101,1', 'a,1', 'A,200')));
  await mend(id, csv('11,1', '1010,1', 'A,7'));
  expect(paid).toEqual(['101,1', 'a,1', '11,1', '1010,1', 'A,7']);
});

test('the word that a job is new work does not cover the rows that a mend brings', async () => {
  const { run, mend, paid } = await refundEngine();
  const march = await run(refundJob(), given(csv('A,1', 'B,2')));
  const { id } = await run(refundJob({ onFailure: 'fail' }), { key: 'april', ...given(csv('C,200', 'A,1')) });
  const { failure } = await mend(id, csv('C,3', 'A,1', 'B,2'));
  expect(failure?.message).toContain(`\n  row 4 of refunds.csv: job ${march.id} has sent an equal write`);
  await mend(id, csv('C,3', 'A,1'));
  expect(paid).toEqual(['A,1', 'B,2', 'C,3', 'A,1']);
});

test('a key that was used with other input stops the batch, and undo stops there', async () => {
  const { run, sent } = await open();
  const first = await run(refundJob(KEYED), given(csv('A,1')));
  const job = refundJob({ ...KEYED, undo });
  const { failure } = await run({ ...job, steps: [refundOne('x', { undo }), ...job.steps] }, given(csv('B,2', 'A,9')));
  expect(failure).toEqual({
    class: 'state_conflict',
    message: `step refund: nothing was sent: row 3 of refunds.csv: the key was used with other input by job ${first.id}`,
  });
  expect((await run(job, given(csv('B,2', 'A,9', 'B,3')))).failure?.class).toBe('invalid_input');
  expect(sent).toEqual(['A', 'x']);
});

test("undo does not go past a skipped item whose write may be another job's", async () => {
  const { run, answer, service, sent } = await open({ a: 'lose the request', last: 'refuse' });
  const key = '{% $item %}';
  await run({ steps: [refundEach(['a'], { key })] });
  const { id } = await run({ steps: [refundOne('x', { undo }), refundEach(['a'], { key, undo }), refundOne('last')] });
  expect([(await answer(id, 'skip')).status, sent]).toEqual(['failed', ['a', 'x', 'last']]);
  expect(Buffer.from(await service.report(id, 'csv')).toString()).toContain('another job may have made its write');
});

test('nor past one that waits behind another question when the job is cancelled', async () => {
  const { run, service, follow, sent } = await open();
  const job = refundJob({ undo, approve: true });
  const steps = [refundOne('x', { undo }), ...job.steps];
  const { id, steps: begun } = await run({ ...job, steps }, given(csv('Z,1', 'A,1')));
  await run(refundJob(), given(csv('A,1')));
  await service.answer(id, { choice: 'approve', wait: begun.at(-1)?.waiting?.id, by: 'tester' });
  expect((await follow(id)).steps.map(({ waiting }) => waiting?.about).slice(1)).toEqual(['contract', 'repeat']);
  await service.cancel(id, 'tester');
  expect([(await follow(id)).status, sent]).toEqual(['cancelled', ['x', 'A']]);
});

test('check says what run would, and points out rows that look alike', async () => {
  const { run, put, command } = await refundProject(csv('A,5', 'B,7', 'A,5'));
  const check = () => command('check', 'refunds', '--input', 'refunds.csv=march.csv');
  const says = (code: number, text: string) => ({ code, stdout: expect.stringContaining(text) });
  expect(await check()).toMatchObject(says(0, 'rows 2 and 4 of refunds.csv are equal'));
  const { id } = (await run('--json')).json;
  expect(await check()).toMatchObject(says(1, `job ${id} was given the same march.csv`));
  put('march.csv', csv('C,200', 'B,7'));
  expect(await check()).toMatchObject(says(1, `row 3 of refunds.csv: job ${id} has sent an equal write`));
  await run('--again');
  expect(await check()).toMatchObject(says(1, 'That sends every row, also those that this job or another has sent'));
});

test('with a key on every write, a run that is not done holds up only its own file', async () => {
  const { run, put, command, paid } = await refundProject(csv('A,5', 'B,200'), refundJob(KEYED));
  await run();
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('sends no write whose step `key`') });
  put('march.csv', csv('A,5', 'C,1', 'c,1'));
  const { stdout } = await command('check', 'refunds', '--input', 'refunds.csv=march.csv');
  expect(stdout).toContain('rows 3 and 4 of refunds.csv have the keys "C" and "c"');
  expect([(await run()).code, paid]).toEqual([0, ['A,5', 'C,1', 'c,1']]);
});
