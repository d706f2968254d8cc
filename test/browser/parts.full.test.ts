// A page shows only as much of a list as fits on it.
import { expect, test } from 'vitest';
import { embedded, httpRoute } from '../support/engine.js';
import { attemptOf, refOf, sessionAt, site } from './support.js';
import { GRID_ROWS, WIDGET_PAGES } from './widgets.js';

const table = (...items: string[]) =>
  `<table><thead><tr><th>item<tbody>${items.map((item) => `<tr><td>${item}`).join('')}</table>`;
const readTable = { readTable: { role: 'table' } };
const readList = (name: string) => ({
  readList: { css: 'tbody tr', fields: { item: { css: 'td' } }, next: { role: 'link', name } },
});
const listing = (url: string, read: object) => ({
  id: 'web',
  does: 'list orders',
  effect: 'read',
  priceUsd: 0,
  browser: { url, recipe: [read] },
});

test('a part fails with the line to add, unless the step or the recipe asks for no more', async () => {
  const web = await site({ '/': `${table('milk', 'rice')}<a href=/2>Next ›</a>`, '/2': table('tea') });
  const read = (more: object, route: object = {}, input = {}) =>
    attemptOf({ url: web.url, recipe: [{ readTable: { role: 'table', ...more } }] }, { route, input });
  expect(await read({})).toMatchObject({
    failure: { class: 'wrong_output', message: expect.stringContaining('Add `next: { role: link, name: "Next ›" }`') },
  });
  expect(await read({ next: { role: 'link', name: 'Next ›' } })).toMatchObject({ result: { length: 3 }, whole: true });
  expect(await read({}, { result: '$body.item' }, { limit: 2 })).toMatchObject({ result: ['milk', 'rice'] });
  expect(await read({}, { result: '$body^(item)' }, { limit: 2 })).toMatchObject({
    failure: { class: 'wrong_output' },
  });
  expect(await read({ first: '{n}' }, {}, { n: 'all' })).toMatchObject({ failure: { class: 'invalid_input' } });
});

const OURS = `<h2>Orders</h2>${table('milk', 'rice').replace('<table', '<table id=ours')}`;
const NEWS = '<h2>News</h2><ul><li>Rain<li>Sun</ul>';
const NEXT = '<a href=/2>Next</a>';
const SIGNS: [page: string, partial: string | undefined][] = [
  [OURS + NEXT, 'has "Next"'],
  [`${OURS}<a rel=next href=/2>2</a>`, 'has "2"'],
  [`<link rel=next href=/2>${OURS}`, 'rel=next'],
  [`${OURS}<span style="cursor:pointer">Load more</span>`, 'has "Load more"'],
  [`${OURS}<button>Show 15 remaining orders</button>`, 'has "Show 15 remaining orders"'],
  [`${OURS}<button><svg class="lucide-chevron-right"></svg></button>`, 'has "Next"'],
  [`${OURS}<form><input><button><svg class="arrow-right"></svg></button></form>`, undefined],
  [OURS.replace('rice', 'rice <button><svg class="chevron-right"></svg></button>'), undefined],
  [`${OURS}<a href=/all>View all</a>`, 'has "View all"'],
  [`${OURS}<nav><b>1</b> <a href=/2>2</a> <a href=/3>3</a></nav>`, 'a page 2'],
  [`${OURS}<nav><a href=/1>1</a> <b>2</b></nav>`, 'did not begin on its first page'],
  [`${OURS}<p>Showing 1–2 of 1,025</p>`, 'says "Showing 1–2 of 1,025"'],
  [`<p>25 results</p>${OURS}`, 'says "25 results"'],
  [OURS.replace('<table', '<table aria-rowcount=26'), '2 of its 25 rows'],
  [`${OURS}<div><ul><li>Ten a page<li>All on one</ul>${NEXT}</div>`, 'has "Next"'],
  [`${OURS}<aside>${NEWS}</aside>${NEXT}`, 'has "Next"'],
  [`<body class=scroll-disabled>${OURS}${NEXT}`, 'has "Next"'],
  [NEWS + OURS + NEXT, 'has "Next"'],
  [`${OURS}<button disabled>Next</button><li class="page disabled">${NEXT}</li>`, undefined],
  [`${OURS}<p>Showing 1–2 of 2</p>`, undefined],
  [`${OURS}<section>${NEWS}${NEXT}<p>Page 1 of 9</section>`, undefined],
  [OURS + NEWS + NEXT, undefined],
  [table('tea') + NEXT + OURS, undefined],
  [OURS.replace('milk', 'milk <button>Show more</button>'), undefined],
  [`<nav><button>More</button></nav>${OURS}`, undefined],
];

