import { expect, test, vi } from 'vitest';
import { jobSchema } from '../../src/language/job.js';
import { embedded, jumpClock } from '../support/engine.js';
import {
  accept,
  byKey,
  charge,
  holdReply,
  listStates,
  loseReply,
  loseRequest,
  type Play,
  refund,
  refuse,
  reserve,
  startShop,
  write,
} from './shop.js';

async function open(plays: Record<string, Play[]> = {}, priceUsd = 0) {
  const shop = await startShop(plays, priceUsd);
  return { shop, ...(await embedded(shop.catalog)) };
}

const held = write('ship', { approve: true });

test('a job that fails undoes its writes and items in reverse order, and ends with its first cause', async () => {
  const { shop, run } = await open({ ship: [refuse] });
  const receipt = await run({ steps: [charge(), reserve(['x', 'y']), write('mail', { undo: 'none' }), write('ship')] });
  expect(shop.log()).toEqual(['charge A', 'reserve x', 'reserve y', 'mail A', 'release y', 'release x', 'refund 1']);
  expect(receipt).toMatchObject({ status: 'failed', failure: { message: expect.stringMatching(/^step ship: /) } });
  expect(listStates(receipt)).toEqual([
    'charge undone',
    'reserve[0] undone',
    'reserve[1] undone',
    'mail applied: it has undo: none',
  ]);
  expect(receipt.steps.slice(-3).map(({ id }) => id)).toEqual(['reserve.undo[1]', 'reserve.undo[0]', 'charge.undo']);
  expect(new Set(shop.records.map(({ key }) => key)).size).toBe(7);
});

test('undo stops at a write that has none, until a person has it go past; a retry then asks before that write', async () => {
  const { shop, run, service, follow, answer } = await open({ mail: [refuse] });
  const { id, ...receipt } = await run({ steps: [charge(), write('ship'), reserve(['x']), write('mail')] });
  expect(listStates(receipt)).toEqual([
    'charge applied: undo stopped at step ship',
    'ship applied: it has no undo',
    'reserve[0] undone',
  ]);
  expect(receipt.undoStop).toEqual({ step: 'ship', mustPass: true });
  await expect(service.undo(id, 'ann')).rejects.toThrow(`byway undo ${id} --past ship`);
  await expect(service.undo(id, 'ann', { past: ['shipp'] })).rejects.toThrow('has no write "shipp" that stands');

  await service.undo(id, 'ann', { past: ['ship'] });
  const undone = await follow(id);
  expect(undone).toMatchObject({ status: 'failed', failure: receipt.failure });
  expect(listStates(undone).slice(0, 2)).toEqual(['charge undone', 'ship applied: ann had undo go past it']);
  await expect(service.undo(id, 'ann')).rejects.toThrow('no write left that it can undo');

  await service.retry(id, 'ann');
  expect((await follow(id)).waiting).toMatchObject({ step: 'ship', about: 'repeat' });
  expect(shop.log().slice(3)).toEqual(['release x', 'refund 1', 'charge A']);
  expect((await answer(id, 'approve')).status).toBe('succeeded');
});

test('an undo that fails leaves its write and all before it, and `undo` tries it again', async () => {
  const { shop, run, service, follow } = await open({ ship: [refuse], release: [accept, refuse] });
  const receipt = await run({ steps: [charge(), reserve(['x', 'y']), write('ship')] });
  expect(listStates(receipt)).toEqual([
    'charge applied: undo stopped at step reserve[0]',
    expect.stringMatching(/^reserve\[0\] applied: its undo failed: .*422/),
    'reserve[1] undone',
  ]);
  await service.undo(receipt.id, 'ann');
  expect((await follow(receipt.id)).writes.map(({ state }) => state)).toEqual(['undone', 'undone', 'undone']);
  expect(shop.log().slice(3)).toEqual(['release y', 'release x', 'refund 1']);
});

test("a denial, and the job's own checks, undo too; a step that may fail does not", async () => {
  const { run, answer } = await open({ mail: [refuse] });
  const denied = await answer((await run({ steps: [charge(), held] })).id, 'deny');
  expect([denied.failure?.class, ...listStates(denied)]).toEqual(['approval', 'charge undone']);
  expect(listStates(await run({ steps: [charge()], checks: ['false'] }))).toEqual(['charge undone']);
  const wentOn = await run({ steps: [charge(), write('mail', { onFailure: 'continue' })] });
  expect([wentOn.status, ...listStates(wentOn)]).toEqual(['succeeded', 'charge applied']);
});

