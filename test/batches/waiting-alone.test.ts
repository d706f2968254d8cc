import { expect, test } from 'vitest';
import type { Receipt } from '../../src/core/receipt/schema.js';
import { byway } from '../support/command.js';
import { embedded, jumpClock } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { confirm, refundEach, refundOne, startProvider } from './support.js';

const abc = ['a', 'b', 'c'];
const statuses = ({ steps }: Receipt) => steps.map(({ status }) => status);
const unknown = ({ writes }: Receipt) => writes.filter(({ state }) => state === 'unknown').map(({ step }) => step);

async function open(...settings: Parameters<typeof startProvider>) {
  const provider = await startProvider(...settings);
  const engine = await embedded(provider.catalog);
  const retry = async (id: string) => engine.follow((await engine.service.retry(id, 'tester')).id);
  return { ...provider, ...engine, retry };
}

test('the others go on past an unknown item, no later step does, and after `skip` the job ends failed', async () => {
  const { run, answer, sent } = await open({ a: 'lose the request' });
  const waiting = await run({ steps: [refundEach(abc), refundOne('later')] });
  expect(waiting.waiting).toMatchObject({ step: 'refund[0]', choices: ['applied', 'not-applied', 'skip', 'deny'] });
  expect([statuses(waiting), sent]).toEqual([['waiting', 'succeeded', 'succeeded'], abc]);

  const ended = await answer(waiting.id, 'skip');
  expect(ended).toMatchObject({ status: 'failed', failure: { class: 'ambiguous_completion' } });
  expect(ended.steps[0]).toMatchObject({ status: 'failed', skippedBy: 'tester' });
  expect([unknown(ended), sent]).toEqual([['refund[0]'], [...abc, 'later']]);
});

test('without `onFailure: continue` an unknown item stops the rest, and cannot be skipped', async () => {
  const { run, answer, sent } = await open({ a: 'lose the request' });
  const { id } = await run({ steps: [refundEach(abc, { onFailure: 'fail' })] });
  await expect(answer(id, 'skip')).rejects.toThrow('the choices are applied, not-applied, deny');
  expect(sent).toEqual(['a']);
});

test('several questions are open at once, in any order, and each is answered once', async () => {
  const { run, service, follow, sent } = await open();
  const approve = "$item != 'b'";
  const { id, waiting, steps } = await run({ steps: [refundEach([...abc, 'd'], { approve })] });
  expect([waiting?.more, sent]).toEqual([2, ['b']]);
  const give = (index: number, choice: string) =>
    service.answer(id, { choice, wait: steps[index]?.waiting?.id, by: 'ann' });

  await give(3, 'approve');
  // The job is running now, and has not come back to its other questions.
  await give(2, 'skip');
  expect((await follow(id)).waiting?.id).toBe(waiting?.id);
  await expect(give(3, 'approve')).rejects.toThrow('already answered "approve"');
  await give(0, 'approve');
  const ended = await follow(id);
  expect([ended.status, statuses(ended)]).toEqual(['succeeded', ['succeeded', 'succeeded', 'skipped', 'succeeded']]);
  expect(sent).toEqual(['b', 'd', 'a']);
});

test('`retry` only looks for a skipped write, even where a key would let it be sent, until a person settles it', async () => {
  const idempotency = { header: 'Idempotency-Key', seconds: 3600 };
  const { run, answer, retry, faults, sent, orders } = await open({ a: 'lose the request' }, { idempotency });
  const step = refundEach(abc, { attempts: 1, confirm: { ...confirm, absentAfterSeconds: 1 } });
  const { id } = await run({ steps: [step, refundOne('later')] });
  await answer(id, 'skip');
  delete faults.a;
  expect((await retry(id)).waiting?.question).toContain('tester skipped it, so it is only looked for');
  expect(sent).toEqual([...abc, 'later']);
  expect((await answer(id, 'not-applied')).status).toBe('succeeded');
  expect(orders()).toEqual(['b', 'c', 'later', 'a']);
});

test('a skipped write that `retry` finds is applied', async () => {
  const { run, answer, retry, list, sent } = await open({ a: 'lose the reply' });
  const input = { order: '{% $item %}', note: '{% $key %}' };
  list.isDown = true;
  const { id } = await run({
    steps: [refundEach(['a'], { input, confirm: { ...confirm, found: '$output[note = $key]' } })],
  });
  expect((await answer(id, 'skip')).status).toBe('failed');
  list.isDown = false;
  expect(await retry(id)).toMatchObject({ status: 'succeeded', verified: true, writes: [{ state: 'applied' }] });
  expect(sent).toEqual(['a']);
});

test('a skipped write keeps its key from other jobs, stops a second run, and is not undone around', async () => {
  const { run, answer, service, follow, sent } = await open({ a: 'lose the reply' });
  const undo = { do: 'refund order', input: { order: "{% 'undo ' & $item %}" } };
  const job = { steps: [refundEach(abc, { key: '{% $item %}', undo })] };
  const { id } = await run(job, { run: { path: 'job.yaml' } });
  await answer(id, 'skip');
  await expect(run(job, { run: { path: 'job.yaml' } })).rejects.toThrow(
    'refund[0]: refund order {"order":"a"} (unknown)',
  );

  const other = await run({ steps: [refundEach(['a', 'd'], { key: '{% $item %}' })] });
  expect(other.waiting).toMatchObject({ step: 'refund[0]', about: 'other-job' });
  await service.undo(id, 'tester');
  expect((await follow(id)).waiting).toMatchObject({ step: 'refund[0]', choices: ['applied', 'not-applied', 'deny'] });
  expect(sent).toEqual([...abc, 'd']);
});