test('a pager, a "more" control or a count shows a part, unless it is disabled or belongs to something else', async () => {
  const web = await site({ '/': ({ url }) => SIGNS[Number(url.split('=')[1] ?? 0)]?.[0] });
  const session = await sessionAt(web.url);
  for (const [index, [page, partial]] of SIGNS.entries()) {
    await session.act({ goto: `/?page=${index}` });
    await session.act(
      index % 2 ? { readTable: { css: '#ours' } } : { readList: { css: '#ours tbody tr', fields: { item: {} } } },
    );
    expect.soft(session.extent.partial, page).toEqual(partial && expect.stringContaining(partial));
  }
  await session.act({ goto: '/' });
  expect(await session.act({ readTable: { css: '#ours', first: 'page' } })).toHaveLength(2);
  expect(session.extent).toEqual({});
  await session.act({ readTable: { css: '#ours', next: { text: 'Onward' } } });
  expect(session.extent).toMatchObject({ partial: 'its page has "Next"', whole: false });
});

/** It draws ten of sixty equal rows, in elements that it uses again, and states neither their number nor their places. */
const VIRTUAL = `<div id=box style="height:160px;overflow:auto"><div style="height:1200px;position:relative">
  ${'<p style="position:absolute;margin:0;height:20px">same</p>'.repeat(10)}</div></div><script>
  const draw = () => box.querySelectorAll('p').forEach((p, n) => { p.style.top = (Math.min(50, Math.floor(box.scrollTop / 20)) + n) * 20 + 'px'; });
  box.onscroll = () => setTimeout(draw, 30);
  draw();</script>`;

/** It asks for ten more rows when its end comes into view, after as many milliseconds as its address says. */
const ENDLESS = `<div id=list></div><div id=end style="height:1px"></div><footer style="height:900px"></footer><script>
  const query = new URLSearchParams(location.search);
  let isBusy;
  async function load() {
    const reply = await fetch('/rows' + location.search + '&from=' + list.children.length);
    if (reply.ok) list.innerHTML += await reply.text();
    isBusy = false;
  }
  new IntersectionObserver(([{ isIntersecting }]) => {
    if (!isIntersecting || isBusy || !list.children.length) return;
    isBusy = true;
    setTimeout(load, list.children.length === 10 ? query.get('delay') : 0);
  }).observe(end);
  load();</script>`;

test('virtual grids and endless lists are read to their end, or say why not', async () => {
  const web = await site({
    ...WIDGET_PAGES,
    '/virtual': VIRTUAL,
    '/endless': ENDLESS,
    '/huge': `<script>(onscroll = () => document.documentElement.insertAdjacentHTML('beforeend', '<p>row'.repeat(2600)))()</script>`,
    '/rows': ({ url }, response) => {
      const query = new URL(url, 'http://site').searchParams;
      const from = Number(query.get('from'));
      if (query.get('breaks') === String(from)) return response.writeHead(500).end();
      const numbers = Array.from({ length: from < Number(query.get('total')) ? 10 : 0 }, (_, n) => from + n);
      return numbers.map((number) => `<p style="height:100px">${number}</p>`).join('');
    },
  });
  const session = await sessionAt(`${web.url}/grid`);
  const read = async (goto: string, more: object = {}) => {
    await session.act({ goto });
    const body = await session.act({ readList: { css: 'p', fields: { text: {} }, ...more } });
    return { texts: (body as { text: string }[]).map(({ text }) => text), ...session.extent };
  };
  const upTo = (length: number) => Array.from({ length }, (_, n) => String(n));
  expect(await session.act({ readTable: { ref: refOf(await session.snapshot(), 'grid') } })).toEqual(GRID_ROWS);
  expect(session.extent.partial).toBeUndefined();
  expect(await read('/virtual')).toEqual({ texts: Array(60).fill('same'), whole: false });
  // Only a silence shows where such a list ends, so it never proves a write absent.
  expect(await read('/endless?total=30&delay=2500', { next: { text: 'More' } })).toEqual({
    texts: upTo(30),
    whole: false,
  });
  expect(await read('/endless?total=1e9', { first: 25 })).toEqual({ texts: upTo(25), cutAt: 25 });
  expect((await read('/endless?total=30&breaks=10')).partial).toMatch(/GET .*rows was answered with HTTP 500/);
  expect((await read('/huge')).partial).toBe('it has more than 5000 rows');
});

