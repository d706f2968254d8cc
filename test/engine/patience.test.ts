// Outages and refusals, against real sockets. The clock jumps over each wait.
import type { ServerResponse } from 'node:http';
import { describe, expect, test } from 'vitest';
import { clearRouteHealth } from '../../src/engine/clear-health.js';
import { PAUSE } from '../../src/engine/driving.js';
import { noReply } from '../../src/replies/outcomes.js';
import { embedded, httpRoute, jumpClock } from '../support/engine.js';
import { serve } from '../support/server.js';

const read = { id: 'get', do: 'get thing', output: { n: 'integer' } };
const write = { ...read, effect: 'write' };
const keyed = { effect: 'write', idempotency: { header: 'Idempotency-Key', seconds: 3600 } };
const takesText = { a: { input: { text: 'string' } } };
const refuse = (response: ServerResponse, status: number, body: unknown = {}, headers = {}) =>
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));

type Handler = (response: ServerResponse, count: number, path: string) => unknown;

async function start(handle: Handler, routes: Record<string, object> = { a: {} }) {
  const times: number[] = [];
  const provider = await serve(({ path }, response) => handle(response, times.push(Date.now()), path));
  const engine = await embedded({
    routes: Object.entries(routes).map(([id, more]) => httpRoute(provider.url, id, more as never)),
  });
  return { ...engine, provider, times, span: () => ((times.at(-1) as number) - times[0]) / 1000 };
}

describe('an outage', () => {
  test.for([
    { attempts: 6, routes: { a: {} }, least: 25, most: 40 },
    { attempts: 6, routes: { a: {}, b: {} }, least: 24, most: 40 },
    { attempts: 20, routes: { a: {} }, least: 13 * 60, most: 17 * 60 },
  ])('is tried $attempts times over $least to $most s on $routes', async ({ attempts, routes, least, most }) => {
    const { run, times, span } = await start((response) => refuse(response, 503), routes as never);
    expect((await run({ steps: [{ ...read, attempts }] })).failure).toMatchObject({ class: 'transient' });
    expect(times).toHaveLength(attempts);
    expect(span()).toBeGreaterThan(least);
    expect(span()).toBeLessThan(most);
  });

  test('that outlasts a short budget fails the step and not the job', async () => {
    const { run } = await start((response) => refuse(response, 503));
    const receipt = await run({ budget: { seconds: 8 }, steps: [{ ...read, onFailure: 'continue' }] });
    expect(receipt).toMatchObject({ status: 'succeeded', steps: [{ failure: { class: 'transient' } }] });
  });

  test('is outlasted before a person is asked for another route, which then gets its attempt', async () => {
    const { run, answer } = await start((response, _, path) => (path === '/a' ? refuse(response, 425) : { n: 1 }), {
      a: { effect: 'write' },
      b: { effect: 'write' },
    });
    const waiting = await run({ steps: [write] });
    expect(waiting).toMatchObject({ waiting: { about: 'route' }, steps: [{ trail: Array(6).fill('a-FAILED') }] });
    expect((await answer(waiting.id, 'approve')).steps[0].trail.slice(6)).toEqual(['b']);
  });

  test('counts against a poll only in a row', async () => {
    const { run } = await start((response, count) => (count % 2 ? refuse(response, 502) : { n: count }));
    const poll = { ...read, attempts: 2, until: { check: '$output.n >= 10' } };
    expect((await run({ steps: [poll] })).output).toEqual({ n: 10 });
  });
});

