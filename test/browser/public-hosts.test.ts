// Which attempts the core lets fetch from hosts that are not named.
import { expect, onTestFinished, test, vi } from 'vitest';
import type { Transport } from '../../src/engine/transport.js';
import { embedded } from '../support/engine.js';
import { pretendPublic } from '../support/public-hosts.mjs';
import { serve } from '../support/server.js';

const read = { effect: 'read', priceUsd: 0, input: { 'text?': 'string' } };
const recipe = [{ fill: { label: 'Text', value: '{text}' } }];
const browser = { url: 'https://shop.example', recipe };
const routes = [
  { id: 'open-api', http: { url: 'https://api.example' } },
  { id: 'own-api', account: 'mine', http: { url: 'https://api.example' } },
  { id: 'command', cli: { command: ['cat', 'notes.txt'] } },
  { id: 'intranet', browser },
  { id: 'site', browser },
  { id: 'own-site', account: 'mine', browser },
  { id: 'site-by-model', browser: { ...browser, instruction: 'Enter {text}' } },
].map((route) => ({ ...read, does: route.id, ...route }));

test.each([
  ['open-api', 'site', '{% $steps.first %}', true],
  ['open-api', 'site-by-model', 'Hello', true],
  ['own-api', 'site', 'Hello', true],
  ['own-api', 'site', '{% $steps.first %}', false],
  ['own-api', 'site-by-model', 'Hello', false],
  ['command', 'site', '{% $steps.first %}', false],
  ['intranet', 'site', '{% $steps.first %}', false],
  ['open-api', 'own-site', 'Hello', false],
])('after %s, %s with the input %s: %s', async (first, second, text, allowed) => {
  vi.stubEnv('TOKEN', 'token-12345678');
  const accounts = { mine: { secret: 'env:TOKEN', hosts: ['api.example', 'shop.example'] } };
  const { service, run } = await embedded({ accounts, routes, models: { planner: {} } });
  const told: (boolean | undefined)[] = [];
  const transport: Transport = async ({ route, mayFetchPublic }) => {
    told.push(mayFetchPublic);
    return { ok: true, result: 'A result', fromPrivateHost: route.id === 'intranet' };
  };
  service.engine.ports.transport = async () => transport;
  const steps = [
    { id: 'first', do: first, input: first === 'intranet' ? { text: 'Hello' } : {} },
    { id: 'second', do: second, input: { text } },
  ];
  expect((await run({ steps })).status).toBe('succeeded');
  expect(told[1]).toBe(allowed);
});

test.each([
  ['Hello', true],
  ['{% $files."list.txt".text %}', false],
])('in a job with an input file, a site with the input %s: %s', async (text, allowed) => {
  const { service, run } = await embedded({ routes: routes.filter(({ id }) => id === 'site') });
  service.engine.ports.transport = async () => async (request) => ({
    ok: true,
    result: request.mayFetchPublic === true,
  });
  const job = { inputs: [{ name: 'list.txt' }], steps: [{ id: 'enter', do: 'site', input: { text } }] };
  expect((await run(job, { inputs: { 'list.txt': { bytes: Buffer.from('Private') } } })).output).toBe(allowed);
});

test.each([
  ['a public address', 'http://open.test/', true],
  ['loopback', 'LOOPBACK/', false],
  ['a name with a private address', 'http://inside.test/', false],
  ['a proxy, which hides the address', 'http://proxied.test/', false],
])('after an http route with no account has read from %s', async (_, url, allowed) => {
  const api = await serve(() => ({ name: 'Ada' }));
  const port = Number(new URL(api.url).port);
  const hosts = { 'open.test': { port }, 'proxy.test': { port }, 'inside.test': { port, answers: ['10.0.0.7'] } };
  onTestFinished(pretendPublic(hosts).restore);
  vi.stubEnv('http_proxy', url.includes('proxied') ? 'http://proxy.test' : '');
  const first = { ...read, id: 'api', does: 'api', http: { url: url.replace('LOOPBACK', api.url) } };
  const { service, run } = await embedded({ routes: [first, { ...read, id: 'site', does: 'site', browser }] });
  const { ports } = service.engine;
  const findTransport = ports.transport.bind(ports);
  const tell: Transport = async ({ mayFetchPublic }) => ({ ok: true, result: { allowed: mayFetchPublic === true } });
  ports.transport = async (kind) => (kind === 'http' ? findTransport(kind) : tell);
  const steps = [
    { id: 'first', do: 'api' },
    { id: 'second', do: 'site', input: { text: '{% $steps.first.name %}' } },
  ];
  expect(await run({ steps })).toMatchObject({ status: 'succeeded', output: { allowed } });
});
