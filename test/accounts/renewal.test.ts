// A kept token that is refused is renewed once, and a write goes again only where that is safe.
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { serveMcp } from '../sources/mcp-server.js';
import { embedded, httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { JSON_TYPE, startProvider } from './provider.js';

const says =
  (status: number, body: object = {}, headers: object = {}) =>
  (response: ServerResponse) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify(body));
const EXPIRED = { error: 'token_expired' };
const rule = (applied?: false) => ({
  failures: [{ when: '$body.error = "token_expired"', class: 'authentication', applied }],
});
const KEYED = { idempotency: { header: 'Idempotency-Key', seconds: 3600 } };

async function openWithRevokedToken(deny: ReturnType<typeof says>, effect: string, keys: object = {}) {
  const provider = await startProvider({ deny });
  const home = folder({ 'login.json': provider.login('kept') });
  provider.revokeAccess();
  const routes = [httpRoute(provider.url, 'api', { account: 'me', effect, ...keys })];
  const engine = await embedded({ accounts: { me: provider.account() }, routes }, home);
  return { ...engine, provider, job: { steps: [{ id: 'a', do: 'get thing', effect, attempts: 1 }] } };
}

test.each([
  ['a read after a 401', says(401), 'read', {}, 2],
  ['a read after a rule', says(200, EXPIRED), 'read', rule(), 2],
  ['a write after a 401', says(401), 'write', {}, 2],
  ['a write after a 403', says(403), 'write', {}, 2],
  ['a keyed write after a rule', says(400, EXPIRED), 'write', { ...rule(false), ...KEYED }, 2],
  ['no write after a 400 and a rule', says(400, EXPIRED), 'write', rule(false), 1],
  ['no write after a 200 and a rule', says(200, EXPIRED), 'write', rule(false), 1],
  ['no write after a 407', says(407), 'write', {}, 1],
  ['no write that may have been applied', says(401, EXPIRED), 'write', rule(), 1],
  ['no keyed write that was answered', says(200, EXPIRED), 'write', { ...rule(), ...KEYED }, 1],
])('the token is renewed, and repeats %s', async (_, deny, effect, keys, sends) => {
  const { provider, run, job } = await openWithRevokedToken(deny, effect, keys);
  const { status } = await run(job);
  expect([provider.grant.refreshes, provider.count('/api')]).toEqual([1, sends]);
  expect(status).toBe(sends === 2 ? 'succeeded' : 'waiting');
});

test.each([
  ['a header', says(403, {}, { 'x-ratelimit-remaining': '0' })],
  ['its body', says(403, { error: { message: 'Rate limit exceeded' } })],
])('a 403 that names a rate limit in %s renews nothing', async (_, deny) => {
  const { provider, run, job } = await openWithRevokedToken(deny, 'read');
  await run({ ...job, budget: { seconds: 1 } });
  expect([provider.count('/api') > 0, provider.count('/token')]).toEqual([true, 0]);
});

test('a right that is missing does not have every job rotate the login, while a 401 still does', async () => {
  const { provider, run, job } = await openWithRevokedToken(says(401), 'read');
  provider.quirks.api = (_seen, response) => says(403)(response);
  for (const key of ['a', 'b', 'c']) expect((await run(job, { key })).status).toBe('waiting');
  expect(provider.grant.refreshes).toBe(1);
  provider.quirks.api = undefined;
  provider.revokeAccess();
  expect([(await run(job, { key: 'd' })).status, provider.grant.refreshes]).toEqual(['succeeded', 2]);
});

test('a revoked grant asks for `byway login`, and the write is known not to be applied', async () => {
  const { provider, run, job } = await openWithRevokedToken(says(401), 'write');
  provider.grant.refresh = 'revoked';
  expect(JSON.stringify(await run(job))).toMatch(/run `byway login me`.*Nothing was applied/);
});

test('a list goes on from the page at which its token was refused', async () => {
  const { provider, run, job } = await openWithRevokedToken(says(401), 'read');
  provider.quirks.api = ({ url }, response) => {
    if (url.endsWith('page=2')) return [2];
    provider.revokeAccess();
    return says(200, [1], { link: `<${provider.url}/api?page=2>; rel="next"` })(response);
  };
  expect((await run(job)).output).toEqual([1, 2]);
  expect(provider.requests.filter(({ url }) => url === '/api')).toHaveLength(2);
});

test.each([
  ['initialize', 401, 'succeeded', 1],
  ['tools/call', 403, 'succeeded', 2],
  ['tools/call', 407, 'waiting', 1],
])('over MCP, a write whose %s gets a %i has the token renewed, and is %s', async (method, status, ending, calls) => {
  const provider = await startProvider();
  const home = folder({ 'login.json': provider.login('kept') });
  provider.revokeAccess();
  const server = await serveMcp({
    intercept: ({ seen, message, response }) =>
      message.method === method &&
      seen.headers.authorization !== `Bearer ${provider.grant.access}` &&
      says(status)(response),
  });
  const me = { ...provider.account(), hosts: ['127.0.0.1'] };
  const route = {
    id: 'book',
    does: 'book',
    effect: 'write',
    priceUsd: 0,
    account: 'me',
    mcp: { url: server.url, tool: 'book' },
  };
  const { run } = await embedded({ accounts: { me }, routes: [route] }, home);
  const receipt = await run({ steps: [{ id: 'a', do: 'book', effect: 'write' }] });
  expect([receipt.status, server.listCalls().length, provider.grant.refreshes]).toEqual([ending, calls, 1]);
});

async function openSource(state: 'due' | 'kept') {
  const provider = await startProvider();
  const home = folder({ 'login.json': provider.login(state) });
  provider.revokeAccess();
  const server = await serveMcp({
    intercept: ({ seen, response }) =>
      seen.headers.authorization !== `Bearer ${provider.grant.access}` && says(401)(response),
  });
  const me = { ...provider.account(), hosts: ['127.0.0.1'] };
  const sources = [{ id: 'desk', account: 'me', priceUsd: 0, mcp: { url: server.url } }];
  const book = async () => {
    const { run } = await embedded({ accounts: { me }, sources }, home);
    return run({ steps: [{ id: 'a', do: 'book', effect: 'write' }] });
  };
  return { provider, book };
}

test.each(['due', 'kept'] as const)("an MCP source's tools are listed with a new token for a %s one", async (state) => {
  const { provider, book } = await openSource(state);
  expect([(await book()).status, provider.grant.refreshes]).toEqual(['succeeded', 1]);
});

test('a listing whose grant was revoked names the account to sign in to', async () => {
  const { provider, book } = await openSource('due');
  provider.grant.refresh = 'revoked';
  expect(await book().then(JSON.stringify, String)).toContain('run `byway login me`');
});

test.each([
  ['a bare 429', says(429)],
  ['a 400 that names the limit', says(400, { error: 'invalid_grant', error_description: 'login rate exceeded' })],
  ['a 200 that names it', says(200, { ok: false, error: 'ratelimited' })],
])('%s from the token endpoint uses no attempt, and asks for no login', async (_, refuse) => {
  const { provider, run, job } = await openWithRevokedToken(says(401), 'read');
  const { refresh } = provider.grant;
  provider.grant.refresh = 'held back';
  provider.quirks.refuse = (response) => {
    if (provider.grant.refusals === 2) provider.grant.refresh = refresh;
    return refuse(response);
  };
  expect((await run(job)).status).toBe('succeeded');
});