test('a list that GraphQL answered with errors is neither whole nor empty', async () => {
  const web = await site({
    '/': `<div id=list></div><div id=end style="height:1px"></div><script>
      new IntersectionObserver(async ([{ isIntersecting }]) => {
        if (!isIntersecting) return;
        const body = JSON.stringify({ query: '{ rows(from: ' + list.children.length + ') }' });
        const { data } = await (await fetch('/graphql' + location.search, { method: 'POST', body })).json();
        list.innerHTML += '<p style="height:100px">row'.repeat(data?.rows ?? 0);
      }).observe(end)</script>`,
    '/graphql': ({ url, body }) =>
      body.includes(`from: ${url.split('=')[1]})`) ? { errors: [{ message: 'Slow down' }] } : { data: { rows: 20 } },
  });
  const session = await sessionAt(`${web.url}/?breaks=20`);
  const read = { readList: { css: 'p', fields: { text: {} } } };
  await session.act(read);
  expect(session.extent.partial).toMatch(/scrolled.*GraphQL errors/);
  await session.act({ goto: '/?breaks=0' });
  await expect(session.act(read)).rejects.toThrow(/nothing was found.*GraphQL errors/);
});

test.each([
  ['one table does not prove', readTable, 'waiting', 1],
  ['a list whose next ran out proves', readList('Onward'), 'succeeded', 2],
])('as a confirm, %s that a lost write is absent', async (_, read, status, sends) => {
  const saved: string[] = [];
  const web = await site({
    '/': `${table('milk')}<a href=/2>Onward</a>`,
    '/2': () => table('rice', ...saved),
    '/order': ({ body }, response) => {
      if (web.writes().length === 1) return response.socket?.destroy();
      saved.push(JSON.parse(body).item);
      return { item: saved[0] };
    },
  });
  const order = httpRoute(web.url, 'order', { does: 'place order', effect: 'write', input: { item: 'string' } });
  const { run } = await embedded({ routes: [order, listing(web.url, read)] });
  const confirm = { do: 'list orders', found: '$output[item = $key]', absentAfterSeconds: 1 };
  const step = { id: 'order', do: 'place order', effect: 'write', input: { item: '{% $key %}' }, confirm };
  const receipt = await run({ steps: [step] });
  expect([receipt.status, web.writes().length]).toEqual([status, sends]);
});

test('after a commit, a list that scrolling could lengthen is not verified', async () => {
  const web = await site({
    '/': ({ url }) => `<form method=post action="/done${url.slice(1)}"><button>Order</button></form>`,
    '/done': ({ url }) => {
      const grows = `<script>onscroll = () => document.body.insertAdjacentHTML('beforeend', '<p>more')</script>`;
      return `<h1>Thanks</h1>${'<p style="height:500px">row'.repeat(3)}${url.includes('endless') ? grows : ''}`;
    },
  });
  const recipe = [
    { click: { role: 'button' }, commit: true },
    { expect: { text: 'Thanks' } },
    { readList: { css: 'p', fields: { text: {} } } },
  ];
  const order = (kind: string, route = {}) =>
    attemptOf({ url: `${web.url}/?${kind}`, recipe }, { effect: 'write', route });
  const doubted = { ok: true, unverified: expect.stringContaining('not scrolled') };
  expect(await order('endless')).toMatchObject(doubted);
  expect(await order('endless', { result: '{ "orders": $body }' })).toMatchObject(doubted);
  const plain = await order('plain');
  expect(plain).toMatchObject({ ok: true, result: { length: 3 } });
  expect(plain).not.toHaveProperty('unverified');
});

test('the rows of a later page are not the first rows', async () => {
  const url = (await site({ '/': `${table('tea', 'jam')}<nav><a href=/1>1</a> <b>2</b></nav>` })).url;
  const read = (more: object, input = {}) =>
    attemptOf({ url, recipe: [{ readTable: { role: 'table', ...more } }] }, { input });
  const failure = { class: 'wrong_output', message: expect.stringContaining('did not begin on its first page') };
  expect(await read({ first: 2 })).toMatchObject({ failure });
  expect(await read({}, { limit: 2 })).toMatchObject({ failure });
  expect(await read({ first: 1 }, { page: 2 })).toMatchObject({ result: [{ item: 'tea' }] });
});
