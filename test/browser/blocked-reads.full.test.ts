// A page that could not read from its own site may hold other values than a person would have sent.
import { expect, onTestFinished, test } from 'vitest';
import { pretendPublic } from '../support/public-hosts.mjs';
import { attemptOf, site } from './support.js';

test('a blocked read from the site stops a write if an action caused it, and not if the page made it as it loaded', async () => {
  const web = await site({
    '/': `<script>const quote = (zip) => fetch('http://api.shop.test/postage/' + zip).catch(() => {}); quote('')</script>
      <input aria-label=Zip oninput="quote(this.value)"><form method=post action=/order><button>Order</button></form>`,
    '/order': 'Thanks',
  });
  onTestFinished(pretendPublic({ 'shop.test': { port: Number(new URL(web.url).port) } }).restore);
  const order = (...before: object[]) => {
    const recipe = [...before, { click: { role: 'button' }, commit: true }, { expect: { text: 'Thanks' } }];
    return attemptOf({ url: 'http://shop.test/', hosts: ['shop.test'], recipe }, { effect: 'write' });
  };
  expect(await order({ fill: { label: 'Zip', value: '10001' } })).toMatchObject({
    failure: { message: expect.stringMatching(/postage\/10001 was blocked: it is outside the route's hosts$/) },
    mayHaveApplied: false,
    remedy: expect.stringContaining('"api.shop.test"'),
  });
  expect(web.writes()).toEqual([]);
  expect(await order()).toMatchObject({ ok: true, notes: [expect.stringContaining('was blocked')] });
});