test('nothing is undone while a write is unknown, and `undo` has a person settle it without sending it', async () => {
  const { shop, run, service, follow, answer } = await open({ ship: [loseRequest] });
  const { id } = await run({ steps: [charge(), write('ship')] });
  const denied = await answer(id, 'deny');
  expect(denied.failure?.class).toBe('ambiguous_completion');
  expect(listStates(denied)).toEqual([
    'charge applied: nothing is undone while the write of step ship is unknown',
    'ship unknown',
  ]);
  await expect(service.undo(id, 'ann', { past: ['ship'] })).rejects.toThrow('Settle it first');
  await service.undo(id, 'ann');
  expect((await follow(id)).waiting).toMatchObject({ step: 'ship', about: 'write' });
  expect(listStates(await answer(id, 'not-applied'))).toEqual(['charge undone']);
  expect(shop.log()).toEqual(['charge A', 'refund 1']);
  await service.retry(id, 'ann');
  expect((await follow(id)).status).toBe('succeeded');
  expect(shop.log().slice(2)).toEqual(['charge A', 'ship A']);
});

test('an undo is an ordinary write: it is approved, confirmed, and asked about, and never sent twice', async () => {
  const { shop, run, answer, service, follow } = await open({ ship: [refuse, refuse], refund: [loseReply, loseReply] });
  const first = await run({ steps: [charge({ undo: refund({ approve: true, confirm: byKey() }) }), write('ship')] });
  expect(first).toMatchObject({ status: 'waiting', undoing: true, waiting: { step: 'charge.undo' } });
  await expect(service.retry(first.id, 'ann', { budget: { usd: 9 } })).rejects.toThrow('is undoing its writes');
  expect(listStates(await answer(first.id, 'approve'))).toEqual(['charge undone']);

  const { id, failure } = await run({ steps: [charge(), write('ship')] });
  const denied = await answer(id, 'deny');
  expect(denied.failure).toEqual(failure);
  expect(listStates(denied)).toEqual([
    'charge applied: its undo may or may not have been applied',
    'charge.undo unknown',
  ]);
  await expect(service.retry(id, 'ann')).rejects.toThrow('the write of step charge.undo is unknown');
  await service.undo(id, 'ann');
  await follow(id);
  expect(listStates(await answer(id, 'applied'))).toEqual(['charge undone']);
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge A', 'refund 3']);
});

test('a cancel waits for the write in flight, and undoes it', async () => {
  const reply = holdReply();
  const { shop, submit, service, follow } = await open({ reserve: [reply.play] });
  const { id } = (await submit({ steps: [charge(), reserve(['x', 'y'], { confirm: byKey() })] })).receipt;
  const following = follow(id);
  await reply.arrived;
  expect(await service.cancel(id, 'ann')).toMatchObject({ status: 'running', undoing: true });
  reply.release();
  expect((await following).status).toBe('cancelled');
  expect(shop.log()).toEqual(['charge A', 'reserve x', 'release x', 'refund 1']);
});

test('after a cancel, a write that confirm proves absent is not sent again, and undo goes on', async () => {
  const { shop, submit, service, follow } = await open({ ship: [loseRequest] });
  const ship = write('ship', { confirm: byKey({ absentAfterSeconds: 60 }) });
  const { id } = (await submit({ steps: [charge(), ship] })).receipt;
  await service.engine.drive(id, { sleepsUntil: () => false });
  await service.cancel(id, 'ann');
  expect(listStates(await follow(id))).toEqual(['charge undone']);
  expect(shop.log()).toEqual(['charge A', 'refund 1']);
});

test('a cancel with no undo leaves the writes, and stops an undo that is under way', async () => {
  const { shop, run, service, follow } = await open();
  const { id } = await run({ steps: [charge({ undo: refund({ approve: true }) }), held] });
  const left = ['charge applied: the job was cancelled with no undo'];
  expect(listStates(await service.cancel(id, 'ann', { undo: false }))).toEqual(left);
  await service.undo(id, 'ann');
  const { waiting } = await follow(id);
  expect((await service.cancel(id, 'ann')).waiting).toEqual(waiting);
  expect(listStates(await service.cancel(id, 'ann', { undo: false }))).toEqual(left);
  await service.retry(id, 'ann');
  expect((await follow(id)).waiting?.step).toBe('ship');
  expect(shop.log()).toEqual(['charge A']);
});

