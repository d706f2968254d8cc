// When Byway signs in, what it keeps, and what it does when a site refuses or forgets it.
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { openEmbedded } from '../../src/runners/local/embedded.js';
import { byTurn, done, withModel } from '../agents/support.js';
import { byway, startByway } from '../support/command.js';
import { call } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { env, LIST, orderJob, PASSWORD, readAll, startShop } from './support.js';

const noModel = () => 'no model is needed';

test('processes share one session, a write has its own, and a lapsed one is renewed before a result counts', async () => {
  const shop = await startShop();
  const cwd = folder({ 'byway.yaml': shop.catalog(), 'list.yaml': LIST, 'order.yaml': orderJob('jam') });
  const home = join(cwd, 'home');
  const run = async (file: string) => (await byway(['run', file, '--json', '--home', home], { cwd, env })).json;
  const reads = await Promise.all([run('list.yaml'), run('list.yaml')]);
  for (const { output } of reads) expect(output).toMatch(/tea\s+Europe\/Amsterdam \[secret]/);
  expect(shop.writes().map(({ path }) => path)).toEqual(['/login']);

  const written = await run('order.yaml');
  expect(written).toMatchObject({ status: 'succeeded', steps: [{ trail: ['order'] }] });
  expect(shop.writes().at(-1)?.headers.cookie).toContain(shop.issued[1]);

  shop.sessions.clear();
  expect(await run('list.yaml')).toMatchObject({
    output: expect.stringContaining('jam'),
    steps: [{ trail: ['list'] }],
  });
  expect(shop.countPosts()).toBe(3);
  const stored = readAll(home);
  for (const hidden of [PASSWORD, ...shop.issued]) expect(stored).not.toContain(hidden);
});

test('a refused password is sent once by all jobs, until it is mended or a person retries after a pause', async () => {
  const shop = await startShop();
  vi.stubEnv('SITE_PASSWORD', 'not the password');
  const definition = shop.catalog({}, { instruction: 'Read the orders.' });
  const { run, model, dir, home } = await withModel(definition, noModel);
  const items = { steps: [{ id: 'list', do: 'list orders', each: '[1, 2]', onFailure: 'continue' }] };
  // The refusal is dated 16 minutes ago. The engine's clock keeps the true time.
  const trueNow = Date.now;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => trueNow() - 16 * 60_000);
  const receipts = await Promise.all([run(LIST), run(orderJob('jam')), run(items)]).finally(() => clock.mockRestore());
  for (const { status, steps } of receipts) {
    expect(status).toBe('waiting');
    expect(JSON.stringify(steps)).toMatch(/"class":"authentication".*asked for the password again/);
  }
  const service = await openEmbedded({ home, catalog: await catalogFrom(definition, dir) });
  onTestFinished(() => service.close());
  const retry = async (id = '') => {
    await service.answer(id, { choice: 'retry', by: 'ada' });
    return (await service.follow(id)).status;
  };
  expect((await run(LIST)).status).toBe('waiting');
  expect(shop.countPosts()).toBe(1);
  for (const { id } of receipts.slice(0, 2)) expect(await retry(id)).toBe('waiting');
  expect(shop.countPosts()).toBe(2);

  vi.stubEnv('SITE_PASSWORD', PASSWORD);
  expect(await retry(receipts[0]?.id)).toBe('succeeded');
  expect(model.requests).toEqual([]);
});

test('a session that ends during a read gives no result', async () => {
  let visits = 0;
  const shop = await startShop(({ isIn }) => ({
    '/list': (request) => {
      // The first visit is the sign-in's own.
      if (++visits === 2) shop.sessions.clear();
      return isIn(request) ? 'tea' : 'No orders';
    },
  }));
  const { run } = await withModel(shop.catalog({}, { url: `${shop.url}/list` }), noModel);
  const { output, steps } = await run(LIST);
  expect(output).toBe('tea');
  expect(steps[0]?.attempts).toMatchObject([{ failure: { class: 'transient' } }, { outcome: 'ok' }]);
});

test('a refusal on a page with no form is noticed too', async () => {
  const shop = await startShop(() => ({ 'POST /login': '<p>Wrong password.</p>' }));
  const { run } = await withModel(shop.catalog(), noModel);
  for (const job of [orderJob('jam'), LIST]) expect((await run(job)).status).toBe('waiting');
  expect(shop.writes()).toHaveLength(1);
});

