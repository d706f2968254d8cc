// A login's refresh token is spent once, and what comes for it is never lost.
import { lstatSync, mkdirSync, readFileSync, rmdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { everythingIn } from '../secrets/support.js';
import { byway, startByway } from '../support/command.js';
import { embedded, httpRoute } from '../support/engine.js';
import { folder } from '../support/folder.js';
import { JSON_TYPE, readLogin, startProvider } from './provider.js';

type Provider = Awaited<ReturnType<typeof startProvider>>;

const JOB = { steps: [{ id: 'get', do: 'get thing' }] };
const RUN = ['run', 'job.json', '--json'];

function catalogOf(provider: Provider, route: object = {}) {
  return {
    accounts: { me: provider.account() },
    routes: [httpRoute(provider.url, 'api', { account: 'me', ...route })],
  };
}

function project(provider: Provider, login: unknown = provider.login('due')) {
  return folder({ 'byway.yaml': catalogOf(provider), 'job.json': JOB, 'login.json': login });
}

/** Has the provider hold its reply back after it has rotated the token. */
function holdReply(provider: Provider) {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  provider.quirks.reply = (tokens) => released.then(() => tokens);
  return { release, rotated: () => vi.waitFor(() => expect(provider.grant.refreshes).toBe(1), 60_000) };
}

test('processes with stores of their own renew once between them, and no token is stored or shown', async () => {
  const provider = await startProvider({
    reply: (tokens) => sleep(300, tokens),
    api: () => ({ echo: provider.issued.slice(-2) }),
  });
  const cwd = project(provider);
  const runs = await Promise.all(['a', 'b', 'c'].map((home) => byway([...RUN, '--home', `homes/${home}`], { cwd })));
  runs.push(await byway([...RUN, '--home', 'homes/d'], { cwd }));
  expect(runs.map(({ json }) => json.output)).toEqual(Array(4).fill({ echo: ['[secret]', '[secret]'] }));
  expect(provider.grant).toMatchObject({ refreshes: 1, refusals: 0, refresh: readLogin(cwd).refreshToken });
  expect(statSync(join(cwd, 'login.json')).mode & 0o777).toBe(0o600);
  const seen = everythingIn(join(cwd, 'homes')) + JSON.stringify(runs);
  for (const token of provider.issued) expect(seen).not.toContain(token);
});

test('items renew once, the new token is stored before it is used, and a link stays a link', async () => {
  const provider = await startProvider({
    api: () => ({ stored: readLogin(home).refreshToken === provider.grant.refresh }),
  });
  const home = folder({ 'real/token': `${provider.grant.refresh}\n` });
  symlinkSync('real/token', join(home, 'login.json'));
  const { run } = await embedded(catalogOf(provider), home);
  const { output } = await run({ steps: [{ ...JOB.steps[0], each: '[1..8]', concurrency: 8 }] });
  expect([output, provider.grant.refreshes]).toEqual([Array(8).fill({ stored: true }), 1]);
  expect(lstatSync(join(home, 'login.json')).isSymbolicLink()).toBe(true);
});

test.each([
  ['SIGINT', 'run', RUN],
  ['SIGINT', 'doctor', ['doctor']],
  ['SIGHUP', 'run', RUN],
] as const)('%s during `%s` waits for the rotated token', async (signal, _, args) => {
  const provider = await startProvider();
  const { release, rotated } = holdReply(provider);
  const cwd = project(provider);
  const { child, done } = startByway([...args], { cwd });
  await rotated();
  child.kill(signal);
  await sleep(200);
  release();
  expect((await done).code).not.toBe(0);
  expect([readLogin(cwd).refreshToken, provider.count('/api')]).toEqual([provider.grant.refresh, 0]);
});

test('a timeout does not lose the rotated token', async () => {
  const provider = await startProvider({ reply: (tokens) => sleep(1200, tokens) });
  const home = folder({ 'login.json': provider.login('due') });
  const { run } = await embedded(catalogOf(provider, { timeoutSeconds: 1 }), home);
  expect((await run(JOB)).status).toBe('succeeded');
  expect(provider.grant).toMatchObject({ refreshes: 1, refusals: 0, refresh: readLogin(home).refreshToken });
});

test('cancelling does not lose the rotated token', async () => {
  const provider = await startProvider();
  const { release, rotated } = holdReply(provider);
  const { submit, service, home } = await embedded(
    catalogOf(provider),
    folder({ 'login.json': provider.login('due') }),
  );
  const { id } = (await submit(JOB)).receipt;
  const followed = service.follow(id);
  await rotated();
  await service.cancel(id, 'tester');
  setTimeout(release, 700);
  expect((await followed).status).toBe('cancelled');
  expect(readLogin(home).refreshToken).toBe(provider.grant.refresh);
});

test('after a crash in the gap, the lock is free, and the job and `doctor` ask for `byway login`', async () => {
  const provider = await startProvider();
  const { rotated } = holdReply(provider);
  const cwd = project(provider);
  const { child, done } = startByway(RUN, { cwd });
  await rotated();
  child.kill('SIGKILL');
  await done;
  const [again, doctor] = [await byway(RUN, { cwd }), await byway(['doctor'], { cwd })];
  expect([again.code, doctor.code]).toEqual([3, 1]);
  for (const { stdout } of [again, doctor]) expect(stdout).toMatch(/invalid_grant.*run `byway login me`/s);
});

test('a lost reply ends in a request for `byway login`', async () => {
  const provider = await startProvider({ reply: (_tokens, _seen, response) => response.destroy() });
  const { run } = await embedded(catalogOf(provider), folder({ 'login.json': provider.login('due') }));
  const receipt = await run(JOB);
  expect([receipt.status, JSON.stringify(receipt)]).toEqual(['waiting', expect.stringContaining('`byway login me`')]);
});

test('a secret that cannot be written is found out before the refresh token is spent', async () => {
  const provider = await startProvider();
  const home = folder({ 'login.json': provider.login('due') });
  // Root may write anywhere, but nobody can make a file where a folder is.
  mkdirSync(join(home, 'login.json.byway-draft'));
  const { run, answer } = await embedded(catalogOf(provider), home);
  const receipt = await run(JOB);
  expect(JSON.stringify(receipt)).toContain(`cannot write ${join(home, 'login.json')}`);
  expect([receipt.status, provider.count('/token')]).toEqual(['waiting', 0]);
  rmdirSync(join(home, 'login.json.byway-draft'));
  expect((await answer(receipt.id, 'retry')).status).toBe('succeeded');
});

test.each<[string, (tokens: Record<string, unknown>) => object]>([
  ['Slack', (tokens) => ({ ...tokens, ok: true, token_type: 'user' })],
  ['Salesforce', (tokens) => ({ ...tokens, expires_in: undefined, issued_at: '1', id_token: 'a.b.c' })],
  ['GitHub', (tokens) => ({ ...tokens, token_type: 'bearer', scope: '', refresh_token_expires_in: 15_897_600 })],
  ['Microsoft', (tokens) => ({ ...tokens, expires_in: '3599', ext_expires_in: 3599, id_token: 'a.b.c' })],
])('a reply like that of %s is stored, and serves the next job too', async (_, reply) => {
  const provider = await startProvider({ reply });
  const { run, home } = await embedded(catalogOf(provider), folder({ 'login.json': provider.login('due') }));
  expect([(await run(JOB)).status, (await run(JOB)).status]).toEqual(['succeeded', 'succeeded']);
  expect(provider.grant).toMatchObject({ refreshes: 1, refresh: readLogin(home).refreshToken });
});

test('where no new refresh token comes, as from Google, the old one is kept', async () => {
  const provider = await startProvider({ reply: (tokens) => ({ ...tokens, refresh_token: undefined }) });
  const login = provider.login('due');
  const { run, home } = await embedded(catalogOf(provider), folder({ 'login.json': login }));
  expect((await run(JOB)).status).toBe('succeeded');
  expect(readLogin(home)).toMatchObject({ refreshToken: login.refreshToken, accessToken: provider.grant.access });
});

test.each([
  [200, 'invalid_refresh_token', 'authentication'],
  [200, 'bad_refresh_token', 'authentication'],
  [200, 'internal_error', 'transient'],
  [400, 'temporarily_unavailable', 'transient'],
  [503, 'down', 'transient'],
])('a %i with the error %s is %s, and leaves the secret as it was', async (status, error, failureClass) => {
  const said = JSON.stringify({ ok: false, error, error_description: 'about old-refresh-token' });
  const provider = await startProvider({ refuse: (response) => response.writeHead(status, JSON_TYPE).end(said) });
  const { run, home } = await embedded(catalogOf(provider), folder({ 'login.json': 'old-refresh-token' }));
  const receipt = JSON.stringify(await run({ steps: [{ ...JOB.steps[0], attempts: 1 }] }));
  expect(receipt).toContain(`"${failureClass}"`);
  expect(receipt).toContain(`${error} (about [secret])`);
  expect(receipt.includes('byway login me')).toBe(failureClass === 'authentication');
  expect(readFileSync(join(home, 'login.json'), 'utf8')).toBe('old-refresh-token');
});

test('a command, a function and {$secret} get the access token, and never the refresh token', async () => {
  const provider = await startProvider();
  const home = folder({ 'login.json': provider.login('due') });
  const program = `require('fs').writeFileSync('given', process.env.TOKEN); console.log('{}')`;
  const shared = { effect: 'read', priceUsd: 0, account: 'me' };
  const routes = [
    { ...shared, id: 'cli', does: 'run', cli: { command: [process.execPath, '-e', program], secretEnv: 'TOKEN' } },
    { ...shared, id: 'url', does: 'call', http: { url: `${provider.url}/api?t={$secret}` } },
  ];
  const catalog = { accounts: { me: provider.account() }, routes };
  const { run } = await embedded(catalog, home);
  await run({ steps: [{ id: 'a', do: 'run' }] });
  expect(readFileSync(join(home, 'given'), 'utf8')).toBe(provider.grant.access);
  provider.revokeAccess();
  expect((await run({ steps: [{ id: 'a', do: 'call' }] })).status).toBe('succeeded');
  expect(provider.requests.at(-1)?.url).toBe(`/api?t=${provider.grant.access}`);

  const library = await import('../../src/library/index.js');
  const given: unknown[] = [];
  const accounts = { me: provider.account({}, `file:${join(home, 'login.json')}`) };
  const own = {
    ...shared,
    id: 'own',
    does: 'get thing',
    run: (_: unknown, context: { secret?: string }) => given.push(context.secret),
  };
  await library.run(JOB, { catalog: { accounts, routes: [own] } as never, home });
  expect(given).toEqual([provider.grant.access]);
});