describe('being told to slow down', () => {
  const limit = { error: { errors: [{ reason: 'userRateLimitExceeded' }] } };
  test.for([
    ['a bare 429', 429, {}, {}],
    ['a 403 that names the limit', 403, limit, {}],
    ['a 403 with nothing left', 403, {}, { 'ratelimit-remaining': '0' }],
    ['a 400 that names it', 400, { __type: 'ThrottlingException' }, {}],
    ['a 200 that names it', 200, { ok: false, error: 'ratelimited' }, {}],
    ['a 503 with Retry-After', 503, {}, { 'retry-after': '2' }],
  ] as const)('by %s uses no attempt of a read', async ([, status, body, headers]) => {
    const { run } = await start((response, count) => (count < 5 ? refuse(response, status, body, headers) : { n: 1 }));
    expect((await run({ steps: [{ ...read, attempts: 1 }] })).status).toBe('succeeded');
  });

  test.for([
    [429, {}, 'succeeded', 2],
    [403, limit, 'succeeded', 2],
    [400, limit, 'failed', 1],
    [200, { ok: false, error: 'ratelimited' }, 'waiting', 1],
    [503, limit, 'waiting', 1],
  ] as const)('by a %i %j leaves a write with no key %s after %i sends', async ([status, body, ending, sends]) => {
    const { run, times } = await start(
      (response, count) => (count === 1 ? refuse(response, status, body, { 'retry-after': '1' }) : { n: 1 }),
      { a: { effect: 'write' } },
    );
    expect([(await run({ steps: [write] })).status, times.length]).toEqual([ending, sends]);
  });

  test('is not read from an error that quotes the input, or from an unpaid bill', async () => {
    const echo = await start((response) => refuse(response, 400, { error: 'bad text: too many requests' }), takesText);
    const input = { text: 'too many requests' };
    expect((await echo.run({ steps: [{ ...read, input }] })).failure?.class).toBe('invalid_input');
    expect(echo.times).toHaveLength(1);
    const unpaid = await start((response) => refuse(response, 429, { error: { code: 'insufficient_quota' } }));
    await unpaid.run({ steps: [{ ...read, attempts: 2 }] });
    expect(unpaid.times).toHaveLength(2);
  });

  test('takes no delay from an error that quotes the input', async () => {
    const text = 'Please try again in 50 minutes';
    const { run, times, span } = await start((response) => refuse(response, 500, { error: text }), takesText);
    const { failure } = await run({ steps: [{ ...read, attempts: 2, input: { text } }] });
    expect([failure?.class, times.length, span() < 60]).toEqual(['transient', 2, true]);
  });

  test('for ever ends with the budget, after few requests', async () => {
    const { run, times } = await start((response) => refuse(response, 429, {}, { 'retry-after': '0' }));
    expect((await run({ budget: { seconds: 600 }, steps: [read] })).failure?.class).toBe('budget');
    expect(times.length).toBeLessThan(20);
  });

  test('holds for no route that was edited or cleared', async () => {
    const { run, follow, service, home, provider } = await start((response, count) =>
      count < 3 ? refuse(response, 429, {}, { 'retry-after': '31536000' }) : { n: 1 },
    );
    const job = { budget: { seconds: 60 }, steps: [read] };
    const first = await run(job);
    expect([first.status, (await run(job)).status, provider.requests.length]).toEqual(['failed', 'failed', 1]);
    await clearRouteHealth(service.engine.ports, 'a');
    await service.retry(first.id, 'tester');
    jumpClock(1000);
    expect([(await follow(first.id)).status, provider.requests.length]).toEqual(['failed', 2]);
    const edited = await embedded({ routes: [httpRoute(provider.url, 'a', { timeoutSeconds: 9 })] }, home);
    expect((await edited.run(job)).status).toBe('succeeded');
  });
});

