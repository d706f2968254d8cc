import { generateText, type ModelMessage, simulateReadableStream, stepCountIs, streamText, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { folder } from '../support/folder.js';
import { converse } from './converse.mjs';
import * as driver from './drivers/ai-sdk.mjs';
import { openSession } from './open-session.js';

const inputSchema = z.object({});
const send = ['send', {}];

test('a generator streams its parts, and a replay gives only the last', async () => {
  async function* execute() {
    yield 'sending';
    yield 'sent';
  }
  const tools = (await openSession()).guard({ send: tool({ inputSchema, execute }) });
  const read = async () => {
    const parts = [];
    for await (const part of tools.send.execute({}, { toolCallId: 'a', messages: [] })) parts.push(part);
    return parts;
  };
  expect([await read(), await read()]).toEqual([['sending', 'sent'], ['sent']]);
});

test.for([
  ['ends', ['a', 'b']],
  ['stops at the result', ['a', 'b']],
  ['fails', ['a']],
] as const)(
  'after a stream that %s and closes its session in `onFinish`, the writes are %j',
  async ([ending, made]) => {
    const [home, ran] = [folder(), [] as string[]];
    const own = tool({ inputSchema: z.object({ to: z.string() }), execute: async ({ to }) => ran.push(to) });
    const finish = (unified: string) => ({
      type: 'finish',
      finishReason: { unified },
      usage: { inputTokens: {}, outputTokens: {} },
    });
    for (const to of ['a', 'b']) {
      const call = { type: 'tool-call', toolCallId: to, toolName: 'send', input: JSON.stringify({ to }) };
      const replies = [[call, finish('tool-calls')], ending === 'ends' && [finish('stop')]];
      const model = new MockLanguageModelV3({
        async doStream() {
          const chunks = replies.shift();
          if (!chunks) throw new Error('overloaded');
          return { stream: simulateReadableStream({ chunks: chunks as never[] }) };
        },
      });
      const work = await openSession({ home });
      const stopWhen = stepCountIs(ending === 'stops at the result' ? 1 : 5);
      const settings = { model, prompt: 'Help.', stopWhen, onError() {}, onFinish: work.close };
      await streamText({ ...settings, tools: work.guard({ send: own }) }).consumeStream();
      await work.close();
    }
    expect(ran).toEqual(made);
  },
);

test.for([
  ['generate', 'is answered', 'ab'],
  ['generate', 'fails', 'a'],
  ['generate', 'is of a new conversation', 'ab'],
  ['stream', 'is answered', 'ab'],
  ['stream', 'fails', 'a'],
  ['stream', 'is of a new conversation', 'ab'],
] as const)(
  'in a loop of single steps (%s) whose second request %s, the writes are %s',
  async ([how, second, made]) => {
    const [home, ran] = [folder(), [] as string[]];
    const own = { send: tool({ inputSchema: z.object({ to: z.string() }), execute: async ({ to }) => ran.push(to) }) };
    const start: ModelMessage[] = [{ role: 'user', content: 'Help.' }];
    async function step(tools: typeof own, messages: ModelMessage[], to?: string) {
      const call = {
        type: 'tool-call',
        toolCallId: crypto.randomUUID(),
        toolName: 'send',
        input: JSON.stringify({ to }),
      };
      const content = (to ? [call] : []) as never[];
      const end = {
        finishReason: { unified: to ? 'tool-calls' : 'stop' },
        usage: { inputTokens: {}, outputTokens: {} },
      };
      const reply = (value: object) =>
        to === 'fail' ? Promise.reject(new Error('overloaded')) : Promise.resolve(value as never);
      const model = new MockLanguageModelV3({
        doGenerate: () => reply({ content, ...end, warnings: [] }),
        doStream: () => reply({ stream: simulateReadableStream({ chunks: [...content, { type: 'finish', ...end }] }) }),
      });
      const settings = { model, tools, messages, onError() {} };
      const { response } = how === 'stream' ? streamText(settings) : await generateText(settings);
      return [...messages, ...(await response).messages];
    }
    const work = await openSession({ home });
    const tools = work.guard(own);
    const messages = await step(tools, start, 'a');
    if (second === 'is of a new conversation') await step(tools, start, 'b');
    else {
      await (second === 'fails' ? expect(step(tools, messages, 'fail')).rejects.toThrow() : step(tools, messages));
      await work.close();
      await step((await openSession({ home })).guard(own), start, 'b');
    }
    expect(ran.join('')).toBe(made);
  },
);

test('a generator that breaks off leaves its write unknown', async () => {
  let count = 0;
  async function* execute() {
    yield `sending ${++count}`;
    throw new Error('socket hang up');
  }
  const tools = (await openSession()).guard({ send: tool({ inputSchema, execute }) });
  expect(await converse(driver, tools, [send, send])).toEqual(Array(2).fill(expect.stringContaining('error-text')));
  expect(count).toBe(1);
});

test("a replay keeps the output's type, and what `toModelOutput` hides stays hidden", async () => {
  const own = tool({
    inputSchema,
    execute: async () => ({ id: 're_1', card: '4242' }),
    toModelOutput: ({ output }) => ({ type: 'content', value: [{ type: 'text', text: output.id }] }),
  });
  const [calls, shown] = [[send, send], [] as unknown[]];
  const next = (result: unknown) => shown.push(result) && calls.shift();
  const { steps } = await driver.runAgent((await openSession()).guard({ send: own }), { next });
  expect(steps[1].toolResults[0].output).toEqual({ id: 're_1', card: '4242' });
  expect(shown[2]).toMatch(/not run again.*re_1/i);
  expect(shown.join()).not.toContain('4242');
});

test("a `toModelOutput` that cannot read `confirm`'s record does not end the run", async () => {
  let record: { id: string } | undefined;
  const own = tool({
    inputSchema,
    async execute(): Promise<{ refund: { id: string } }> {
      record = { id: 're_1' };
      throw new Error('socket hang up');
    },
    toModelOutput: ({ output }) => ({ type: 'text', value: output.refund.id }),
  });
  const tools = (await openSession()).guard({ send: own }, { send: { confirm: () => record } });
  expect(await converse(driver, tools, [send])).toEqual([expect.stringContaining('succeeded')]);
});

test('a tool with no `execute` stays as it is, and options for it are refused', async () => {
  const [work, ask] = [await openSession(), tool({ inputSchema })];
  expect(work.guard({ ask }).ask).toBe(ask);
  expect(() => work.guard({ ask }, { ask: { approve: true } })).toThrow(/"ask".*runs elsewhere/);
});
