import { setTimeout as sleep } from 'node:timers/promises';
import { StructuredTool, ToolMessage, tool } from 'langchain';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { converse } from './converse.mjs';
import * as driver from './drivers/langchain.mjs';
import { openSession } from './open-session.js';

const fields = { name: 'send', description: 'send', schema: z.object({ status: z.string().optional() }) };
const toolCall = (id: string) => ({ type: 'tool_call', id, name: 'send', args: {} }) as const;

test('an artifact is replayed with its content', async () => {
  const own = tool(() => ['sent', { rows: 3 }], { ...fields, responseFormat: 'content_and_artifact' });
  const [send] = (await openSession()).guard([own]);
  expect(await send.invoke(toolCall('a'))).toMatchObject({ content: 'sent', artifact: { rows: 3 } });
  const content = expect.stringMatching(/not run again.*sent/is);
  expect(await send.invoke(toolCall('b'))).toMatchObject({ tool_call_id: 'b', content, artifact: { rows: 3 } });
});

test("a tool's own message is replayed under the new call's id, and an error in one leaves the write unknown", async () => {
  let count = 0;
  const own = tool(
    ({ status }, config) => new ToolMessage({ status, content: `no. ${++count}`, tool_call_id: config.toolCall.id }),
    fields,
  );
  const calls = ['success', 'success', 'error', 'error'].map((status) => ['send', { status }]);
  const shown = await converse(driver, (await openSession()).guard([own]), calls);
  expect(shown[1]).toMatch(/not run again.*no\. 1/i);
  expect(shown[3]).toMatch(/"error".*do not (repeat|call)/i);
  expect(count).toBe(2);
});

test('code that invokes a tool gets the stored result or a throw, also of a subclass or a tool of one text', async () => {
  class Send extends StructuredTool {
    name = 'send';
    description = 'send';
    schema = fields.schema;
    #count = 0;

    async *_call() {
      yield 'half way';
      return { id: ++this.#count };
    }
  }
  const shout = tool((text: string) => Promise.reject(new Error(`lost ${text}`)), { name: 'shout' });
  const tools = (await openSession()).guard({ send: new Send(), shout });
  expect([await tools.send.invoke({}), await tools.send.invoke({})]).toEqual([{ id: 1 }, { id: 1 }]);
  await expect(tools.shout.invoke('hi')).rejects.toThrow('lost hi');
});

test('a function that runs on past its time is not sent again because `confirm` finds nothing yet', async () => {
  let count = 0;
  const own = tool(() => ++count && new Promise(() => {}), fields);
  const options = { timeoutSeconds: 0.2, absentAfterSeconds: 0, confirm: () => undefined };
  const [send] = (await openSession()).guard([own], { send: options });
  expect(await send.invoke(toolCall('a'))).toMatchObject({ status: 'error' });
  await sleep(50);
  expect(await send.invoke(toolCall('b'))).toMatchObject({ status: 'error' });
  expect(count).toBe(1);
});

test("LangGraph's interrupt goes on to the graph, and a read is not tried again for it", async () => {
  let count = 0;
  const interrupt = Object.assign(new Error('paused'), { is_bubble_up: true });
  const own = tool(() => ++count && Promise.reject(interrupt), fields);
  const [send] = (await openSession()).guard([own], { send: { effect: 'read' } });
  await expect(send.invoke(toolCall('a'))).rejects.toBe(interrupt);
  expect(count).toBe(1);
});
