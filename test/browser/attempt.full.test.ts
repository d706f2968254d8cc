import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { routeSchema } from '../../src/language/route.js';
import { Connector } from '../../src/transports/browser/connector.js';
import { relay } from '../../src/transports/browser/relay.js';
import { browserSchema } from '../../src/transports/browser/schema.js';
import { inNewBrowser } from '../../src/transports/browser/transport.js';
import { attemptOf, requestFor, SECRET, site } from './support.js';

const write = { effect: 'write' } as const;
const order = [
  { click: { role: 'button', name: 'Order' }, commit: true },
  { expect: { text: 'Thank you' }, timeoutSeconds: 1 },
];
const form = '<form method=post action=/order><input name=item value=tea><button>Order</button></form>';
const answer =
  (status: number, headers = {}) =>
  (_: unknown, response: ServerResponse) => {
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end('Thank you');
  };
const unknown = (words: string) => ({
  ok: false,
  mayHaveApplied: true,
  failure: { class: 'ambiguous_completion', message: expect.stringContaining(words) },
  report: { status: 'failed', mayHaveApplied: true },
});

test('a write signs in, accepts its dialog, keeps its cookies, and leaves a trace with no secret', async () => {
  const web = await site({
    '/': '<form method=post action=/login><label>Password <input type=password name=p></label></form>',
    '/login': answer(303, { location: '/shop', 'set-cookie': 'user=ana; HttpOnly' }),
    '/shop': form.replace('<form', `<form onsubmit="return confirm('Sure?')"`),
    '/order': async (request, response) =>
      sleep(400).then(() => answer(303, { location: '/done', 'set-cookie': ['a=1', 'b=2'] })(request, response)),
    '/done': ({ headers }) => `<h1>Thank you</h1><p>${headers.cookie}</p>`,
  });
  const recipe = [
    { fill: { label: 'Password', value: '{$secret}' } },
    { press: 'Enter' },
    { fill: { css: '[name=item]', value: '{item}' } },
    ...order,
    { readText: { css: 'p' } },
  ];
  const setup = { ...write, secretHosts: [web.host], input: { item: '{$secret}' } };
  const outcome = await attemptOf({ url: web.url, allowPost: ['/login'], recipe }, setup);
  expect(outcome).toMatchObject({ ok: true, result: 'user=ana; a=1; b=2' });
  expect(
    web.writes().map(({ body, headers }) => [Object.fromEntries(new URLSearchParams(body)), headers.cookie]),
  ).toEqual([
    [{ p: SECRET }, undefined],
    [{ item: '{$secret}' }, 'user=ana'],
  ]);
  expect(outcome.trace?.filter(({ screenshot }) => screenshot).map(({ action }) => action)).toEqual([
    'click button "Order" (commit)',
    'readText css p',
  ]);
});

test.each([
  ['is answered with an error', form, answer(409), 'HTTP 409'],
  ['is redirected outside the hosts', form, answer(307, { location: 'http://127.0.0.1:1/' }), 'outside'],
  [
    'fails while the page says thanks',
    `<button onclick="fetch('/order', { method: 'POST' }); document.body.append('Thank', ' you')">Order</button>`,
    (request: unknown, response: ServerResponse) => sleep(1500).then(() => answer(500)(request, response)),
    'HTTP 500',
  ],
])('a write whose request %s is unknown', async (_, page, handler, words) => {
  const web = await site({ '/': page, '/order': handler });
  expect(await attemptOf({ url: web.url, recipe: order }, write)).toMatchObject(unknown(words));
  expect(web.writes()).toHaveLength(1);
});

test('an `expect` that held before the commit shows nothing', async () => {
  const web = await site({ '/': `${form}<footer>Thank you</footer>`, '/order': '<footer>Thank you</footer>' });
  expect(await attemptOf({ url: web.url, recipe: order }, write)).toMatchObject(unknown('nothing shows'));
  expect(await attemptOf({ url: web.url, recipe: order }, { ...write, confirm: true })).toMatchObject({ ok: true });
});

test('a link that writes is followed once, although its connection is cut', async () => {
  const web = await site({
    '/': '<a role=button href=/order>Order</a>',
    '/order': (_, response) => response.socket?.destroy(),
  });
  expect(await attemptOf({ url: web.url, recipe: order }, write)).toMatchObject(unknown('no whole reply'));
  expect(web.requests.filter(({ path }) => path === '/order')).toHaveLength(1);
});

