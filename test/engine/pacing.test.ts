// Several real processes on one store, against one account.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { byway } from '../support/command.js';
import { httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

function project(url: string, rate: unknown, items: number) {
  const routes = [httpRoute(url, 'a', { account: 'shop', effect: 'write', input: { name: 'string', n: 'integer' } })];
  const step = { id: 'put', do: 'get thing', effect: 'write', each: `[1..${items}]`, concurrency: 5 };
  const job = (name: string) => ({ steps: [{ ...step, input: { name, n: '{% $item %}' } }] });
  const cwd = folder({
    'byway.yaml': { accounts: { shop: { rate } }, routes },
    'a.yaml': job('a'),
    'b.yaml': job('b'),
  });
  const runBoth = async () =>
    (await Promise.all(['a.yaml', 'b.yaml'].map((file) => byway(['run', file], { cwd })))).map(
      ({ code, stdout }) => code && stdout,
    );
  return { cwd, runBoth };
}

test('two processes keep to a stated number at a time', async () => {
  let [open, most] = [0, 0];
  const provider = await serve(async () => {
    most = Math.max(most, ++open);
    await sleep(60);
    open--;
    return {};
  });
  expect(await project(provider.url, { concurrent: 2 }, 10).runBoth()).toEqual([0, 0]);
  expect([most, provider.requests.length]).toEqual([2, 20]);
});

test('two processes share a stated rate', async () => {
  const times: number[] = [];
  const provider = await serve(() => ({ n: times.push(Date.now()) }));
  expect(await project(provider.url, { perSecond: 10 }, 15).runBoth()).toEqual([0, 0]);
  // Each process alone would need 1.5 s. A busy machine can delay the first request, so the bound is not 2.9 s.
  expect(times[29] - times[0]).toBeGreaterThan(2300);
});

test('two processes that are refused make each write once, and the route can be cleared', async () => {
  const [made, used]: [string[], Map<number, number>] = [[], new Map()];
  const provider = await serve(({ body }, response) => {
    const second = Math.floor(Date.now() / 1000);
    used.set(second, (used.get(second) ?? 0) + 1);
    return (used.get(second) as number) > 8 ? response.writeHead(429).end() : { n: made.push(body) };
  });
  const { cwd, runBoth } = project(provider.url, undefined, 15);
  expect(await runBoth()).toEqual([0, 0]);
  expect([made.length, new Set(made).size]).toEqual([30, 30]);
  expect((await byway(['routes', 'health', '--clear', 'a'], { cwd })).code).toBe(0);
  expect((await byway(['routes', 'health', '--json'], { cwd })).json).toEqual([]);
  expect((await byway(['routes', 'health', '--clear', 'b'], { cwd })).stderr).toContain(
    'no health is kept for a route b',
  );
});

test.for([{ perSecond: 0 }, { perSecond: -1 }, { perSecond: '10/s' }, { concurrent: 1.5 }, {}, 10])(
  'the rate %j is refused with what to write',
  async (rate) => {
    const { code, stderr } = await byway(['check', 'a.yaml'], { cwd: project('http://127.0.0.1:1', rate, 1).cwd });
    expect(code).toBe(2);
    expect(stderr).toMatch(/byway\.yaml.*accounts\.shop\.rate.*(positive number|whole number|perSecond)/s);
  },
);

test.for([
  [{ until: { check: '$output', maxSeconds: 7200 } }, 'until.maxSeconds'],
  [{ until: { check: '$output', everySeconds: 100 } }, 'until.everySeconds'],
  [{ each: Array.from({ length: 100 }, (_, index) => index) }, 'rate'],
  [{ until: { check: '$output' } }, undefined],
] as const)('check says whether a wait fits the budget: %#', async ([more, finding]) => {
  const catalog = {
    accounts: { shop: { rate: { perSecond: 1 } } },
    routes: [httpRoute('http://127.0.0.1:1', 'a', { account: 'shop' })],
  };
  const job = { budget: { seconds: 60 }, steps: [{ id: 'get', do: 'get thing', ...more }] };
  const { json } = await byway(['check', 'job.yaml', '--json'], {
    cwd: folder({ 'byway.yaml': catalog, 'job.yaml': job }),
  });
  expect(json.findings).toEqual(finding ? [expect.stringMatching(`${finding}.*budget.seconds is 60`)] : []);
});
