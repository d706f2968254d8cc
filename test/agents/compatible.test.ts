import { describe, expect, test } from 'vitest';
import type { Message } from '../../src/core/ledger/model.js';
import { KEY } from '../support/model-hosts.js';
import { serve } from '../support/server.js';
import { metered, png, prompt, replied, user } from './metered.js';

describe('an OpenAI-compatible endpoint', () => {
  const usage = { prompt_tokens: 100, completion_tokens: 10, prompt_tokens_details: { cached_tokens: 40 } };
  const calling = (args: string, finish_reason = 'tool_calls') => ({
    choices: [{ finish_reason, message: { tool_calls: [{ function: { name: 'look', arguments: args } }] } }],
    usage,
  });

  test('carries tools, calls, results and images, and is metered alike', async () => {
    const server = await serve(() => calling('{"a":1}'));
    const { ask, charges } = await metered({ baseUrl: `${server.url}/v1/`, secret: 'env:KEY' });
    const { content } = replied(await ask()).reply;
    expect(content).toEqual([{ type: 'call', id: expect.any(String), name: 'look', input: { a: 1 } }]);
    const { id } = content[0] as { id: string };
    expect(charges[0]?.cost).toBe(60 * 5 + 40 * 0.5 + 10 * 25);
    const result = { type: 'result', id, isError: false, content: [{ type: 'image', png: png(9, 9) }] };
    await ask(prompt(user('Hi'), { role: 'assistant', content }, { role: 'user', content: [result] } as Message));
    expect(server.requests[1]).toMatchObject({
      path: '/v1/chat/completions',
      headers: { authorization: `Bearer ${KEY}` },
    });
    expect(JSON.parse(server.requests[1]?.body ?? '')).toMatchObject({
      max_tokens: 1000,
      tools: [{ function: { name: 'look' } }],
      messages: [
        { role: 'system' },
        { role: 'user', content: 'Hi' },
        { role: 'assistant', tool_calls: [{ id }] },
        { role: 'tool', tool_call_id: id },
        { role: 'user', content: [{ type: 'image_url' }] },
      ],
    });
  });

  test('broken arguments, a reply cut short and a strange body are never complete', async () => {
    const bodies = [calling('{"a":'), calling('{}', 'length'), { choices: 'x' }];
    const server = await serve(() => bodies.shift());
    const { ask, charges } = await metered({ baseUrl: server.url });
    const stops = [await ask(), await ask(), await ask()].map((answer) => replied(answer).reply.stop);
    expect(stops).toEqual(['malformed', 'cut_short', 'malformed']);
    expect(charges[2]?.cost).toBe(charges[2]?.reserved);
  });

  test('a 429 is waited out, and an error that echoes the key does not show it', async () => {
    const statuses = [429, 401];
    const server = await serve((_, response) =>
      response.writeHead(statuses.shift() ?? 500).end(`bad key ${KEY} ${btoa(KEY)}`),
    );
    const { ask, charges } = await metered({ baseUrl: server.url, secret: 'env:KEY' });
    const answer = await ask();
    expect(answer).toMatchObject({ failure: { class: 'authentication', message: expect.stringContaining('bad key') } });
    for (const spelling of [KEY, btoa(KEY)]) expect(JSON.stringify(answer)).not.toContain(spelling);
    expect(charges).toMatchObject([{ cost: 0 }]);
  });

  const saying = (message: object, counted: object = usage) => ({
    choices: [{ finish_reason: 'stop', message: { content: 'ok', ...message } }],
    usage: counted,
  });

  test("a reply's reasoning, and that in a transcript of the first release, go back as they came", async () => {
    const details = { reasoning_content: 'Hmm', reasoning_details: [{ type: 'reasoning.encrypted', data: 'c2ln' }] };
    const parts = [
      { type: 'thinking', thinking: [{ type: 'text', text: 'Hmm' }] },
      { type: 'text', text: 'ok' },
    ];
    const server = await serve(() => saying({ content: parts }));
    const { ask } = await metered({ baseUrl: server.url });
    const stored: Message = {
      role: 'assistant',
      content: [
        { type: 'reasoning', opaque: { openai: details } },
        { type: 'text', text: 'Earlier' },
      ],
    };
    const { content } = replied(await ask()).reply;
    expect(content.at(-1)).toEqual({ type: 'text', text: 'ok' });
    await ask(prompt(user('Hi'), stored, user('More'), { role: 'assistant', content }, user('More')));
    const { messages } = JSON.parse(server.requests[1]?.body ?? '');
    expect(messages[2]).toEqual({ role: 'assistant', content: 'Earlier', ...details });
    expect(messages[4]).toEqual({ role: 'assistant', content: parts });
  });

  test("a host's own habits: a query in its address, the limit's newer name, and arguments as a map", async () => {
    const server = await serve(({ body }, response) =>
      body.includes('"max_tokens"')
        ? response.writeHead(400).end("Use 'max_completion_tokens' instead.")
        : saying({ tool_calls: [{ id: 'a', function: { name: 'look', arguments: { a: 1 } } }] }),
    );
    const { ask, charges } = await metered({ baseUrl: `${server.url}/v1/chat/completions?api-version=1` });
    expect(replied(await ask()).reply.content.at(-1)).toMatchObject({ input: { a: 1 } });
    expect(server.requests[1]?.url).toBe('/v1/chat/completions?api-version=1');
    expect([JSON.parse(server.requests[1]?.body ?? '').max_completion_tokens, charges.length]).toEqual([1000, 1]);
  });

  test('reasoning that only the total counts is paid for, and a count that is missing costs the reservation', async () => {
    const counts = [{ prompt_tokens: 100, completion_tokens: 10, total_tokens: 150 }, { prompt_tokens: 100 }, {}];
    const server = await serve(() => saying({}, counts.shift()));
    const { ask, charges } = await metered({ baseUrl: server.url });
    for (let turn = 0; turn < 3; turn++) await ask();
    expect(charges.map(({ cost }) => cost)).toEqual([500 + 50 * 25, charges[1]?.reserved, charges[2]?.reserved]);
  });

  /** Like Ollama, it drops the oldest messages that do not fit, and counts what is left. */
  async function withContext(tokens: number, reasoning?: string) {
    const server = await serve(({ body }) => {
      const sizes = (JSON.parse(body).messages as { content: string }[]).map(({ content }) => content.length / 4);
      const total = () => Math.ceil(sizes.reduce((sum, size) => sum + size));
      while (total() > tokens && sizes.length > 2) sizes.splice(1, 1);
      return saying({ reasoning }, { prompt_tokens: Math.min(total(), tokens), completion_tokens: 1 });
    });
    return metered({ baseUrl: server.url });
  }
  const words = (count: number) => user('seventy '.repeat(count));

  test.each([
    [4096, 3, undefined],
    [4096, 3, 'Let me see.'],
    [32_768, 8, undefined],
  ])('with a context of %i tokens, %i of 8 turns pass with nothing dropped', async (tokens, turns, thought) => {
    const { ask } = await withContext(tokens, thought);
    const messages = [words(400)];
    let answer = await ask(prompt(...messages));
    while ('reply' in answer && messages.length < 16) {
      messages.push({ role: 'assistant', content: answer.reply.content }, words(400));
      answer = await ask(prompt(...messages));
    }
    expect((messages.length - 1) / 2).toBe(turns);
    if (turns < 8) expect(answer).toMatchObject({ failure: { message: expect.stringContaining('a larger context') } });
    else expect(answer).toHaveProperty('reply');
  });

  test('a first message that is cut to fit is noticed, and paid for', async () => {
    const { ask, charges } = await withContext(2048);
    expect(await ask(prompt(words(3000)))).toMatchObject({ failure: { class: 'route_unavailable' } });
    expect(charges).toMatchObject([{ cost: 2048 * 5 + 25 }]);
  });
});