test('a script that tries again with a new nonce is stopped too', async () => {
  const web = await site({
    '/': `<button onclick="send().then(send).catch(() => {})">Order</button>
      <script>const send = () => fetch('/order?at=' + Math.random(), { method: 'POST', body: Math.random() })</script>`,
    '/order': answer(502),
  });
  expect(await attemptOf({ url: web.url, recipe: order }, write)).toMatchObject(unknown('HTTP 502'));
  expect(web.writes()).toHaveLength(1);
});

test('a table that never appears because its request was blocked is wrong_output', async () => {
  const web = await site({ '/': `<script>fetch('/rows', { method: 'POST' })</script>` });
  const outcome = await attemptOf({ url: web.url, recipe: [{ readTable: { role: 'table' }, timeoutSeconds: 0.2 }] });
  expect(outcome).toMatchObject({ failure: { class: 'wrong_output', message: expect.stringContaining('allowPost') } });
});

test('no write leaves at or after the deadline, even if the timer is late', async () => {
  const web = await site({ '/order': 'ok' });
  const outgoing = { method: 'POST', url: `${web.url}/order`, headers: {}, body: Buffer.from('x'), type: 'XHR' };
  const signal = new AbortController().signal;
  const connector = new Connector([web.host], signal);
  await expect(relay(outgoing, connector, Date.now(), signal)).rejects.toThrow('the attempt is over');
  expect(await relay(outgoing, connector, Date.now() + 60_000, signal)).toMatchObject({ status: 200 });
  expect(web.writes()).toHaveLength(1);
});

test.each([
  [401, {}, { failure: { class: 'authentication' } }],
  [404, {}, { failure: { class: 'route_unavailable' } }],
  [503, { 'retry-after': '60' }, { failure: { class: 'transient' }, retryAt: expect.any(Number) }],
])(
  "before commit, a navigation's %i is classified like a read's, with nothing applied",
  async (status, headers, wanted) => {
    const web = await site({ '/': '<a href=/shop>Shop</a>', '/shop': answer(status, headers) });
    const outcome = await attemptOf(
      { url: web.url, recipe: [{ click: { text: 'Shop' }, optional: true }, ...order] },
      write,
    );
    expect(outcome).toMatchObject({ ...wanted, mayHaveApplied: false, report: { seen: { url: `${web.url}/shop` } } });
  },
);

test("a site that is down is transient, and a route's own rule can name a page that refuses", async () => {
  const web = await site({ '/': 'Wrong password' });
  const browser = { url: web.url, recipe: [{ expect: { text: 'Welcome' }, timeoutSeconds: 0.2 }] };
  const failures = [{ when: "$contains($body, 'Wrong password')", class: 'authentication' }];
  expect(await attemptOf(browser, { route: { failures } })).toMatchObject({ failure: { class: 'authentication' } });
  web.close();
  expect(await attemptOf(browser)).toMatchObject({
    failure: { class: 'transient', message: expect.stringContaining('could not connect') },
  });
});

test('an input that would leave a target blank is invalid, and nothing is sent', async () => {
  const web = await site({ '/': form });
  const outcome = await attemptOf({ url: web.url, recipe: [{ click: { text: '{item}' } }] }, { input: { item: ' ' } });
  expect(outcome).toMatchObject({ sent: false, failure: { class: 'invalid_input' } });
  expect(web.requests).toEqual([]);
});

test('rows that come by a long chain of requests are all read', async () => {
  const web = await site({
    '/': `<ul id=list></ul><script>(async () => { for (let n = 0; n < 10; n++) list.innerHTML += await (await fetch('/row?' + n)).text() })()</script>`,
    '/row': () => sleep(400, '<li>row'),
  });
  const outcome = await attemptOf({ url: web.url, recipe: [{ readList: { css: 'li', fields: { text: {} } } }] });
  expect(outcome).toMatchObject({ result: Array(10).fill({ text: 'row' }) });
});

test('a page that never stops polling is still read', async () => {
  const web = await site({ '/': '<p>Open</p><script>setInterval(() => fetch("/news"), 30)</script>', '/news': 'none' });
  expect(await attemptOf({ url: web.url, recipe: [{ readText: { css: 'p' } }] })).toMatchObject({ result: 'Open' });
});

