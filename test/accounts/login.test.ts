// `byway login`, and what is said of an account that cannot sign in.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { catalogFrom } from '../../src/catalog/open.js';
import { byway } from '../support/command.js';
import { httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { readLogin, startLogin, startProvider } from './provider.js';

type Provider = Awaited<ReturnType<typeof startProvider>>;

function project(provider: Provider, oauth2: object = {}, files: object = {}) {
  const routes = [httpRoute(provider.url, 'api', { account: 'me' })];
  const job = { steps: [{ id: 'get', do: 'get thing' }] };
  return folder({ 'byway.yaml': { accounts: { me: provider.account(oauth2) }, routes }, 'job.json': job, ...files });
}

test('an account asks for `byway login` until that has run, and then works', async () => {
  const provider = await startProvider();
  const oauth2 = { clientSecret: 'env:CLIENT', scopes: ['a', 'b'], authorizeParams: { access_type: 'offline' } };
  const options = { cwd: project(provider, oauth2), env: { CLIENT: 'GOCSPX-a_b.c' } };
  for (const args of [['check', 'job.json'], ['doctor'], ['run', 'job.json']]) {
    const { code, stdout } = await byway(args, options);
    expect([code, stdout]).toEqual([1, expect.stringContaining('byway login me')]);
  }
  const { address, done } = await startLogin(['me'], options);
  const query = Object.fromEntries(address.searchParams);
  expect(query).toMatchObject({ scope: 'a b', access_type: 'offline', code_challenge_method: 'S256' });
  expect((await fetch(`${query.redirect_uri}?code=forged&state=other`)).status).toBe(400);
  await fetch(address);
  const { code, stdout, stderr } = await done;
  expect([code, readLogin(options.cwd).refreshToken]).toEqual([0, provider.grant.refresh]);
  expect(statSync(join(options.cwd, 'login.json')).mode & 0o777).toBe(0o600);
  expect(provider.requests.at(-1)?.headers.authorization).toBe(`Basic ${btoa('my.app-1:GOCSPX-a_b.c')}`);
  for (const token of provider.issued) expect(stdout + stderr).not.toContain(token);
  expect([(await byway(['run', 'job.json'], options)).code, provider.grant.refreshes]).toEqual([0, 0]);
  expect([(await byway(['doctor'], options)).code, provider.grant.refreshes]).toEqual([0, 1]);
});

test("over SSH the last page's address is pasted; a public client has no secret; Slack nests a person's tokens", async () => {
  const provider = await startProvider({
    reply: (user) => ({ ok: true, access_token: 'of-the-bot', authed_user: user }),
  });
  const cwd = project(provider, { redirectUri: 'https://localhost/back' });
  const { address, child, done } = await startLogin(['me'], { cwd });
  const landed = (await fetch(address, { redirect: 'manual' })).headers.get('location');
  child.stdin.write(`something else\n${landed}\n`);
  expect((await done).code).toBe(0);
  expect(readLogin(cwd)).toMatchObject({ refreshToken: provider.grant.refresh, accessToken: provider.grant.access });
  const { headers, body } = provider.requests.at(-1) ?? {};
  expect([headers?.authorization, new URLSearchParams(body).get('client_id')]).toEqual([undefined, 'my.app-1']);
});

test('a refusal, and a short token with no refresh token, leave the earlier login', async () => {
  const provider = await startProvider({ reply: (tokens) => ({ ...tokens, refresh_token: undefined }) });
  const earlier = provider.login('kept');
  const cwd = project(provider, {}, { 'login.json': earlier });
  const denied = await startLogin(['me'], { cwd });
  denied.child.stdin.write(`http://127.0.0.1/?error=access_denied&state=${denied.address.searchParams.get('state')}\n`);
  expect(await denied.done).toMatchObject({ code: 2, stderr: expect.stringContaining('(access_denied)') });
  const short = await startLogin(['me'], { cwd });
  await fetch(short.address);
  expect(await short.done).toMatchObject({ code: 2, stderr: expect.stringContaining('offline_access') });
  expect(readLogin(cwd)).toEqual(earlier);
});

test('a token that never ends needs no refresh token, and asks for `byway login` once it is refused', async () => {
  const provider = await startProvider({ reply: ({ access_token }) => ({ access_token }) });
  const cwd = project(provider);
  const { address, done } = await startLogin(['me'], { cwd });
  await fetch(address);
  expect([(await done).code, (await byway(['run', 'job.json'], { cwd })).code]).toEqual([0, 0]);
  provider.revokeAccess();
  expect((await byway(['run', 'job.json'], { cwd })).stdout).toContain('`byway login me`');
});

test('nobody is sent to sign in for nothing', async () => {
  const provider = await startProvider();
  const refusal = async (cwd: string, ...args: string[]) => (await byway(['login', ...args], { cwd })).stderr;
  const used = project(provider, {}, { 'login.json': 'a-client-secret' });
  expect(await refusal(used, 'me')).toContain('add --replace');
  expect(readFileSync(join(used, 'login.json'), 'utf8')).toBe('a-client-secret');
  expect(await refusal(used, 'you')).toContain('there is no account you. You can sign in to me');
  expect(await refusal(project(provider, { clientSecret: 'env:UNSET' }), 'me')).toContain('env:UNSET is missing');
  const busy = project(provider, { redirectUri: `${provider.url}/back` });
  expect(await refusal(busy, 'me')).toContain('cannot listen at');
  expect([existsSync(join(busy, 'login.json')), provider.requests]).toEqual([false, []]);
});

const OAUTH2 = { authorizeUrl: 'https://id.example/a', tokenUrl: 'https://id.example/t', clientId: 'c' };
const withLogin = (keys: object, secret = 'file:login') => ({ secret, auth: { oauth2: { ...OAUTH2, ...keys } } });

test.each([
  [withLogin({}, 'env:REFRESH'), /me\.secret.*cannot be kept in a variable.*`byway login me`/],
  [{ auth: { oauth2: OAUTH2 } }, /needs a `secret`/],
  [withLogin({ clientId: undefined, clientid: 'c' }), /oauth2\.clientid: unknown key; the nearest is "clientId"/],
  [withLogin({ clientSecret: 'file:login' }), /clientSecret.*another place/],
  [withLogin({ tokenUrl: 'https://other.example/t' }), /tokenUrl.*`hosts`/],
  [withLogin({ redirectUri: 'http://id.example/back' }), /redirectUri.*loopback/],
  [withLogin({ authorizeParams: { state: 'x' } }), /state.*itself/],
  [withLogin({ authorizeUrl: undefined, clientSecret: 'env:C' }), /clientSecret.*goes with `authorizeUrl`/],
  [{ secret: 'env:A', auth: { basic: 'me', password: 'x' } }, /password.*goes with/],
  [{ secret: 'env:A', auth: { sigv4: { service: 's3', region: 'r' } } }, /remove `secret`/],
  [{ hosts: [], auth: { sigv4: { service: 's3', region: 'r' } } }, /needs `hosts`/],
])('the account %j is refused', async (account, message) => {
  const accounts = JSON.parse(JSON.stringify({ me: { hosts: ['id.example'], ...account } }));
  await expect(catalogFrom({ accounts }, '.')).rejects.toThrow(message);
});
