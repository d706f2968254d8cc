import { expect, test } from 'vitest';
import { routeHealth } from '../../src/engine/health-report.js';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';

const job = { steps: [{ id: 'get', do: 'get thing', output: { n: 'integer' } }] };

test('100 jobs pay for a hanging route at most 5 times, and it is back in use after it heals', {
  timeout: 300_000,
}, async () => {
  let hangs = true;
  const provider = await serve(({ path }) => (path === '/a' && hangs ? undefined : { n: 1 }));
  const { run, service } = await embedded({
    routes: [httpRoute(provider.url, 'a', { timeoutSeconds: 1 }), httpRoute(provider.url, 'b')],
  });
  const { clock, memory, health } = service.engine.ports;
  for (let count = 0; count < 100; count++) expect((await run(job)).status).toBe('succeeded');
  expect(provider.requests.filter(({ path }) => path === '/a').length).toBeLessThanOrEqual(5);
  await health?.flush(true);
  expect(await routeHealth(memory, clock.now())).toMatchObject([
    { route: 'a', status: 'ailing', successRate: 0, lastFailure: { class: 'transient' } },
    { route: 'b', status: 'healthy', successRate: 1, attempts: 100 },
  ]);

  hangs = false;
  const { now } = clock;
  clock.now = () => now() + 16 * 60_000;
  try {
    expect([(await run(job)).steps[0].trail, (await run(job)).steps[0].trail]).toEqual([['a'], ['a']]);
  } finally {
    clock.now = now;
  }
});

test.for([400, 404])('a %i that the job brought on itself does not count against the route', async (status) => {
  let isBad = true;
  const provider = await serve((_, response) => (isBad ? response.writeHead(status).end() : { n: 1 }));
  const { run } = await embedded({ routes: ['a', 'b'].map((id) => httpRoute(provider.url, id)) });
  for (let count = 0; count < 4; count++) await run(job);
  isBad = false;
  expect((await run(job)).steps[0].trail).toEqual(['a']);
});

test('health lets no route past a gate, and leaves no step without a route', async () => {
  const provider = await serve(({ path }, response) =>
    path.endsWith('/a') ? response.writeHead(404).end() : { n: 1 },
  );
  const { run } = await embedded({ routes: ['a', 'b'].map((id) => httpRoute(provider.url, id, { effect: 'write' })) });
  const write = (more: object) => run({ steps: [{ ...job.steps[0], effect: 'write', ...more }] });
  for (let count = 0; count < 3; count++) await write({ onFailedWrite: 'switch' });
  expect((await write({ onFailedWrite: 'switch' })).steps[0].trail).toEqual(['b']);
  expect(await write({})).toMatchObject({
    status: 'waiting',
    steps: [{ trail: ['a-FAILED'], rejected: [{ route: 'b', gate: 'write' }] }],
  });
});
