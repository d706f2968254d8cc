// Each provider through its real package of the AI SDK.
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Message } from '../../src/core/ledger/model.js';
import { byway, startByway } from '../support/command.js';
import { folder } from '../support/folder.js';
import { BILLED, type HostScript, hostNames, KEY, startHost } from '../support/model-hosts.js';
import { serve } from '../support/server.js';
import { metered, png, prompt, replied, user } from './metered.js';

afterEach(() => vi.unstubAllEnvs());

const EFFORTS = {
  anthropic: { output_config: { effort: 'low' }, max_tokens: 1000 },
  openai: { reasoning: { effort: 'low' }, max_output_tokens: 1000 },
  google: { generationConfig: { thinkingConfig: { thinkingLevel: 'low' }, maxOutputTokens: 1000 } },
  'openai-compatible': { reasoning_effort: 'low', max_tokens: 1000 },
};

const plan: HostScript = ({ turn }) => ({
  call: turn < 2 ? ['search_routes', { query: `things ${turn}` }] : ['finish', { summary: 'Done.' }],
});
const goalOn = (planner: object, job: object = {}) => ({
  cwd: folder({ 'byway.yaml': { models: { planner } }, 'job.yaml': { goal: 'Count the things', ...job } }),
  env: { KEY },
});

describe.each(hostNames)('%s', (provider) => {
  test('carries calls, results, images and the effort, and charges every kind of token', async () => {
    const host = await startHost(provider, () => ({ text: 'Looking.', call: ['look', { at: 1 }] }));
    const { ask, charges } = await metered({ ...host.settings, effort: 'low' });
    const { content } = replied(await ask()).reply;
    const call = content.find((block) => block.type === 'call');
    expect(call).toMatchObject({ name: 'look', input: { at: 1 } });
    const image = { type: 'image' as const, png: png(9, 9) };
    const results: Message = {
      role: 'user',
      content: [{ type: 'result', id: call?.id ?? '', isError: true, content: [image] }],
    };
    replied(await ask(prompt(user('Hi'), { role: 'assistant', content }, results)));
    const sent = host.requests[1]?.body ?? '';
    expect(JSON.parse(sent)).toMatchObject(EFFORTS[provider]);
    expect(sent).toContain(Buffer.from(image.png).toString('base64'));
    expect(sent.split('"cache_control"').length - 1).toBe(provider === 'anthropic' ? 3 : 0);
    // No cache price is given, so a read costs as the input does, and a write a quarter more.
    const usage = { ...BILLED, ...(provider === 'google' && { cacheWrite: 0 }) };
    expect(charges[0]).toMatchObject({ usage, cost: 500 * 2 + usage.cacheWrite * 2.5 + 30 * 10 });
  });

  test('a job that is killed between turns sends the signatures back from its ledger', async () => {
    let kill: (() => unknown) | undefined;
    const host = await startHost(provider, (asked) => (asked.turn === 2 && kill ? void kill() : plan(asked)));
    const options = goalOn(host.settings);
    const first = startByway(['run', 'job.yaml', '--key', 'k'], options);
    kill = () => first.child.kill('SIGKILL');
    await first.done;
    kill = undefined;
    const { json } = await byway(['run', 'job.yaml', '--key', 'k', '--json'], options);
    expect(json).toMatchObject({ status: 'succeeded', planner: { turns: 3 } });
    expect(host.requests).toHaveLength(4);
    expect(host.requests[3]?.body).toBe(host.requests[2]?.body);
  });

  test('each request that may have cost money has its own reservation', async () => {
    const host = await startHost(provider, ({ response }) => void response.writeHead(500).end());
    const { ask, charges } = await metered(host.settings);
    expect(await ask()).toMatchObject({ failure: { class: 'transient' } });
    expect([host.requests.length, charges.filter(({ cost, reserved }) => cost === reserved).length]).toEqual([3, 3]);
  });

  test('thinking that outgrows maxTokens is paid for once, and named', async () => {
    const host = await startHost(provider, () => ({ isCutShort: true }));
    const { ask } = await metered(host.settings);
    expect(await ask()).toMatchObject({ failure: { message: expect.stringContaining('`maxTokens`') } });
    expect(host.requests).toHaveLength(1);
  });

  test('no key comes from the environment, and none follows a redirect', async () => {
    const other = await serve(() => ({}));
    const host = await serve((_, response) => response.writeHead(307, { location: other.url }).end());
    for (const name of ['ANTHROPIC', 'OPENAI', 'GOOGLE_GENERATIVE_AI']) {
      vi.stubEnv(`${name}_API_KEY`, 'from-the-environment');
      vi.stubEnv(`${name}_BASE_URL`, other.url);
    }
    for (const secret of [undefined, 'env:KEY']) {
      const { ask } = await metered({ provider, baseUrl: host.url, secret });
      expect(await ask()).toHaveProperty('failure');
    }
    expect(host.requests.map(({ headers }) => JSON.stringify(headers).includes(KEY))).toEqual([false, true]);
    expect(JSON.stringify(host.requests)).not.toContain('from-the-environment');
    expect(other.requests).toEqual([]);
  });
});