test('a retry does the undone steps and all after them anew, with new $keys, and keeps what stands', async () => {
  const { shop, run, service, follow } = await open({ ship: [refuse, refuse], release: [accept, refuse] });
  const { id } = await run({ steps: [charge(), reserve(['x', 'y']), write('mail', { undo: 'none' }), write('ship')] });
  await service.retry(id, 'ann');
  await follow(id);
  expect(shop.log().slice(4)).toEqual(['release y', 'reserve y', 'mail A', 'release y', 'release x', 'refund 1']);
  await service.retry(id, 'ann');
  const receipt = await follow(id);
  expect(shop.log().slice(10)).toEqual(['charge A', 'reserve x', 'reserve y', 'mail A', 'ship A']);
  expect(new Set(shop.records.map(({ key }) => key)).size).toBe(shop.records.length);
  expect(new Set(shop.requests.filter(({ path }) => path === '/ship').map((one) => one.headers['x-key'])).size).toBe(3);
  expect(receipt).toMatchObject({ status: 'succeeded', verified: true });
  expect(receipt.writes.filter(({ earlier }) => !earlier).map(({ state }) => state)).toEqual(Array(5).fill('applied'));
  expect(receipt.writes.filter(({ earlier }) => earlier)).toHaveLength(6);
});

test('a mend may change a write that is undone', async () => {
  const { shop, run, service, follow } = await open({ ship: [refuse] });
  const { id } = await run({ steps: [charge(), write('ship')] });
  await service.retry(id, 'ann', { job: jobSchema.parse({ steps: [charge({ input: { of: 'B' } }), write('ship')] }) });
  expect((await follow(id)).status).toBe('succeeded');
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge B', 'ship A']);
});

test('a run whose writes are all undone does not hold up the next, and cannot be retried after it', async () => {
  const { run, service } = await open({ ship: [refuse] });
  const job = { steps: [charge(), write('ship')] };
  const first = await run(job, { run: { by: 'ann' } });
  expect((await run(job, { run: { by: 'ann' } })).status).toBe('succeeded');
  await expect(service.retry(first.id, 'ann')).rejects.toThrow('is a later run');
});

test('an undo frees the key of its step, with a new $key', async () => {
  const { shop, run } = await open({ ship: [refuse] });
  const job = { steps: [charge({ key: 'order-A' }), write('ship')] };
  await run(job);
  expect((await run(job)).alreadyDone).toBeUndefined();
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge A', 'ship A']);
  expect(shop.records[2].key).not.toBe(shop.records[0].key);
});

test('a write that one job took from another is undone by neither', async () => {
  const { shop, run, answer } = await open();
  const job = { steps: [charge({ key: 'order-A' }), held] };
  const [maker, taker] = [await run(job), await run(job)];
  expect((await answer(taker.id, 'deny')).alreadyDone).toHaveLength(1);
  const ended = await answer(maker.id, 'deny');
  expect(listStates(ended)).toEqual([
    `charge applied: its undo was not sent: job ${taker.id} has taken the write for its own`,
  ]);
  expect(ended.undoStop).toBeUndefined();
  expect(shop.log()).toEqual(['charge A']);
});

test('no job takes a write whose undo is unknown', async () => {
  const { shop, run, answer } = await open({ ship: [refuse], refund: [loseReply] });
  const job = { steps: [charge({ key: 'order-A' }), write('ship')] };
  const [first, second] = [await run(job), await run(job)];
  expect(second.waiting?.question).toContain('its undo, whose outcome is unknown');
  await answer(first.id, 'applied');
  expect((await answer(second.id, 'retry')).status).toBe('succeeded');
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge A', 'ship A']);
});

test('money is set aside for undo within the budget, and no write is sent that could not be undone', async () => {
  const { shop, run } = await open({}, 1);
  const whole = await run({ budget: { usd: 5 }, steps: [reserve(['x', 'y', 'z'], { maxUsd: 3 })] });
  expect([whole.failure?.class, shop.log()]).toEqual(['budget', []]);
  const receipt = await run({ budget: { usd: 5 }, steps: [reserve(['x', 'y']), reserve(['z'], { id: 'last' })] });
  expect(shop.log()).toEqual(['reserve x', 'reserve y', 'release y', 'release x']);
  expect(receipt).toMatchObject({ costUsd: 4, failure: { class: 'budget' } });
  expect(receipt.failure?.message).toContain('of which undo needs $3.00');
});