test('a sign-in that the site cannot serve is transient, and leaves no write in doubt', async () => {
  let isDown = true;
  const shop = await startShop(({ letIn }) => ({
    'GET /login': `<input type="password"><button onclick="fetch('/login', { method: 'POST' })
      .then(({ ok }) => ok && location.assign('/home'))">Log in</button>`,
    'POST /login': (_, response) => {
      (isDown ? response.writeHead(503) : letIn(response)).end();
      isDown = false;
    },
  }));
  const { run } = await withModel(shop.catalog(), noModel);
  const { status, steps } = await run(orderJob('jam'));
  expect(status).toBe('succeeded');
  expect(steps[0]?.attempts).toMatchObject([{ outcome: 'failed', failure: { class: 'transient' } }, { outcome: 'ok' }]);
  expect(shop.orders).toEqual(['tea', 'jam']);
});

test("a goal's sub-agent starts signed in, cannot type the password, and is shown no cookie or lapsed page", async () => {
  const shop = await startShop();
  const browse = call('browse', { url: `${shop.url}/orders`, account: 'me', instruction: 'Read the orders.' });
  const planner = byTurn(
    () => browse,
    () => call('finish', { summary: 'Read.' }),
  );
  const { run, model } = await withModel(shop.catalog(), (asked) =>
    asked.role === 'planner' ? planner(asked) : done({ output: null }),
  );
  await run(LIST);
  shop.sessions.clear();
  const goal = { goal: 'Read my orders', allow: { accounts: ['me'], hosts: [shop.host] } };
  expect((await run(goal)).status).toBe('succeeded');
  const [first, ...others] = model.requests.filter(({ role }) => role === 'browser');
  expect(others).toEqual([]);
  expect(first?.last).toContain('tea');
  expect(first?.tools).not.toContain('fill_secret');
  for (const hidden of [PASSWORD, ...shop.issued]) expect(JSON.stringify(model.requests)).not.toContain(hidden);
});

test('a recovery starts signed in', async () => {
  const shop = await startShop();
  const browse = call('browse', { url: `${shop.url}/orders`, instruction: 'Read the orders.' });
  const read = [call('read_text', { css: 'ul' }), done()];
  const gone = {
    id: 'api',
    does: 'list orders',
    account: 'me',
    effect: 'read',
    priceUsd: 0,
    http: { url: `${shop.url}/api` },
  };
  const { run } = await withModel({ ...shop.catalog(), routes: [gone] }, ({ role }) =>
    role === 'planner' ? browse : read,
  );
  const step = { id: 'list', do: 'list orders', account: 'me', output: 'string', recover: 'model' };
  expect((await run({ steps: [step], allow: { accounts: ['me'], hosts: [shop.host] } })).output).toBe('tea');
  expect(shop.countPosts()).toBe(1);
});

test('a route with {$secret} and allowPost signs in by itself', async () => {
  const shop = await startShop();
  const recipe = [
    { fill: { css: '[name=who]', value: 'ada' } },
    { fill: { css: '[name=pw]', value: '{$secret}' } },
    { press: 'Enter' },
    { readText: { css: 'h1' } },
  ];
  const own = { url: `${shop.url}/login`, recipe };
  const { run } = await withModel(shop.catalog({}, { ...own, allowPost: ['/login'] }), noModel);
  expect((await run(LIST)).output).toBe('Hello');
  expect((await run(LIST, shop.catalog({}, own))).failure?.message).toContain('the secret cannot be typed');
  expect(shop.countPosts()).toBe(1);
});

test("a mutation that holds the session's token is not taken for a sign-in", async () => {
  const shop = await startShop(({ isIn }) => ({
    '/inbox': (request) => `<p>Inbox</p><script>fetch('/graphql', { method: 'POST', body: JSON.stringify({
      query: 'mutation { markAllRead }', variables: { token: '${isIn(request) && request.headers.cookie}' } }) })</script>`,
  }));
  const { run } = await withModel(shop.catalog({}, { url: `${shop.url}/inbox`, allowPost: ['/graphql'] }), noModel);
  expect((await run(LIST)).output).toBe('Inbox');
  expect(shop.countPosts('/graphql')).toBe(0);
});

test('two sign-ins in a row that are stopped before their answer count as a refusal', async () => {
  const shop = await startShop(() => ({ 'POST /login': () => new Promise(() => {}) }));
  const cwd = folder({ 'byway.yaml': shop.catalog(), 'list.yaml': LIST });
  const start = () => startByway(['run', 'list.yaml', '--json', '--home', join(cwd, 'home')], { cwd, env });
  for (const count of [1, 2]) {
    const { child, done: stopped } = start();
    await vi.waitUntil(() => shop.countPosts() === count, 60_000);
    child.kill('SIGINT');
    await stopped;
  }
  const { json } = await start().done;
  expect(JSON.stringify(json.steps)).toMatch(/"class":"authentication".*may have been refused/);
  expect(shop.countPosts()).toBe(2);
});
