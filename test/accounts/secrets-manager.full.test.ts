// A login in a Secrets Manager that fails, lags, or is shared with another machine.
import { afterEach, expect, test, vi } from 'vitest';
import { embedded, httpRoute } from '../support/engine.js';
import { serve } from '../support/server.js';
import { JSON_TYPE, startProvider } from './provider.js';

const JOB = { steps: [{ id: 'get', do: 'get thing' }] };

afterEach(() => vi.unstubAllEnvs());

async function open() {
  const provider = await startProvider();
  const vault = { value: JSON.stringify(provider.login('due')), failingWrites: 0, lag: 0, staleReads: [] as string[] };
  const { url } = await serve(({ headers, body }, response) => {
    const { SecretString, VersionStages } = JSON.parse(body);
    if (String(headers['x-amz-target']).endsWith('GetSecretValue'))
      return { SecretString: vault.staleReads.pop() ?? vault.value, VersionId: 'v' };
    if (VersionStages) return {};
    if (vault.failingWrites-- > 0) return response.writeHead(400, JSON_TYPE).end('{"__type":"EncryptionFailure"}');
    Object.assign(vault, { value: SecretString, staleReads: Array(vault.lag).fill(vault.value) });
    return {};
  });
  vi.stubEnv('AWS_ENDPOINT_URL_SECRETS_MANAGER', url);
  const accounts = { me: provider.account({}, `secretsmanager:login-${provider.host.split(':')[1]}`) };
  const start = () => embedded({ accounts, routes: [httpRoute(provider.url, 'api', { account: 'me' })] });
  const run = async () => (await (await start()).run(JOB)).status;
  return { provider, vault, run };
}

test('a rotated token that could not be stored is not used, and the next attempt stores it', async () => {
  const { provider, vault, run } = await open();
  vault.failingWrites = 4;
  const storedAtUse: boolean[] = [];
  provider.quirks.api = () => storedAtUse.push(vault.value.includes(provider.grant.refresh));
  expect([await run(), provider.count('/token'), storedAtUse]).toEqual(['succeeded', 1, [true]]);
});

test('a read that lags behind the write does not have the old token spent again', async () => {
  const { provider, vault, run } = await open();
  vault.lag = 2;
  expect([await run(), await run(), provider.count('/token')]).toEqual(['succeeded', 'succeeded', 1]);
});

test('where another machine has just spent the token, what that one stores is taken', async () => {
  const { provider, vault, run } = await open();
  provider.grant.refresh = 'what-the-other-machine-got';
  provider.quirks.refuse = () => {
    setTimeout(() => Object.assign(vault, { value: JSON.stringify({ ...provider.login('kept'), issuedAt: 2 }) }), 50);
  };
  expect([await run(), provider.grant.refusals]).toEqual(['succeeded', 1]);
  expect(vault.value).toContain('what-the-other-machine-got');
});