test('a job that has run out of time still undoes', async () => {
  const late: Play = (apply) => {
    jumpClock(6000);
    return apply();
  };
  const busy: Play = (_, response) => response.writeHead(429, { 'retry-after': '30' }).end();
  const { run } = await open({ charge: [late], refund: [busy] });
  const receipt = await run({ budget: { seconds: 5 }, steps: [charge(), write('ship')] });
  expect([receipt.failure?.class, ...listStates(receipt)]).toEqual(['budget', 'charge undone']);
});

test.for([
  ['with no session', {}],
  ['in a session', { session: { key: 'talk' } }],
] as const)("a model's job gets no write past its allowance through undo, %s", async ([, more]) => {
  const shop = await startShop();
  const policy = { allow: { writes: { 'reserve order': 2, 'release order': 1 } } };
  const { run } = await embedded({ ...shop.catalog, policy });
  const receipt = await run({ steps: [reserve(['x', 'y'])], checks: ['false'] }, { sentBy: 'model', ...more });
  expect(receipt.waiting).toMatchObject({ step: 'reserve.undo[0]', about: 'contract' });
  expect(shop.log()).toEqual(['reserve x', 'reserve y', 'release y']);
});

test('in a session, a write that was undone is not "already done", and its next undo is sent too', async () => {
  const { shop, run } = await open();
  const job = { steps: [reserve(['x'])], checks: ['false'] };
  for (const _ of [1, 2]) expect(listStates(await run(job, { session: {} }))).toEqual(['reserve[0] undone']);
  expect(shop.log()).toEqual(['reserve x', 'release x', 'reserve x', 'release x']);
});

test("what one job of a session sets aside is not spent by the session's next", async () => {
  const shop = await startShop({}, 1);
  const { run, service } = await embedded({ ...shop.catalog, policy: { budget: { usd: 2 } } });
  const first = await run({ steps: [charge(), held] }, { session: {} });
  expect((await run({ steps: [write('mail')] }, { session: {} })).failure?.class).toBe('budget');
  await service.cancel(first.id, 'ann', { undo: false });
  expect((await run({ steps: [write('mail')] }, { session: {} })).status).toBe('succeeded');
});

test('an undo goes to the account of its write, and is not sent with a value that redaction has changed', async () => {
  vi.stubEnv('SHOP_TOKEN', 'anvil');
  const named: Play = (apply) => apply() && { id: 'anvil-1' };
  const shop = await startShop({ charge: [accept, named] });
  const account = { secret: 'env:SHOP_TOKEN', hosts: [`http://${shop.host}`] };
  const routes = ['eu', 'us'].flatMap((name) =>
    shop.catalog.routes.map((route) => ({ ...route, id: `${route.id}-${name}`, account: name })),
  );
  const { run } = await embedded({ accounts: { eu: account, us: account }, routes });
  const job = { steps: [charge({ account: 'us', output: { id: 'any' } })], checks: ['false'] };
  expect((await run(job)).steps[1].trail).toEqual(['refund-us']);
  expect((await run(job)).writes[0].stands).toContain('the secret of the account us was removed');
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge A']);
});

test('$status tells a step that failed from one that was skipped, and a mend follows it', async () => {
  const { shop, run, service, follow } = await open({ charge: [refuse], reserve: [accept, refuse] });
  const steps = [
    write('charge', { onFailure: 'continue' }),
    write('ship', { if: false }),
    reserve(['x', 'y'], { onFailure: 'continue' }),
    { id: 'look', do: 'list records' },
    { id: 'note', save: { name: 'status.json', json: '{% $status %}' } },
    write('mail', { if: "$status.charge = 'succeeded'", input: { of: '{% $status.reserve %}' } }),
  ];
  const receipt = await run({ steps, checks: ["$status.ship = 'skipped'"] });
  const statuses = { charge: 'failed', ship: 'skipped', reserve: 'failed', look: 'succeeded' };
  expect(receipt.steps.at(-2)?.contract?.input.json).toEqual(statuses);
  await service.retry(receipt.id, 'ann');
  await follow(receipt.id);
  expect(shop.log()).toEqual(['reserve x', 'charge A', 'reserve y', 'mail succeeded']);
});

