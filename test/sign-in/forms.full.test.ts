// The kinds of sign-in page that need no model.
import { expect, test } from 'vitest';
import { withModel } from '../agents/support.js';
import { site } from '../browser/support.js';
import { FORM, field, LIST, orderJob, PASSWORD, readAll, redirect, startShop, totp } from './support.js';

const noModel = () => 'no model is needed';
const form = (action: string, fields: string) =>
  `<form method="post" action="${action}">${fields}<button>Continue</button></form>`;

test('single sign-on with a name, a password and a code, of which two writes at once each get their own', async () => {
  const codes: string[] = [];
  const provider = await site({
    '/start': form('/name', '<input type="email" name="mail"><input type="password" aria-hidden="true">'),
    '/name': form('/password', '<input type="password" name="pw">'),
    '/password': (request) =>
      field(request, 'pw') === PASSWORD ? form('/code', '<input name="d" maxlength="1">'.repeat(6)) : 'No',
    '/code': ({ body }, response) => {
      const token = new URLSearchParams(body).getAll('d').join('');
      if (codes.includes(token) || totp.validate({ token }) === null) return response.writeHead(401).end();
      codes.push(token);
      return `${form(`${shop.url}/back`, '<input type="hidden" name="ticket" value="ok">')}<script>document.forms[0].submit()</script>`;
    },
  });
  const shop = await startShop(({ letIn }) => ({
    'GET /login': () => `${FORM}<a href="${provider.url}/start">Sign in with Acme</a>`,
    'POST /back': (_, response) => redirect(letIn(response), '/home'),
  }));
  const signIn = { user: 'ada@example.invalid', hosts: [provider.host], totp: 'env:SITE_TOTP' };
  const { run, home } = await withModel(shop.catalog(signIn, { recipe: [{ goto: `${provider.url}/later` }] }), noModel);
  const receipts = await Promise.all([run(orderJob('jam')), run(orderJob('figs'))]);
  expect(receipts.map(({ steps }) => steps[0]?.trail)).toEqual([['order'], ['order']]);
  expect(shop.orders.toSorted()).toEqual(['figs', 'jam', 'tea']);
  expect(provider.writes()[0]?.body).toBe('mail=ada%40example.invalid');
  expect(shop.countPosts()).toBe(0);

  expect((await run(LIST)).failure?.message).toContain("outside the route's hosts");
  expect(provider.requests.map(({ path }) => path)).not.toContain('/later');
  const stored = readAll(home);
  for (const hidden of [totp.secret.base32, ...codes]) expect(stored).not.toMatch(new RegExp(`\\b${hidden}\\b`));
});

test("a page that keeps its token in the browser's storage stays signed in", async () => {
  const shop = await startShop(() => ({
    'GET /login': `<input name="username"><input type="password"><button>Log in</button><script>
      document.querySelector('button').onclick = async () => {
        const query = 'mutation { signIn }';
        await fetch('/login', { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ query }) });
        localStorage.token = 'local-0123456789';
        sessionStorage.tab = 'mine';
        location.assign('/orders');
      };</script>`,
    'POST /login': () => ({}),
    'GET /orders': `<body><script>
      if (localStorage.token) document.body.append(localStorage.token + ' ' + sessionStorage.tab);
      else location.replace('/login')</script>`,
  }));
  const { run } = await withModel(shop.catalog(), noModel);
  for (const _ of [1, 2]) expect((await run(LIST)).output).toBe('[secret] mine');
  expect(shop.countPosts()).toBe(1);
});

