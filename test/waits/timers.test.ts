import { expect, test } from 'vitest';
import { drill } from '../../src/drill/drill.js';
import { jobFrom } from '../../src/load/load-job.js';
import { jumpClock } from '../support/engine.js';
import { DAY, delivery, notify, openShop } from './support.js';

test('a timer outlasts budget.seconds, and its items run out together', async () => {
  const { run, mails } = await openShop();
  const began = Date.now();
  const pause = { id: 'pause', each: [DAY, 2 * DAY], wait: { seconds: '{% $item %}' } };
  const never = { id: 'never', if: false, wait: { seconds: 9 * DAY } };
  expect(await run({ budget: { seconds: 60 }, steps: [pause, never, notify] })).toMatchObject({ status: 'succeeded' });
  expect(Math.floor((Date.now() - began) / 3_600_000)).toBe(48);
  expect(mails()).toHaveLength(1);
});

test('until takes a time with its offset, and one that has passed is over at once', async () => {
  const { run, submit, service } = await openShop();
  const job = { params: { at: null }, steps: [{ id: 'pause', wait: { until: '{% $params.at %}' } }] };
  const { id } = (await submit(job, { params: { at: '2999-03-01T09:00:00+01:00' } })).receipt;
  await service.engine.drive(id, { sleepsUntil: () => false });
  expect((await service.receipt(id)).awaiting).toEqual({ step: 'pause', until: '2999-03-01T08:00:00.000Z' });
  expect((await service.cancel(id, 'ann')).awaiting).toBeUndefined();
  expect((await service.list()).jobs[0]?.awaiting).toBeUndefined();
  expect((await run(job, { params: { at: '2001-01-01T00:00:00Z' } })).status).toBe('succeeded');
  expect((await run(job, { params: { at: '2999-03-01T09:00:00' } })).failure).toMatchObject({
    class: 'invalid_input',
    message: expect.stringContaining('wait.until: expected a time with its offset'),
  });
});

test.each([
  [{ wait: {} }, 'wait: needs exactly one of signal, seconds and until'],
  [{ wait: { seconds: 1, signal: 'a' } }, 'wait: needs exactly one'],
  [{ wait: { seconds: 1, maxSeconds: 2 } }, 'only a wait for a `signal` has `maxSeconds`'],
  [{ wait: { seconds: '2 days' } }, 'wait.seconds: expected a number of seconds'],
  [{ wait: { until: '2027-02-30T09:00:00Z' } }, 'wait.until: expected a time'],
  [{ wait: { until: '{% $steps.none %}' } }, 'no earlier step "none"'],
  [{ wait: { signal: '{% $item %}' } }, 'is no expression'],
  [{ wait: { seconds: 1 }, do: 'send mail' }, 'a `wait` step has no `do`'],
  [{ wait: { signal: 'a' }, approve: true }, 'a `wait` step has no `approve`'],
  [{ wait: { seconds: 1 }, checks: ['true'] }, 'a timer gives nothing'],
])('%j is refused at load', async (step, cause) => {
  const { submit } = await openShop();
  await expect(submit({ steps: [{ id: 'pause', ...step }] })).rejects.toThrow(cause);
});

test('check and a drill pass over waits, to the steps behind them', async () => {
  const { service, run, mails } = await openShop();
  const catalog = await service.catalogOf((await run({ steps: [delivery] })).id);
  const pause = { id: 'pause', wait: { until: '{% $steps.delivery.state %}' } };
  const last = { ...notify, input: { text: '{% $steps.delivery.state %}' } };
  const job = await jobFrom({ steps: [delivery, pause, last] }, catalog);
  expect(await service.engine.check(job, catalog)).toMatchObject([{ id: 'notify', unknownInputs: ['text'] }]);
  const { steps, findings } = await drill(service.engine.ports, { job }, false);
  expect(steps).toMatchObject([{ id: 'notify', assumptions: ['its input comes from a result that is assumed'] }]);
  expect(findings.filter(({ step }) => step !== 'notify')).toEqual([]);
  expect(mails()).toEqual([]);
});

test('a question past askSeconds counts as deny, and an answer after that changes nothing', async () => {
  const { run, follow, answer, service, mails } = await openShop();
  const job = { steps: [{ ...notify, approve: true, askSeconds: 600, onFailure: 'continue' }] };
  const { id, waiting } = await run(job);
  expect(await service.engine.drive(id)).toMatchObject({ reason: 'waiting', until: Date.parse(waiting?.until ?? '') });
  jumpClock(600_000);
  await expect(answer(id, 'approve')).rejects.toThrow('counts as "deny"');
  expect(await follow(id)).toMatchObject({
    status: 'failed',
    failure: { class: 'approval', message: expect.stringContaining('nobody answered') },
    answers: [{ choice: 'deny', by: 'askSeconds' }],
  });
  expect(mails()).toEqual([]);
  await service.retry(id, 'ann');
  await follow(id);
  jumpClock(590_000);
  expect((await answer(id, 'approve')).status).toBe('succeeded');
});

test('a write that nobody settles in time stays unknown, and resume does not prolong the question', async () => {
  const listing = {
    id: 'sent',
    does: 'list mails',
    effect: 'read',
    priceUsd: 0,
    cli: { command: ['node', '-p', '[]'] },
  };
  const { run, follow, service, mails } = await openShop({}, listing);
  const confirm = { do: 'list mails', found: "$output[id = 'm1']" };
  const { id, waiting } = await run({ steps: [{ ...notify, confirm, askSeconds: 3000 }] });
  jumpClock(1_000_000);
  await service.resume(id);
  expect((await follow(id)).waiting).toMatchObject({ about: 'write', until: waiting?.until });
  jumpClock(2_000_000);
  await service.resume(id);
  expect(await follow(id)).toMatchObject({
    failure: { class: 'ambiguous_completion' },
    writes: [{ state: 'unknown' }],
  });
  expect(mails()).toHaveLength(1);
});

test('a write that a person was asked to make, and did not answer for, is unknown', async () => {
  const byHand = { id: 'clerk', does: 'wire money', effect: 'write', priceUsd: 0, human: { question: 'Wire it' } };
  const { run, follow } = await openShop({}, byHand);
  const { id } = await run({ steps: [{ id: 'wire', do: 'wire money', effect: 'write', askSeconds: 60 }] });
  jumpClock(60_000);
  expect(await follow(id)).toMatchObject({ status: 'failed', writes: [{ state: 'unknown' }] });
});