test.for([
  [{ id: 'a', do: 'list records', undo: refund() }, 'steps[0].undo: only a write has `undo`'],
  [{ id: 'a', do: 'list records', undo: 'none' }, 'steps[0].undo: only a write has `undo`'],
  [charge({ undo: refund({ do: 'refnd order' }) }), 'steps[0].undo.do: no route does "refnd order"'],
  [charge({ undo: refund({ do: 'list records' }) }), 'steps[0].undo.do: an undo is a write'],
  [charge({ undo: refund({ input: { of: '{% $output.ref %}' } }) }), 'names no field "ref"'],
  [charge({ undo: refund({ input: { of: '{% $item %}' } }) }), 'steps[0].undo.input.of: unknown variable $item'],
  [charge({ undo: refund({ input: { of: "{% $callback('paid') %}" } }) }), 'an undo has no $callback'],
  [charge({ undo: refund({ inptu: {} }) }), 'inptu'],
  [charge({ undo: { input: {} } }), 'steps[0].undo.do'],
  [charge({ undo: 'refund order' }), /steps\[0\].undo: .*none/],
  [charge({ if: "$status.ship = 'failed'" }), 'steps[0].if: no earlier step "ship"'],
] as const)('a bad job is refused at load: %#', async ([step, message]) => {
  const { submit } = await open();
  await expect(submit({ steps: [step] })).rejects.toThrow(message);
});

test('a cancel at a wait undoes, and after a retry the signal of the undone round does not count', async () => {
  const { shop, run, service, follow } = await open({ ship: [refuse] });
  const { id } = await run({ steps: [charge(), { id: 'paid', wait: { signal: 'paid' } }, write('ship')] });
  const signal = async () => (await service.signal(id, { name: 'paid', by: 'bank' })).outcome;
  await service.cancel(id, 'ann');
  expect(await signal()).toBe('late');
  expect(listStates(await follow(id))).toEqual(['charge undone']);
  for (const status of ['failed', 'succeeded']) {
    await service.retry(id, 'ann');
    expect((await follow(id)).awaiting?.signal).toBe('paid');
    expect(await signal()).toBe('counted');
    expect((await follow(id)).status).toBe(status);
  }
  expect(shop.log()).toEqual(['charge A', 'refund 1', 'charge A', 'refund 3', 'charge A', 'ship A']);
});

test('a retry of a job that had succeeded undoes what it wrote itself, and nothing before', async () => {
  const { shop, run, service, follow } = await open({ reserve: [accept, refuse], ship: [refuse] });
  const steps = [charge(), reserve(['x', 'y', 'z'], { onFailure: 'continue' })];
  const { id } = await run({ steps });
  await service.retry(id, 'ann');
  expect(await service.cancel(id, 'ann')).toMatchObject({ status: 'cancelled' });
  await service.retry(id, 'ann', { job: jobSchema.parse({ steps: [...steps, write('ship')] }) });
  const final = 'applied: the job had succeeded with it';
  const states = [`charge ${final}`, `reserve[0] ${final}`, 'reserve[1] undone', `reserve[2] ${final}`];
  expect(listStates(await follow(id))).toEqual(states);
  await expect(service.undo(id, 'ann')).rejects.toThrow('no write left that it can undo');
  await service.retry(id, 'ann');
  expect((await follow(id)).status).toBe('succeeded');
  expect(shop.log()).toEqual(['charge A', 'reserve x', 'reserve z', 'reserve y', 'release y', 'reserve y', 'ship A']);
});

test('undo goes back in the order in which the writes were made, whatever order a mend lists them in', async () => {
  const { shop, run, service, follow } = await open({ mail: [refuse, refuse] });
  const { id } = await run({ steps: [charge(), write('ship'), write('mail')] });
  await service.retry(id, 'ann', { job: jobSchema.parse({ steps: [write('ship'), charge(), write('mail')] }) });
  expect(listStates(await follow(id))).toContain('charge applied: undo stopped at step ship');
  expect(shop.log()).toEqual(['charge A', 'ship A']);
});

test.for([
  ['other input', accept, { input: { of: 'B' } }],
  ['a result that fails its checks', accept, { checks: ['false'] }],
  ['an unknown write, and is denied', loseReply, {}],
  ['an unknown write, and is cancelled', loseReply, {}],
  ['a write in flight, and is cancelled', undefined, {}],
] as const)("undo stops at a step that finds another job's key with %s", async ([how, play, more]) => {
  const reply = holdReply();
  const { shop, run, submit, service, follow, answer } = await open({ ship: [play ?? reply.play] });
  const first = run({ steps: [write('ship', { key: 'A' })] });
  await (play ? first : reply.arrived);
  const { id } = (await submit({ steps: [charge(), write('ship', { key: 'A', ...more })] })).receipt;
  await service.engine.drive(id, { sleepsUntil: () => false });
  await (how.endsWith('denied') ? answer(id, 'deny') : service.cancel(id, 'ann'));
  expect(listStates(await follow(id))).toEqual([
    'charge applied: undo stopped at step ship, as its write may have been made already',
  ]);
  reply.release();
  await first;
  await service.undo(id, 'ann', { past: ['ship'] });
  await follow(id);
  expect(shop.log()).toEqual(['ship A', 'charge A', 'refund 2']);
});