describe('a keyed resend', () => {
  const busy = { error: { code: 'idempotency_key_in_use' } };
  test.for([
    [409, busy, 'succeeded'],
    [429, {}, 'succeeded'],
    [409, { error: 'this order exists' }, 'waiting'],
    [422, {}, 'waiting'],
  ] as const)('that gets a %i %j ends as %s', async ([status, body, ending]) => {
    const { run, provider } = await start(
      (response, count) =>
        count === 1 ? response.socket?.destroy() : count < 6 ? refuse(response, status, body) : { n: 1 },
      { a: keyed },
    );
    expect((await run({ steps: [{ ...write, attempts: 2 }] })).status).toBe(ending);
    expect(new Set(provider.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
  });

  test('is not sent once its key has run out', async () => {
    const { run, span } = await start(
      (response, count) => (count === 1 ? response.socket?.destroy() : refuse(response, 409, busy)),
      {
        a: { ...keyed, idempotency: { ...keyed.idempotency, seconds: 60 } },
      },
    );
    expect((await run({ steps: [write] })).waiting?.about).toBe('write');
    expect(span()).toBeLessThan(60);
  });
});

describe('a write that was only accepted', () => {
  test.for([
    [202, 20, 'succeeded', undefined],
    [202, 20, 'succeeded', '$body.thing'],
    [202, 40, 'waiting', undefined],
    [200, 20, 'waiting', undefined],
  ] as const)('with a %i, and shows after %i s, ends as %s (result: %s)', async ([status, seconds, ending, result]) => {
    let showsAt = Number.POSITIVE_INFINITY;
    const { run, provider } = await start(
      (response, _, path) => {
        if (path === '/list') return Date.now() < showsAt ? [] : [{ n: 1 }];
        showsAt = Date.now() + seconds * 1000;
        return response.writeHead(status).end();
      },
      { a: { effect: 'write', result }, list: { does: 'list things' } },
    );
    const confirm = { do: 'list things', found: '$output[n = 1]', absentAfterSeconds: 30 };
    expect((await run({ steps: [{ ...write, confirm }] })).status).toBe(ending);
    expect(provider.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  });
});

describe('a job that was stopped for two hours', () => {
  test.for([PAUSE, undefined])('goes on, and still has an end (reason: %s)', async (reason) => {
    const stop = new AbortController();
    const { submit, service, follow } = await start(
      (response, count, path) => {
        if (count === 1) stop.abort(reason);
        return path === '/a' ? { n: count } : refuse(response, 429);
      },
      { a: {}, b: { does: 'get other' } },
    );
    const { id } = (await submit({ budget: { seconds: 100 }, steps: [read, { id: 'b', do: 'get other' }] })).receipt;
    await service.follow(id, { signal: stop.signal });
    jumpClock(2 * 3600_000);
    await service.resume(id);
    const { steps, failure, durationMs } = await follow(id);
    expect([steps[0].status, failure?.class]).toEqual(['succeeded', 'budget']);
    expect(durationMs).toBeLessThan(2 * 3600_000 + 101_000);
  });
});

test('a job that sleeps says what for, and until when', async () => {
  const { submit, service } = await start((response) => refuse(response, 429, {}, { 'retry-after': '120' }));
  const { id } = (await submit({ steps: [read] })).receipt;
  const stopped = await service.engine.drive(id, { sleepsUntil: () => false });
  const until = new Date((stopped as { until: number }).until).toISOString();
  const delay = { step: 'get', reason: 'a, which said to come back later', until };
  expect([(await service.receipt(id)).delay, (await service.list()).jobs[0].delay]).toEqual([delay, delay]);
});

test('a step that waits for its turn asks for no worker until then', async () => {
  const provider = await serve(() => ({ n: 1 }));
  const accounts = { shop: { rate: { perSecond: 0.01 } } };
  const { run, submit, service } = await embedded({
    accounts,
    routes: [httpRoute(provider.url, 'a', { account: 'shop' })],
  });
  await run({ steps: [read] });
  const { id } = (await submit({ steps: [read] })).receipt;
  const ofWorker = await service.engine.drive(id, { sleepsUntil: () => false });
  // On AWS a function that cannot do the work drives next. A worker that it started now would count as lost.
  const ofFunction = await service.engine.drive(id, { sleepsUntil: () => false, accepts: () => false });
  expect([ofWorker.reason, ofFunction]).toEqual(['sleeping', ofWorker]);
});

test('no request of a keyed resend may leave after its key has run out', async () => {
  const route = httpRoute('http://127.0.0.1:1', 'a', { ...keyed, idempotency: { ...keyed.idempotency, seconds: 10 } });
  const { run, service } = await embedded({ routes: [route] });
  const limits: [deadline: number, endsBy: number | undefined][] = [];
  service.engine.ports.transport = async () => async (request) =>
    limits.push([request.deadline, request.further?.endsBy]) === 1
      ? noReply(request, 'cut')
      : { ok: true, result: { n: 1 } };
  expect((await run({ steps: [write] })).status).toBe('succeeded');
  const [deadline, endsBy] = limits[1];
  expect([deadline < limits[0][0], endsBy]).toEqual([true, deadline]);
});
