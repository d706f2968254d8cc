// The secret as a user name, in a body and in a form.
import { expect, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { everythingIn } from '../secrets/support.js';
import { embedded } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { serve } from '../support/server.js';

const SECRET = 'sk_$&"<0123456789>+';
const ROUTE = { id: 'r', does: 'call', effect: 'read', priceUsd: 0, account: 'me', input: { note: 'string' } };
const NOTE = '{% $input.note %}';

async function call(http: object, account: object = {}, secret = SECRET) {
  const elsewhere = await serve(() => ({}));
  const { url, host, requests } = await serve(({ path, body, headers }, response) =>
    path === '/moved'
      ? response.writeHead(307, { location: elsewhere.url }).end()
      : { body, by: headers.authorization },
  );
  const me = { secret: `file:${folder({ secret })}/secret`, hosts: [host], auth: 'none', ...account };
  const { path = '/', ...rest } = http as { path?: string };
  const routes = [{ ...ROUTE, http: { method: 'POST', url: url + path, ...rest } }];
  const { run, home } = await embedded({ accounts: { me }, routes });
  const receipt = await run({ steps: [{ id: 'a', do: 'call', input: { note: '{$secret}' } }] });
  expect([everythingIn(home).includes('0123456789'), elsewhere.requests]).toEqual([false, []]);
  return { receipt, requests };
}

test.each([
  [{ basic: '{$secret}' }, `${SECRET}:`],
  [{ basic: '{$secret}', password: 'X' }, `${SECRET}:X`],
])('%j sends the secret as the user name', async (auth, login) => {
  const { receipt, requests } = await call({}, { auth });
  expect(requests[0]?.headers.authorization).toBe(`Basic ${btoa(login)}`);
  expect(receipt.output).toMatchObject({ by: 'Basic [secret]' });
});

test('the route places the secret in a body or a form, and an input that asks for it stays text', async () => {
  const json = await call({ body: { login: { keys: ['k={$secret}'] }, note: NOTE } });
  expect(JSON.parse(String(json.requests[0]?.body))).toEqual({ login: { keys: [`k=${SECRET}`] }, note: '{$secret}' });
  const form = await call({ form: { key: '{$secret}', note: NOTE } });
  expect(Object.fromEntries(new URLSearchParams(form.requests[0]?.body))).toEqual({ key: SECRET, note: '{$secret}' });
  const xml = await call({ query: { note: NOTE }, headers: { 'Content-Type': 'text/xml' }, body: '<k>{$secret}</k>' });
  expect(xml.requests[0]?.body).toBe('<k>sk_$&#38;&#34;&#60;0123456789&#62;+</k>');
  const whole = await call({ body: '{% $input %}' }, { auth: 'bearer' });
  expect(whole.requests[0]?.body).toBe('{"note":"{$secret}"}');
});

test('a body with the secret goes only to `hosts`, and a secret that does not fit is not sent', async () => {
  const body = { key: '{$secret}', note: NOTE };
  expect((await call({ body, path: '/moved' })).receipt.status).toBe('failed');
  for (const [{ receipt, requests }, cause] of [
    [await call({ body }, { hosts: ['other.example'] }), "not in the account's `hosts`"],
    [await call({ body }, {}, '{"token":"0123456789abc"}'), 'is a JSON object'],
    [await call({ body }, {}, '{% "0123456789" %}'), 'taken for an expression'],
    [await call({}, { auth: { basic: '{$secret}' } }, 'a:0123456789'), 'has a colon'],
  ] as const) {
    expect([requests, receipt.failure?.message]).toEqual([[], expect.stringContaining(cause)]);
  }
});

test('an expression cannot hold the secret', async () => {
  const http = { method: 'POST', url: 'https://a.example', body: { key: '{% "{$secret}" & $input.note %}' } };
  await expect(catalogFrom({ accounts: { me: {} }, routes: [{ ...ROUTE, http }] }, '.')).rejects.toThrow(
    'an expression cannot read the secret',
  );
});
