import { BedrockRuntimeClient, ConverseCommand, StopReason } from '@aws-sdk/client-bedrock-runtime';
import fc from 'fast-check';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { chooseModel } from '../../src/agents/model-settings.js';
import { createModels } from '../../src/agents/models.js';
import { classifyFailure } from '../../src/agents/providers/provider.js';
import type { Message } from '../../src/core/ledger/model.js';
import { type ConverseOptions, call, inTurn, type Script, startConverse } from '../support/converse.js';
import { folder } from '../support/folder.js';
import { catalogWith, metered, open, PRICE, png, prompt, replied, user } from './metered.js';

afterEach(() => vi.unstubAllEnvs());

type Options = ConverseOptions & { ceiling?: number; timeoutMs?: number; settings?: object };

async function bedrock(script: Script, options: Options = {}) {
  const endpoint = await startConverse(script, options);
  onTestFinished(endpoint.close);
  vi.stubEnv('AWS_ENDPOINT_URL_BEDROCK_RUNTIME', endpoint.url);
  return { endpoint, ...(await metered(options.settings ?? {}, options)) };
}

describe('choosing a model', () => {
  test('a role with no id gets the default, and sub-agents follow the planner to its provider', async () => {
    expect((await open({ planner: {} })).id).toBe('global.anthropic.claude-opus-4-8');
    expect((await open({ planner: {} }, 'browser')).id).toBe('global.anthropic.claude-sonnet-5-5');
    const local = { id: 'qwen', baseUrl: 'http://127.0.0.1:9/v1', usdPerMTok: { input: 0, output: 0 } };
    expect((await open({ planner: local }, 'desktop')).id).toBe('qwen');
  });

  test.each([
    [{}, /No model is configured for the planner\. Add `models/],
    [{ planner: { id: 'm' } }, /m has no price.*Add `usdPerMTok.*models\.planner in byway\.yaml/],
    [{ planner: { baseUrl: 'http://127.0.0.1:9' } }, /needs the model's `id`/],
    [{ planner: { id: 'm', usdPerMTok: PRICE, baseUrl: 'localhost:11434' } }, /must be an http or https URL/],
    [{ planner: { id: 'm', usdPerMTok: PRICE, baseUrl: 'http://127.0.0.1:9', secret: 'env:NO' } }, /env:NO is missing/],
    [{ planner: { id: 'm', usdPerMTok: PRICE, baseUrl: 'http://llm.invalid', secret: 'env:KEY' } }, /unencrypted/],
    [{ planner: { id: 'm', usdPerMTok: PRICE, provider: 'anthropic' } }, /Add `secret: env:ANTHROPIC_API_KEY`/],
    [{ planner: { provider: 'google', secret: 'env:KEY' } }, /needs the model's `id`/],
    [{ planner: { id: 'm', usdPerMTok: PRICE, provider: 'openai-compatible' } }, /needs a `baseUrl`/],
    [{ planner: { provider: 'bedrock', baseUrl: 'http://127.0.0.1:9' } }, /takes no baseUrl/],
    [{ planner: { effort: 'none' } }, /bedrock takes only low, medium/],
  ])('%j is refused with what to do', async (models, message) => {
    await expect(open(models)).rejects.toThrow(message);
  });

  test('missing AWS credentials, and a missing region, are each named', async () => {
    const empty = `${folder({ empty: '' })}/empty`;
    vi.stubEnv('AWS_CONFIG_FILE', empty);
    vi.stubEnv('AWS_SHARED_CREDENTIALS_FILE', empty);
    vi.stubEnv('AWS_ACCESS_KEY_ID', undefined);
    await expect(open({ planner: {} })).rejects.toThrow(/No AWS credentials.*AWS_PROFILE/);
    vi.stubEnv('AWS_REGION', undefined);
    vi.stubEnv('AWS_DEFAULT_REGION', undefined);
    await expect(open({ planner: {} })).rejects.toThrow(/No AWS region.*AWS_REGION/);
  });
});

test.each([
  [{ code: 'EHOSTUNREACH', syscall: 'connect' }, 'unserved'],
  [{ code: 'ERR_TLS_CERT_ALTNAME_INVALID' }, 'unserved'],
  [{ code: 'ERR_SSL_WRONG_VERSION_NUMBER' }, 'unserved'],
  [{ code: 'EHOSTUNREACH', syscall: 'read' }, 'lost'],
  [{ code: 'ERR_SSL_DECRYPTION_FAILED_OR_BAD_RECORD_MAC' }, 'lost'],
])('a call is free only if its connection was never made: %j is %s', (cause, kind) => {
  const model = chooseModel('planner', catalogWith({ planner: {} }));
  expect(classifyFailure({ message: 'It broke', error: new Error('', { cause }) }, model, '').kind).toBe(kind);
});

test.each([
  ['eu.anthropic.claude-opus-4-8', 'eu.anthropic.claude-opus-4-8'],
  ['anthropic.claude-opus-4-8', 'anthropic.claude-opus-4-8'],
  ['global.anthropic.claude-opus-4-8', 'global.anthropic.claude-sonnet-5-5'],
])("a sub-agent with no entry stays in the planner's region: beside %s it is %s", (id, expected) => {
  expect(chooseModel('browser', catalogWith({ planner: { id, usdPerMTok: PRICE } })).id).toBe(expected);
});

describe('Bedrock', () => {
  test('the test endpoint refuses what Bedrock would', async () => {
    const { endpoint } = await bedrock(() => 'ok');
    const messages = [{ role: 'user' as const, content: [{ text: ' ' }] }];
    const sent = new BedrockRuntimeClient().send(new ConverseCommand({ modelId: 'm', messages }));
    await expect(sent).rejects.toMatchObject({ name: 'ValidationException' });
    expect(endpoint.refused).toHaveLength(1);
  });

  test('a call reserves new text at a token a byte at the dearest price, and settles at what it used', async () => {
    const usage = { inputTokens: 100, outputTokens: 10, cacheReadInputTokens: 1000, cacheWriteInputTokens: 200 };
    const { ask, charges } = await bedrock(() => ({ text: 'ok', usage }));
    const { inputTokens } = replied(await ask());
    expect(inputTokens).toBe(1300);
    expect(charges[0]?.cost).toBe(500 + 250 + 500 + 1250);
    expect(charges[0]?.reserved).toBeGreaterThan(5000 * 6.25 + 25_000);
    await ask(prompt(user('Hi'), user('é'.repeat(500))), { counted: { tokens: inputTokens, messages: 1 } });
    expect((((charges[1]?.reserved ?? 0) - 25_000) / 6.25 - 1300) / 1000).toBeCloseTo(1, 1);
  });

  test('a call whose worst case does not fit is never sent', async () => {
    const { ask, endpoint } = await bedrock(() => 'ok', { ceiling: 30_000 });
    expect(await ask()).toMatchObject({ failure: { class: 'budget' } });
    expect(endpoint.requests).toHaveLength(0);
  });

  test('throttling is waited out and costs nothing', async () => {
    const throttled = Array(6).fill({ error: 'ThrottlingException' });
    const { ask, charges, endpoint } = await bedrock(
      inTurn(...throttled, { error: 'ServiceUnavailableException' }, 'ok'),
    );
    expect(replied(await ask()).reply.stop).toBe('complete');
    expect([endpoint.requests.length, charges.length]).toEqual([8, 1]);
  });

  test('a call that is stopped while throttled costs nothing', async () => {
    const stop = new AbortController();
    const endpoint = await startConverse(() => {
      setTimeout(() => stop.abort(), 1000);
      return { error: 'ThrottlingException' };
    });
    onTestFinished(endpoint.close);
    vi.stubEnv('AWS_ENDPOINT_URL_BEDROCK_RUNTIME', endpoint.url);
    const catalog = catalogWith({ planner: {} });
    const timing = { timeoutMs: 60_000, firstWaitMs: 60_000 };
    const model = await createModels({ resolve: async () => undefined }, timing).open('planner', catalog);
    const settle = vi.fn();
    const meter = { reserve: async () => ({ settle }) };
    const answer = await model.converse({ prompt: prompt(user('Hi')), meter, signal: stop.signal });
    expect(answer).toMatchObject({ failure: { class: 'transient', message: expect.stringMatching(/throttled/) } });
    expect(settle).toHaveBeenCalledWith(0);
  });

  test('a lost reply stays charged, and each new try is reserved: the SDK repeats nothing itself', async () => {
    const script = inTurn({ lose: 'cut' }, { lose: 'hang' }, { raw: '{"output":' });
    const { ask, charges, endpoint } = await bedrock(script, { timeoutMs: 3000 });
    expect(await ask()).toMatchObject({ failure: { class: 'transient' } });
    expect(endpoint.requests).toHaveLength(3);
    expect(charges.map(({ cost, reserved }) => cost === reserved)).toEqual([true, true, true]);
  });

  test('no access, and an endpoint that is down, cost nothing and say what to do', async () => {
    const { ask, charges, endpoint, model, meter } = await bedrock(() => 'ok', { denied: ['m'] });
    const denied = { class: 'authentication', message: expect.stringMatching(/no access.*bedrock:InvokeModel/) };
    expect(await model.probe(meter, new AbortController().signal)).toEqual(denied);
    endpoint.close();
    expect(await ask()).toMatchObject({ failure: { message: expect.stringMatching(/cannot be reached/) } });
    expect(charges.map(({ cost }) => cost)).toEqual([0, 0]);
  });

  test('only a reply that ended properly is complete', async () => {
    const reasons = [...Object.values(StopReason), 'something_new'];
    const { ask } = await bedrock(inTurn(...reasons.map((stopReason) => ({ stopReason, calls: [call('look')] }))));
    const complete = [];
    for (const reason of reasons) if (replied(await ask()).reply.stop === 'complete') complete.push(reason);
    expect(complete).toEqual(['end_turn', 'stop_sequence', 'tool_use']);
  });

  test('reasoning survives the ledger byte for byte, and each turn reads the one before from the cache', async () => {
    const { ask, endpoint } = await bedrock(() => ({ reasoning: 'Hmm', calls: Array(15).fill(call('look')) }));
    const messages = [user('Hi')];
    for (let turn = 0; turn < 3; turn++) {
      const { content } = JSON.parse(JSON.stringify(replied(await ask(prompt(...messages))).reply));
      messages.push({ role: 'assistant', content }, user('More'));
    }
    const [, second, third] = endpoint.requests;
    expect(third?.body.messages[1]?.content.filter((block) => block.reasoningContent)).toHaveLength(2);
    expect(third?.usage?.cacheReadInputTokens).toBe(
      (second?.usage?.cacheReadInputTokens ?? 0) + (second?.usage?.cacheWriteInputTokens ?? 0),
    );
    expect(await ask(prompt(user('Changed'), ...messages.slice(1)))).toHaveProperty('failure');
  });

  test('a model that takes no cache points is asked without them', async () => {
    const { ask } = await bedrock(({ body }) =>
      JSON.stringify(body).includes('cachePoint')
        ? { error: 'AccessDeniedException', message: 'your request did not allow prompt caching' }
        : 'ok',
    );
    expect(replied(await ask()).reply.content).toEqual([{ type: 'text', text: 'ok' }]);
  });

  const screenshot = { type: 'image' as const, png: png(9, 9) };
  const afterFailedCall = prompt(
    user('Hi'),
    { role: 'assistant', content: [{ type: 'call', id: 'a', name: 'look', input: {} }] },
    { role: 'user', content: [{ type: 'result', id: 'a', isError: true, content: [screenshot] }] },
  );
  test.each([
    ['global.anthropic.claude-opus-4-8', 3, 'error', ['toolResult', 'cachePoint']],
    ['us.amazon.nova-2-lite-v1:0', 2, 'error', ['toolResult']],
    ['us.meta.llama4-maverick-17b-instruct-v1:0', 0, undefined, ['toolResult', 'image']],
  ])('%s is sent only the cache points and the results that it takes', async (id, points, status, blocks) => {
    const { ask, endpoint } = await bedrock(() => 'ok', { settings: { id } });
    await ask(afterFailedCall);
    const [request, ...others] = endpoint.requests;
    const last = request?.body.messages.at(-1)?.content ?? [];
    expect(others).toEqual([]);
    expect(JSON.stringify(request?.body).split('cachePoint').length - 1).toBe(points);
    expect([last.flatMap(Object.keys), last[0]?.toolResult?.status]).toEqual([blocks, status]);
  });

  test('a daily quota fails at once, at no cost, and is named', async () => {
    const message = 'Too many tokens per day, please wait before trying again.';
    const { ask, charges, endpoint } = await bedrock(() => ({ error: 'ThrottlingException', message }));
    expect(await ask()).toMatchObject({ failure: { message: expect.stringContaining('its daily quota') } });
    expect([endpoint.requests.length, charges]).toMatchObject([1, [{ cost: 0 }]]);
  });

  test.each([
    ['is given more room once, under a reservation of its own', undefined, 5000, Infinity, [4096, 16_384], undefined],
    ['is named if more room does not help', undefined, 20_000, Infinity, [4096, 16_384], /16384 tokens.*`maxTokens`/],
    ['is named if more room does not fit', undefined, 5000, 300_000, [4096], /`maxTokens`.*more than the budget/],
    ["never passes the user's own maxTokens", 1000, 5000, Infinity, [1000], /1000 tokens.*`maxTokens`.*`effort`/],
  ])('thinking that outgrows the limit %s', async (_, maxTokens, thinks, ceiling, limits, message) => {
    const script = () => ({ reasoning: 'Hmm.'.repeat(thinks), calls: [call('look')] });
    const { ask, charges, endpoint } = await bedrock(script, { ceiling, settings: { maxTokens, effort: 'high' } });
    expect(await ask()).toMatchObject(
      message ? { failure: { message: expect.stringMatching(message) } } : { reply: { stop: 'complete' } },
    );
    expect(endpoint.requests.map(({ body }) => body)).toMatchObject(
      limits.map((limit) => ({ inferenceConfig: { maxTokens: limit }, outputConfig: { effort: 'high' } })),
    );
    expect(charges.map(({ cost, reserved }) => cost <= reserved)).toEqual(limits.map(() => true));
  });

  test('calls with the same id, or a malformed one, get their own', async () => {
    const { ask } = await bedrock(() => ['a', 'a', 'no good'].map((id) => ({ ...call('look'), id })));
    expect(replied(await ask()).reply.content).toMatchObject([{ id: 'a' }, { id: 'call_1' }, { id: 'call_2' }]);
  });

  test('any transcript makes a valid request: blanks, split calls, the 21st image, one too large', async () => {
    const { ask, endpoint } = await bedrock(() => 'ok');
    const text = fc.constantFrom('', ' \n', 'x', '\ud83d').map((words) => ({ type: 'text', text: words }));
    const image = fc.constantFrom(png(9, 9), png(9, 9), png(9, 9000)).map((bytes) => ({ type: 'image', png: bytes }));
    const content = fc.oneof(text, image);
    const result = fc.record({
      type: fc.constant('result'),
      id: fc.constantFrom('c0', 'c1', 'c2'),
      isError: fc.boolean(),
      content: fc.array(content),
    });
    const use = fc.record({ type: fc.constant('call'), name: fc.string(), input: fc.constantFrom({}, 'x', null) });
    const message = fc.oneof(
      fc.record({ role: fc.constant('user'), content: fc.array(fc.oneof(content, result)) }),
      fc.record({ role: fc.constant('assistant'), content: fc.array(fc.oneof(text, use), { maxLength: 3 }) }),
    );
    for (const messages of fc.sample(fc.array(message), { seed: 1, numRuns: 60 }) as Message[][]) {
      const calls = messages.flatMap(({ content }) => [...content]).filter((block) => block.type === 'call');
      for (const [index, block] of calls.entries()) block.id = `c${index}`;
      await ask(prompt(...messages));
    }
    await ask(prompt({ role: 'user', content: [{ type: 'image', png: png(9, 9, 4_000_000) }] }));
    await ask(prompt({ role: 'user', content: Array(21).fill({ type: 'image', png: png(9, 9) }) }));
    expect(endpoint.refused).toEqual([]);
    expect(endpoint.requests.at(-1)?.images).toBe(20);
  });
});
