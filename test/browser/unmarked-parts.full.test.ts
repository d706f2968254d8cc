// Parts of a write that no `commit` marks.
import { expect, test } from 'vitest';
import { embedded } from '../support/engine.js';
import { attemptOf, site } from './support.js';

const post = (url: string) => `fetch('${url}', { method: 'POST', mode: 'no-cors' })`;
const COMMIT = { click: { role: 'button', name: 'Add' }, commit: true };

/** Runs a write whose `confirm` finds nothing, which by itself would let it be sent again. */
async function writeOn(page: string, recipe: object[]) {
  const shop = await site({
    '/': page,
    '/cart': 'Added',
    '/cut': (_, response) => response.socket?.destroy(),
    '/orders': () => [],
  });
  const { run } = await embedded({
    routes: [
      { id: 'web', does: 'place order', effect: 'write', priceUsd: 0, browser: { url: shop.url, recipe } },
      { id: 'api', does: 'list orders', effect: 'read', priceUsd: 0, http: { url: `${shop.url}/orders` } },
    ],
  });
  const confirm = { do: 'list orders', found: '$output[key = $key]', absentAfterSeconds: 0.1 };
  const { waiting } = await run({ steps: [{ id: 'order', do: 'place order', effect: 'write', confirm }] });
  return { question: waiting?.question, sent: shop.writes().map(({ path }) => path) };
}

test('a write that breaks off before an unmarked double click is partly applied', async () => {
  const rest = { doubleClick: { role: 'button', name: 'Order' }, timeoutSeconds: 0.1 };
  const { question, sent } = await writeOn(`<button onclick="${post('/cart')}">Add</button>`, [COMMIT, rest]);
  expect(sent).toEqual(['/cart']);
  expect(question).toContain('partly applied');
});

test("between two commits, turning a list's page sends nothing", async () => {
  const shop = await site({
    '/': `<button onclick="${post('/cart')}">Add</button><ul><li id=row>One</li></ul>
      <button onclick="${post('/order')}; row.textContent = 'Two'; this.remove()">Next</button>`,
    '/cart': 'Added',
    '/order': 'Ordered',
  });
  const readList = { css: 'li', fields: { name: {} }, next: { role: 'button', name: 'Next' } };
  await attemptOf({ url: shop.url, recipe: [COMMIT, { readList }, COMMIT] }, { effect: 'write' });
  expect(shop.writes().map(({ path }) => path)).toEqual(['/cart']);
});

test('a click whose first request was taken is not made again because its script broke off before the second', async () => {
  const page = `<button onclick="${post('/cart')}.then((reply) => reply.json()).then(() => ${post('/order')})">Add</button>`;
  const { question, sent } = await writeOn(page, [COMMIT, { expect: { text: 'Thank you' }, timeoutSeconds: 0.1 }]);
  expect(sent).toEqual(['/cart']);
  expect(question).toContain('never sent again without a person');
});

test('after the last commit, an unmarked action sends nothing, and what the commit delayed still goes out', async () => {
  const shop = await site({
    '/': `<button onclick="setTimeout(() => ${post('/cart')}, 1500)">Add</button><button onclick="${post('/order')}">Order</button>`,
    '/cart': 'Added',
    '/order': 'Ordered',
  });
  const recipe = [COMMIT, { click: { role: 'button', name: 'Order' } }];
  const outcome = await attemptOf({ url: shop.url, recipe }, { effect: 'write' });
  expect(shop.writes().map(({ path }) => path)).toEqual(['/cart']);
  expect(outcome).toMatchObject({
    mayHaveApplied: true,
    failure: { message: expect.stringContaining('must be a commit too') },
  });
});

test('a link that writes is not asked for again after it got a 5xx', async () => {
  const shop = await site({
    '/': `<button onclick="fetch('/vote').then(() => fetch('/vote'))">Add</button>`,
    '/vote': (_, response) => response.writeHead(502).end(),
  });
  expect(await attemptOf({ url: shop.url, recipe: [COMMIT] }, { effect: 'write' })).toMatchObject({
    mayHaveApplied: true,
  });
  expect(shop.requests.filter(({ path }) => path === '/vote')).toHaveLength(1);
});

test('a click whose first request was cut is not made again, although `confirm` finds no order', async () => {
  const page = `<button onclick="${post('/cut')}.then(() => ${post('/order')})">Add</button>`;
  const { question, sent } = await writeOn(page, [COMMIT]);
  expect(sent).toEqual(['/cut']);
  expect(question).toContain('may have been only its first part');
});