test("undo stops at a question about an equal write, and goes past a provider's own 409", async () => {
  const conflict: Play = (_, response) => response.writeHead(409).end();
  const { run, service, follow, answer } = await open({ ship: [conflict] });
  expect(listStates(await run({ steps: [charge(), write('ship')] }))).toEqual(['charge undone']);
  await run({ steps: [write('ship')] }, { session: {} });
  for (const of of ['denied', 'cancelled']) {
    const { id, waiting } = await run({ steps: [charge({ input: { of } }), write('ship')] }, { session: {} });
    expect(waiting?.about).toBe('repeat');
    await (of === 'denied' ? answer(id, 'deny') : service.cancel(id, 'ann'));
    expect((await follow(id)).undoStop).toEqual({ step: 'ship', mustPass: true });
  }
});

test.for([
  ['applied', {}],
  ['unknown', { confirm: byKey({ found: '$output[false]' }) }],
] as const)(
  'a retry does not send unasked a write that a late reply shows as %s behind an undone one',
  async ([state, more]) => {
    const reply = holdReply();
    const { shop, home, submit, service, follow, answer } = await open({ ship: [reply.play] });
    const { id } = (await submit({ steps: [charge(), write('ship', more)] })).receipt;
    const lost = (await embedded(shop.catalog, home)).service.engine;
    // The driver's lease is not stored, so that the next one takes it for dead while its request is still out.
    lost.ports.store.acquire = async () => true;
    const driving = lost.drive(id);
    await reply.arrived;
    jumpClock(3600_000 / 2);
    await follow(id);
    await answer(id, 'deny');
    await service.undo(id, 'ann');
    await follow(id);
    expect(listStates(await answer(id, 'not-applied'))).toEqual(['charge undone']);
    reply.release();
    await driving;
    expect((await service.receipt(id)).writes[1]).toMatchObject({ step: 'ship', state });
    if (state === 'unknown') {
      await expect(service.retry(id, 'ann')).rejects.toThrow('the write of step ship is unknown');
      await service.undo(id, 'ann');
      await follow(id);
      await answer(id, 'applied', { id: 2 });
    }
    await service.retry(id, 'ann');
    expect((await follow(id)).waiting).toMatchObject({ step: 'ship', about: 'repeat' });
    expect(shop.log()).toEqual(['charge A', 'ship A', 'refund 1', 'charge A']);
  },
);

test('an undo goes to the host of its write, and is not sent if that has no route for it', async () => {
  const [a, b] = [await startShop(), await startShop()];
  const routes = [...a.catalog.routes, ...b.catalog.routes.map((route) => ({ ...route, id: `${route.id}-b` }))];
  const job = { steps: [charge({ prefer: ['charge-b'] })], checks: ['false'] };
  expect(listStates(await (await embedded({ routes })).run(job))).toEqual(['charge undone']);
  const lacking = await embedded({ routes: routes.filter(({ id }) => id !== 'refund-b') });
  expect((await lacking.run(job)).writes[0].stands).toContain('at the provider that the write went to');
  expect([a.log(), b.log()]).toEqual([[], ['charge A', 'refund 1', 'charge A']]);
});

test('no write is sent whose undo lacks its secret or names a wrong input, nor taken as applied without its output', async () => {
  const { shop, run, answer } = await open({ charge: [loseReply] });
  const misnamed = await run({ steps: [charge({ undo: refund({ input: { id: '{% $output.id %}' } }) })] });
  expect(misnamed.failure?.message).toContain('its undo could not run: refund: it takes no input "id"');
  const routes = shop.catalog.routes.map((route) => (route.id === 'refund' ? { ...route, account: 'bank' } : route));
  const locked = await embedded({
    accounts: { bank: { secret: 'env:NOT_SET', hosts: [`http://${shop.host}`] } },
    routes,
  });
  expect((await locked.run({ steps: [charge()] })).failure?.message).toContain('(env:NOT_SET) is missing');
  expect(shop.requests).toEqual([]);

  const { id } = await run({ steps: [charge({ output: undefined })], checks: ['false'] });
  await expect(answer(id, 'applied')).rejects.toThrow('the undo of step charge reads $output');
  expect(listStates(await answer(id, 'applied', { id: 1 }))).toEqual(['charge undone']);
});