test('a missing Chromium is route_unavailable, with the command that installs it', async () => {
  const settings = { browser: { executable: './no-chromium' } };
  expect(await attemptOf({ url: 'http://127.0.0.1:1', recipe: order }, { ...write, settings })).toMatchObject({
    sent: false,
    mayHaveApplied: false,
    failure: { class: 'route_unavailable', message: expect.stringMatching(/no-chromium.*install it with: \w+/) },
  });
});

test('a driver that says "done" without a commit is not believed', async () => {
  const web = await site({ '/': form });
  const request = requestFor({ url: web.url, instruction: 'Order tea' }, write);
  expect(await inNewBrowser(request, async () => ({ ok: true, result: 'I ordered it' }))).toMatchObject({
    ok: false,
    mayHaveApplied: false,
    failure: { message: 'no action committed the write' },
  });
});

test('a blocked beacon casts no doubt on a write, but a blocked script request does: it may have been the write', async () => {
  const elsewhere = await site({});
  const page = (tell: string) => `<button onclick="${tell}; fetch('/order', { method: 'POST' })
    .then(() => document.body.append('Thank', ' you'))">Order</button>`;
  const web = await site({
    '/beacon': page(`navigator.sendBeacon('${elsewhere.url}/seen', 'x')`),
    '/fetch': page(`fetch('${elsewhere.url}/pay', { method: 'POST' })`),
    '/order': 'ok',
  });
  const recipe = [order[0], { expect: { text: 'Thank you' } }];
  expect(await attemptOf({ url: `${web.url}/beacon`, recipe }, write)).toMatchObject({ ok: true });
  expect(await attemptOf({ url: `${web.url}/fetch`, recipe }, write)).toMatchObject(unknown('/pay was blocked'));
  expect(elsewhere.requests).toEqual([]);
});

test("a blocked beacon to the account's own host may have been the write, whatever the page then says", async () => {
  const api = await site({ '/order': 'ok' });
  const web = await site({
    '/': `<button onclick="navigator.sendBeacon('${api.url}/order', 'tea'); location = '/done'">Order</button>`,
    '/done': 'Thank you',
  });
  const setup = { ...write, secretHosts: [web.host, api.host] };
  const outcome = await attemptOf({ url: web.url, hosts: [web.host], recipe: order }, setup);
  expect(outcome).toMatchObject(unknown('/order was blocked'));
  expect(api.requests).toEqual([]);
});

test.each([
  [{}, 'give a `recipe`, an `instruction`, or both'],
  [{ recipe: [{ commit: true }] }, 'an action is one of goto'],
  [{ recipe: [{ press: 'Tab', click: { text: 'Go' } }] }, 'click and press are two actions'],
  [{ recipe: [{ click: { text: 'Go', css: 'a' } }] }, 'not text and css'],
  [{ recipe: [{ click: { text: 'Go', name: 'Go' } }] }, '`name` goes with `role`'],
  [{ recipe: [{ click: { lable: 'Go' } }] }, 'lable'],
  [{ recipe: [{ fill: { label: 'Item', value: { item: null } } }] }, 'put quotes around'],
  [{ recipe: [{ expect: { text: '{$secret}' } }] }, 'may stand only in'],
  [{ recipe: [{ expect: { text: 'Hi' }, commit: true }] }, 'cannot commit'],
  [{ recipe: [...order, { press: 'Tab', optional: true }] }, 'only an action before `commit`'],
])('a faulty route is refused at load: %j', (browser, words) => {
  const issues = browserSchema.safeParse({ url: 'https://shop.example', ...browser }).error?.issues;
  expect(issues?.map(({ message }) => message).join()).toContain(words);
});

test('a recipe that writes must commit, and one that reads may not', () => {
  const problem = (effect: string, recipe: object[]) =>
    routeSchema.safeParse({ id: 'a', does: 'b', effect, priceUsd: 0, browser: { url: 'https://a.example', recipe } })
      .error?.issues[0];
  expect(problem('write', [{ press: 'Enter' }])?.path).toEqual(['browser', 'recipe']);
  expect(problem('read', order)?.path).toEqual(['browser', 'recipe', 0, 'commit']);
  expect(problem('write', order)).toBeUndefined();
});