test("a model that is not on loopback is reached through the environment's proxy", async () => {
  const proxy = await serve((_, response) => response.writeHead(404).end());
  for (const name of ['http_proxy', 'HTTP_PROXY']) vi.stubEnv(name, proxy.url);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  await (await metered({ provider: 'anthropic', baseUrl: 'http://llm.invalid/v1' })).ask();
  expect(proxy.requests.map(({ url }) => url)).toEqual(['http://llm.invalid/v1/messages']);
});

test("Google's package is not left to continue a long reply with requests of its own", async () => {
  const candidate = { content: { parts: [{ text: 'And' }] }, finishReason: 'CONTINUATION', continuationToken: 'more' };
  const host = await serve(() => ({ candidates: [candidate], usageMetadata: { promptTokenCount: 9 } }));
  const { ask, charges } = await metered({ provider: 'google', baseUrl: host.url });
  expect(replied(await ask()).reply.stop).toBe('cut_short');
  expect([host.requests.length, charges]).toMatchObject([1, [{ cost: 45 }]]);
});

const violations = [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }];
test.each([
  [429, { message: 'You exceeded your quota. '.repeat(30), details: [{ violations }] }, '1', /its daily quota/],
  [429, { message: 'Rate limit reached on requests per day (RPD)' }, '400', /its daily quota/],
  [429, { message: 'Slow down' }, '7200', /its quota until 2/],
  [429, { message: 'Request too large on tokens per min (TPM)' }, '1', /smaller than this one request/],
  [400, { message: 'Your credit balance is too low' }, '', /no credit left/],
  [400, { details: [{ reason: 'API_KEY_INVALID' }] }, '', /gave no access.*`secret`/],
])('what no wait would cure fails at once, with its cause: %# (%i)', async (status, error, wait, cause) => {
  const host = await serve((_, response) =>
    response.writeHead(status, { 'retry-after': wait }).end(JSON.stringify({ error })),
  );
  const { ask, charges } = await metered({ baseUrl: host.url });
  expect(await ask()).toMatchObject({ failure: { message: expect.stringMatching(cause) } });
  expect([host.requests.length, charges]).toMatchObject([1, [{ cost: 0 }]]);
});

test('throttling shows in the terminal and in `show` while it lasts, and Ctrl-C then costs nothing', async () => {
  let isThrottling = true;
  const host = await startHost('anthropic', (asked) =>
    isThrottling ? void asked.response.writeHead(429, { 'retry-after': '300' }).end('Too many a minute') : plan(asked),
  );
  const options = goalOn(host.settings);
  const { child, done } = startByway(['run', 'job.yaml'], options);
  await new Promise((resolve) => child.stderr.on('data', (text) => /waiting.*throttled/.test(text) && resolve(text)));
  const [{ id }] = (await byway(['list', '--json'], options)).json;
  expect((await byway(['show', id], options)).stdout).toMatch(
    /waiting for its model.*throttled: 429 Too many a minute.*until/,
  );
  child.kill('SIGINT');
  await done;
  const stopped = (await byway(['show', id, '--json'], options)).json;
  expect([stopped.costUsd, stopped.delay]).toEqual([0, undefined]);
  isThrottling = false;
  expect((await byway(['resume', id, '--json'], options)).json.status).toBe('succeeded');
});

test('a job that runs out of time while throttled says so', async () => {
  const host = await startHost('google', ({ response }) => void response.writeHead(429).end('{"retryDelay": "60s"}'));
  const { json } = await byway(['run', 'job.yaml', '--json'], goalOn(host.settings, { budget: { seconds: 4 } }));
  expect(json.failure.message).toMatch(/ran out of time.*is throttled/);
  expect(host.requests).toHaveLength(1);
});
