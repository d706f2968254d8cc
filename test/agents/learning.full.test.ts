import { describe, expect, test, vi } from 'vitest';
import { routeHealth } from '../../src/engine/health-report.js';
import { site } from '../browser/support.js';
import { call, inTurn, type Script } from '../support/converse.js';
import { serve } from '../support/server.js';
import {
  attemptOf,
  byTurn,
  done,
  findJob,
  giveUp,
  order,
  orderJob,
  readBest,
  ref,
  reviews,
  SEARCH,
  search,
  shop,
  signIn,
  withModel,
} from './support.js';

/** A first job has run, with `first` as its sub-agent. `agent.plays` is the sub-agent from then on. */
async function taught(first: Script = byTurn(search, readBest)) {
  const web = await reviews();
  const agent = { plays: first };
  const world = await withModel({ routes: [web.route] }, (asked) => agent.plays(asked));
  const receipt = await world.run(findJob('mexican'));
  expect(receipt.status).toBe('succeeded');
  agent.plays = () => giveUp;
  world.model.requests.length = 0;
  return { ...world, web, agent, notes: attemptOf(receipt)?.notes?.join(), receipt };
}

describe('a learned browser read', () => {
  test('drops dead ends, and replays with no model for other inputs, new data and a button that moved', async () => {
    const detour = byTurn(
      (asked) => call('click', { ref: ref(asked, 'About') }),
      () => [call('read_text'), call('goto', { url: '/nowhere' })],
      () => call('goto', { url: '/' }),
      search,
      readBest,
    );
    const { run, web, model, learned, notes } = await taught(detour);
    expect(notes).toMatch(/^Learned as/);
    expect((await learned.list())[0]?.route.browser).toMatchObject({
      recipe: [
        { fill: { role: 'textbox', name: 'Cuisine', value: '{cuisine}' } },
        { click: { role: 'button', name: 'Search', means: { form: 'GET /search' } } },
        { readTable: { role: 'table' } },
      ],
    });
    web.state.rows.thai?.push(['New Place', '5 stars']);
    web.state.home =
      '<h1>New look</h1><form action="/search"><div><button>Search</button></div><label>Cuisine <input name="q"></label></form>';
    const receipt = await run(findJob('thai', 1));
    expect(receipt).toMatchObject({ output: [{ name: 'New Place', rating: 5 }], costUsd: 0 });
    expect(attemptOf(receipt)?.notes?.join()).toMatch(/^Replayed/);
    expect(model.requests).toEqual([]);
  });

  test('stops without clicking a button that has come to mean something else, and is forgotten', async () => {
    const { run, web, model, learned } = await taught();
    web.state.home = SEARCH.replace('<button>', '<button formaction="/unsubscribe">');
    const receipt = await run(findJob('thai'));
    expect(attemptOf(receipt)?.notes?.join()).toMatch(/failed, and is forgotten.*now means/);
    expect(web.requests.map(({ path }) => path)).not.toContain('/unsubscribe');
    expect([model.requests.length, await learned.list()]).toEqual([1, []]);
  });

  test('hands a wrong result over to the sub-agent, and is learned anew', async () => {
    const { run, web, agent, learned } = await taught();
    const [before] = await learned.list();
    web.state.columns = ['Name', 'Score'];
    const pick = { fields: { rating: 'Score' }, sortBy: 'Score', descending: true, limit: 2 };
    agent.plays = byTurn(search, (asked) => [call('read_table', { ref: ref(asked, 'table') }), done({ pick })]);
    const receipt = await run(findJob('thai'));
    expect(receipt).toMatchObject({ output: [{ name: 'Som Tam' }, { name: 'Baan' }], steps: [{ trail: ['web'] }] });
    expect(attemptOf(receipt)?.notes).toMatchObject([
      expect.stringMatching(/forgotten.*Rating/),
      expect.stringMatching(/^Learned/),
    ]);
    expect((await learned.list()).map(({ id }) => id === before?.id)).toEqual([false]);
  });

  test("is held to the step's checks, and is not replayed on a route whose hosts were widened", async () => {
    const { run, web, model } = await taught();
    const wider = { routes: [{ ...web.route, browser: { ...web.route.browser, hosts: [web.host, 'more.invalid'] } }] };
    expect(attemptOf(await run(findJob('thai'), wider))?.notes).toBeUndefined();
    const receipt = await run(findJob('thai', 2, { checks: ['$output[0].rating > 4.9'] }));
    expect([receipt.status, model.requests.length]).toEqual(['failed', 2]);
    expect(attemptOf(receipt)?.notes?.join()).toContain('> 4.9');
  });

  test('is not kept if a trial replay gives another result', async () => {
    const web = await reviews();
    const changeThenFinish: Script = () => {
      web.state.rows.thai?.push(['New Place', '5 stars']);
      return done({ pick: { sortBy: 'Rating', descending: true, limit: 2 } });
    };
    const script = byTurn(search, (asked) => call('read_table', { ref: ref(asked, 'table') }), changeThenFinish);
    const { run, learned } = await withModel({ routes: [web.route] }, script);
    const receipt = await run(findJob('thai'));
    expect(receipt.output).toMatchObject([{ name: 'Som Tam' }, { name: 'Baan' }]);
    expect(attemptOf(receipt)?.notes).toEqual(['Not learned: a trial replay gave another result.']);
    expect(await learned.list()).toEqual([]);
  });

  test("takes over from the route's recipe with no second price, attempt or timeout", async () => {
    const web = await reviews();
    const recipe = [{ goto: '/nowhere?q={cuisine}{count}' }, { readTable: { role: 'table' } }];
    const route = { ...web.route, priceUsd: 0.25, browser: { ...web.route.browser, recipe } };
    const { run, store, model } = await withModel({ routes: [route] }, byTurn(search, readBest));
    const intentsOf = async ({ id }: { id: string }) =>
      (await store.events(id)).events.flatMap((event) => (event.type === 'attempt.started' ? [event.intent] : []));
    const first = await run(findJob('mexican', 2, { attempts: 1 }));
    expect((await intentsOf(first)).map(({ method }) => method)).toEqual(['recipe', 'sub-agent']);
    expect(model.requests[0]?.last).toMatch(/A recorded recipe failed.*404/s);

    const second = await run(findJob('thai', 2, { attempts: 1, maxUsd: 0.25 }));
    const [own, takeover] = await intentsOf(second);
    expect(takeover).toMatchObject({ method: 'learned', takesOver: true, reserved: 0, deadline: own?.deadline });
    expect(second).toMatchObject({ status: 'succeeded', costUsd: 0.25, steps: [{ trail: ['web'] }] });
    expect(attemptOf(second)).toMatchObject({
      costUsd: 0.25,
      notes: [expect.stringMatching(/^The route's recipe failed/), expect.stringMatching(/^Replayed/)],
    });
    expect(await routeHealth(store.engine.ports.memory, Date.now())).toMatchObject([{ attempts: 2, successRate: 1 }]);
  });

  const rows = [{ name: 'La Luna', rating: 4.8 }];
  const finishing = (more: object): Script =>
    byTurn(search, (asked) => [call('read_table', { ref: ref(asked, 'table') }), done(more)]);
  test.each<[string, Script, RegExp]>([
    ['wrote the result itself', finishing({ output: rows }), /written by the model/],
    [
      'chose a row by a name that it saw',
      finishing({ pick: { where: [{ column: 'Name', is: '=', value: 'La Luna' }], limit: 2 } }),
      /"La Luna", which is in neither/,
    ],
    [
      "chose a row by that day's highest number",
      finishing({ pick: { where: [{ column: 'Rating', is: '>=', value: 4.8 }], limit: 2 } }),
      /chose rows by "4.8"/,
    ],
    ['ignored an input', finishing({ pick: {} }), /the input "count"/],
  ])('is not learned from a sub-agent that %s, and the receipt says why', async (_, script, why) => {
    const { notes, learned } = await taught(script);
    expect(notes).toMatch(why);
    expect(await learned.list()).toEqual([]);
  });
});

test.each([
  [
    'a row',
    '<table><tr><th>Name</th><th>More</th></tr><tr><td>La Luna</td><td><a href="/r/la-luna">best</a></td></tr></table>',
  ],
  ['a card', '<h2>Top</h2><a href="/r/la-luna">La Luna</a>'],
  ['an id', '<h2>Top</h2><a href="/r/8841">best</a>'],
])("opening today's best by %s is not learned", async (_, home) => {
  const web = await site({ '/': home, '/r/la-luna': '555-0100', '/r/8841': '555-0100' });
  const browser = { url: web.url, instruction: 'Give the phone of the best place.' };
  const script = byTurn(
    ({ last }) => call('click', { ref: /\[(e\d+) (best|La Luna)/.exec(last)?.[1] }),
    () => [call('read_text'), done()],
  );
  const { run } = await withModel(
    { routes: [{ id: 'web', does: 'get phone', effect: 'read', priceUsd: 0, browser }] },
    script,
  );
  const receipt = await run({ steps: [{ id: 'phone', do: 'get phone', output: 'string' }] });
  expect(receipt.output).toBe('555-0100');
  expect(attemptOf(receipt)?.notes?.join()).toMatch(/^Not learned: .*(another day|only today)/);
});

test.each<[string, Script]>([
  ['the address', () => [call('goto', { url: '/r/la-luna' }), call('read_text')]],
  ['what to read by', () => call('read_text', { css: 'li:nth-child(2)' })],
  [
    'the option',
    (asked) => [
      call('select', { ref: ref(asked, 'combobox'), value: 'La Luna' }),
      call('read_text', { css: 'li + li' }),
    ],
  ],
])('a sub-agent that chose %s by the data is not learned from', async (what, play) => {
  const home = '<select aria-label=Place><option>El Sol<option>La Luna</select><ul><li>555-0199<li>555-0100</ul>';
  const web = await site({ '/': home, '/r/la-luna': '555-0100' });
  const browser = { url: web.url, instruction: 'Give the phone of the best place.' };
  const route = { id: 'web', does: 'get phone', effect: 'read', priceUsd: 0, browser };
  const { run } = await withModel(
    { routes: [route] },
    byTurn(play, () => done()),
  );
  const receipt = await run({ steps: [{ id: 'phone', do: 'get phone', output: 'string' }] });
  expect(receipt.output).toBe('555-0100');
  expect(attemptOf(receipt)?.notes?.join()).toContain(`Not learned: it chose ${what}`);
});

test('a learned write is replayed only once a person has approved it, and holds no secret', async () => {
  const store = await shop('hunter2-very-secret');
  const script = byTurn(signIn, order(true), () => [call('expect', { text: 'Order placed' }), done()]);
  const { run, model, learned } = await withModel(store.catalog, script);
  vi.stubEnv('SHOP_PASSWORD', 'hunter2-very-secret');
  expect(attemptOf(await run(orderJob('tea')))?.notes?.join()).toContain('byway routes learned approve');
  await run(orderJob('rice'));
  expect(model.requests).toHaveLength(6);
  const [recipe] = await learned.list();
  expect(JSON.stringify(recipe)).toMatch(/\{\$secret\}.*\{item\}.*"commit":true/);
  expect(JSON.stringify(recipe)).not.toContain('hunter2');
  await learned.approve(recipe?.id ?? '', 'ann');
  expect(await run(orderJob('salt'))).toMatchObject({ status: 'succeeded', costUsd: 0 });
  expect([store.state.orders, model.requests.length]).toEqual([['tea', 'rice', 'salt'], 6]);
});

describe('what the planner found', () => {
  test('a recovery by browser is not verified, and is replayed once approved, only within the allow of the job', async () => {
    const web = await reviews();
    const http = { url: `${web.url}/gone` };
    const api = { id: 'api', does: 'find restaurants', effect: 'read', priceUsd: 0, input: web.route.input, http };
    const plan = inTurn(
      call('browse', { url: web.url, instruction: 'Search, and give the best.' }),
      call('give_up', { reason: 'No.' }),
    );
    const { run, model, learned } = await withModel({ routes: [api] }, (asked) =>
      (asked.role === 'planner' ? plan : byTurn(search, readBest))(asked),
    );
    const job = (cuisine: string, hosts: string[]) => ({
      ...findJob(cuisine, 2, { recover: 'model' }),
      allow: { hosts },
    });
    const first = await run(job('mexican', [web.host]));
    expect(first).toMatchObject({ verified: false, steps: [{ trail: ['api-FAILED', 'browse'] }] });
    const [{ id }] = await learned.list();
    expect(first.steps[0].attempts[1].notes?.join()).toContain(`routes learned approve ${id}`);
    await learned.approve(id, 'ann');
    model.requests.length = 0;
    const again = await run(job('thai', [web.host]));
    expect(again).toMatchObject({ output: [{ name: 'Som Tam' }, { name: 'Baan' }], costUsd: 0 });
    expect(again.steps[0]?.trail).toEqual(['api-FAILED', expect.stringMatching(/^learned-/)]);
    expect(model.requests).toEqual([]);
    expect((await run(job('thai', []))).steps[0]?.trail).toEqual(['api-FAILED']);
  });

  test('a mapping of inputs is kept', async () => {
    const server = await serve(({ path, url }, response) =>
      path === '/old' ? response.writeHead(404).end() : { url },
    );
    const route = (id: string, does: string, input: object) => ({
      id,
      does,
      effect: 'read',
      priceUsd: 0,
      input,
      http: { url: `${server.url}/${id}` },
    });
    const routes = [
      route('old', 'get weather', { city: 'string' }),
      route('new', 'read forecast', { place: 'string' }),
    ];
    const { run, model, learned } = await withModel({ routes }, () =>
      call('use_route', { id: 'new', inputs: { place: 'city' } }),
    );
    const job = (city: string) => ({
      steps: [{ id: 'sky', do: 'get weather', input: { city }, output: { url: 'string' }, recover: 'model' }],
    });
    await run(job('Oslo'));
    await learned.approve((await learned.list())[0].id, 'ann');
    expect(await run(job('Rome'))).toMatchObject({ output: { url: '/new?place=Rome' }, costUsd: 0 });
    expect(model.requests).toHaveLength(1);
  });

  test("a goal's browse leaves its recipe in the ledger, with literal values, and nothing in memory", async () => {
    const web = await reviews();
    const output = [{ name: 'string', rating: 'number' }];
    const plan = inTurn(
      call('browse', { url: web.url, instruction: 'Find the 2 best thai places.', output }),
      call('finish', { summary: 'Found.' }),
    );
    const { run, store, learned } = await withModel({}, (asked) =>
      (asked.role === 'planner' ? plan : byTurn(search, readBest))(asked),
    );
    const { id } = await run({ goal: 'Find lunch', allow: { hosts: [web.host] } });
    expect((await store.events(id)).events.find(({ type }) => type === 'attempt.ended')).toMatchObject({
      verdict: {
        lesson: {
          recipe: [{ fill: { value: 'thai' } }, { click: {} }, { readTable: {} }],
          result: expect.stringContaining('$body'),
        },
      },
    });
    expect(await learned.list()).toEqual([]);
  });
});