test('a page that is no ordinary form is sent nothing until it has a recipe', async () => {
  const shop = await startShop(({ letIn }) => ({
    'GET /login': form('/login', '<input name="a"><input name="b">'),
    'POST /login': (request, response) =>
      field(request, 'a') === PASSWORD && totp.validate({ token: `${field(request, 'b')}` }) !== null
        ? redirect(letIn(response), '/home')
        : response.writeHead(401).end(),
  }));
  const { run } = await withModel(shop.catalog(), noModel);
  expect((await run(LIST)).failure).toMatchObject({
    class: 'route_unavailable',
    message: expect.stringContaining('give `signIn.recipe`'),
  });
  const recipe = [
    { fill: { css: '[name=a]', value: '{$secret}' } },
    { fill: { css: '[name=b]', value: '{$code}' } },
    { click: { role: 'button', name: 'Continue' } },
  ];
  expect((await run(LIST, shop.catalog({ recipe, totp: 'env:SITE_TOTP' }))).output).toContain('tea');
  expect(shop.countPosts()).toBe(1);
});

test.each<[string, Parameters<typeof site>[0]]>([
  [
    'a page that repeats a request after a 401',
    {
      'GET /login': `<input type="password" id=pw><button onclick="send().then(send)">Log in</button>
        <script>var send = () => fetch('/login', { method: 'POST', body: pw.value })</script>`,
      'POST /login': (_, response) => response.writeHead(401).end(),
    },
  ],
  [
    'a refusal that has no form and sets a cookie',
    { 'POST /login': (_, response) => response.setHeader('set-cookie', 'visit=1').end('Wrong password.') },
  ],
])('a refused password goes out once, despite %s', async (_, pages) => {
  const shop = await startShop(() => pages);
  const { run } = await withModel(shop.catalog(), noModel);
  for (const job of [LIST, orderJob('jam')]) expect((await run(job)).status).toBe('waiting');
  expect(shop.countPosts()).toBe(1);
});

const MUTATE = `fetch('/graphql', { method: 'POST', body: JSON.stringify({ query: 'mutation { markAllRead }' }) })`;
const appSending = (body: string) => `<input type="password" id=pw><button onclick="enter()">Log in</button><script>
  async function enter() {
    await fetch('/login', { method: 'POST', body: ${body} });
    document.body.textContent = 'Hello';
    ${MUTATE};
  }</script>`;

test.each([
  ['a single-page app', appSending('pw.value'), {}],
  ['an app that disguises the password', appSending('[...pw.value].reverse().join()'), {}],
  ['a site that asks for no code', FORM, { totp: 'env:SITE_TOTP' }],
  ['a page that submits a form by itself', FORM.replace('/login', '/login?to=/auto'), {}],
])('on landing, %s sends no write', async (_, page, signIn) => {
  const shop = await startShop(({ letIn }) => ({
    'GET /login': page,
    'POST /login': (_, response) => redirect(letIn(response), page.includes('/auto') ? '/auto' : '/home'),
    '/auto': `${form('/accept', '')}<script>setTimeout(() => document.forms[0].submit(), 50)</script>`,
  }));
  const { run } = await withModel(shop.catalog(signIn), noModel);
  const { status } = await run(LIST);
  expect(shop.writes().filter(({ path }) => !path.startsWith('/login'))).toEqual([]);
  if (!page.includes('/auto')) expect(status).toBe('succeeded');
});

test('on landing from a single sign-on, an app trades its ticket and sends no other write', async () => {
  const provider = await site({
    '/start': form('/password', '<input type="password" name="pw">'),
    '/password': (_, response) => redirect(response, `${shop.url}/back?code=ticket-123`),
  });
  const shop = await startShop(({ letIn }) => ({
    'GET /login': () => `<a href="${provider.url}/start">Sign in with Acme</a>`,
    'GET /back': `<script>${MUTATE}.catch(() => {})
      .then(() => fetch('/trade', { method: 'POST', body: location.search })).then(() => ${MUTATE})</script>`,
    'POST /trade': (_, response) => letIn(response).end(),
  }));
  const { run } = await withModel(shop.catalog({ hosts: [provider.host] }), noModel);
  expect((await run(LIST)).output).toContain('tea');
  expect(shop.writes().map(({ path }) => path)).toEqual(['/trade']);
});
