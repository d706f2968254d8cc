// Parts of a write that no `commit` marks.
import { expect, test } from 'vitest';
import { embedded } from '../support/engine.js';
import { site } from './support.js';

const post = (url: string) => `fetch('${url}', { method: 'POST', mode: 'no-cors' })`;
const COMMIT = { click: { role: 'button', name: 'Add' }, commit: true };

/** Runs a write whose `confirm` finds nothing, which by itself would let it be sent again. */
async function writeOn(page: string, recipe: object[]) {
  const shop = await site({ '/': page, '/cart': 'Added', '/orders': () => [] });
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