test('a skipped write keeps its session from making another like it', async () => {
  const { run, answer, sent } = await open({ a: 'lose the reply' });
  const session = { key: 'chat' };
  await answer((await run({ steps: [refundEach(abc)] }, { session })).id, 'skip');
  expect((await run({ steps: [refundOne('d')] }, { session })).failure?.message).toContain(
    'whether it was applied is unknown',
  );
  expect(sent).toEqual(abc);
});

test('an outage pauses the step at ten unknown writes, and each answer lets one more item try', async () => {
  const orders = Array.from({ length: 300 }, (_, index) => `o${index}`);
  const { run, answer, faults, sent } = await open(
    Object.fromEntries(orders.slice(5).map((one) => [one, 'lose the request'])),
  );
  const { id, waiting } = await run({ steps: [refundEach(orders)] });
  expect(waiting?.question).toContain('paused with 285 of its items not begun, because 10 writes are unknown');
  await answer(id, 'skip');
  expect(sent).toHaveLength(16);
  for (const order of orders) delete faults[order];
  expect((await answer(id, 'not-applied')).waiting?.more).toBe(8);
  expect(sent).toHaveLength(301);
});

test('an unknown write is looked for again at the end of the step, and by `resume`', async () => {
  const { submit, service, follow, paid } = await open({ a: 'lose the request', b: 'lose the request' });
  const { id } = (await submit({ steps: [refundEach(abc, { confirm })] })).receipt;
  const onEvent = ({ type }: { type: string }) =>
    type === 'item.held' && paid.length === 0 && paid.push({ order: 'a' });
  expect(statuses(await service.follow(id, { onEvent }))).toEqual(['succeeded', 'waiting', 'succeeded']);
  paid.push({ order: 'b' });
  await service.resume(id);
  expect((await follow(id)).status).toBe('succeeded');
});

test("an item that waited does not take a later item's record for its own", async () => {
  const { run, sent, faults } = await open({ a: 'lose the request' });
  const each = [1, 2].map((amount) => ({ order: 'a', amount }));
  const input = { order: '{% $item.order %}', amount: '{% $item.amount %}' };
  // Only the first request is lost.
  Object.defineProperty(faults, 'a', { get: () => (sent.length === 0 ? 'lose the request' : undefined) });
  const receipt = await run({ steps: [refundEach(each, { input, confirm })] });
  expect(unknown(receipt)).toEqual(['refund[0]']);
  expect(receipt.waiting?.question).toContain('step refund[1] has sent a write that would match too');
});

test.for(['cancel', 'deny', 'askSeconds'])('after %s, `retry` asks about the held items again', async (how) => {
  const { run, answer, service, follow, retry, sent } = await open();
  const { id } = await run({ steps: [refundEach(abc, { approve: "$item != 'c'", askSeconds: 60 })] });
  if (how === 'cancel') await service.cancel(id, 'tester');
  if (how === 'deny') await answer(id, 'deny');
  if (how === 'askSeconds') jumpClock(61_000);
  expect((await follow(id)).steps.filter(({ waiting }) => waiting)).toEqual([]);
  expect((await retry(id)).waiting?.more).toBe(1);
  await answer(id, 'approve');
  expect((await answer(id, 'approve')).status).toBe('succeeded');
  expect(sent.toSorted()).toEqual(abc);
});

test('`retry` runs just the failed items, repeats no later write, and names the steps that saw the old results', async () => {
  const { run, retry, faults, sent } = await open({ b: 'refuse', last: 'refuse' });
  const count = '{% $count($steps.refund.order) %}';
  const summary = refundOne('summary', { input: { order: 'summary', amount: count } });
  const save = { id: 'save', save: { name: 'count.json', json: count } };
  const { id, status } = await run({ steps: [refundEach(abc), summary, save, refundOne('last')] });
  expect(status).toBe('failed');
  delete faults.b;
  delete faults.last;
  const receipt = await retry(id);
  expect([receipt.status, sent]).toEqual(['succeeded', [...abc, 'summary', 'last', 'b', 'last']]);
  expect(receipt.outdatedSteps).toEqual([
    { step: 'summary', saw: 'refund', isKept: true },
    { step: 'save', saw: 'refund', isKept: false },
  ]);
});

test('the command shows each open question with its id, and takes `skip`', async () => {
  const { catalog } = await startProvider({ a: 'lose the request', b: 'lose the request' });
  const cwd = folder({ 'byway.yaml': catalog, 'job.yaml': { steps: [refundEach(abc)] } });
  const { code, json } = await byway(['run', 'job.yaml', '--json'], { cwd });
  const { stdout } = await byway(['show', json.id], { cwd });
  expect(code).toBe(3);
  expect(stdout).toContain('at refund[0] and 1 other item');
  expect(stdout).toContain(`--wait ${json.steps[1].waiting.id}`);
  expect(stdout).toContain(`answer ${json.id} skip --wait ${json.waiting.id}`);
  expect((await byway(['answer', json.id, 'skip', '--wait', json.steps[1].waiting.id], { cwd })).code).toBe(3);
  expect((await byway(['answer', json.id, 'skip'], { cwd })).code).toBe(1);
});
