// Run by test/guard-sdks/strands.full.test.ts on Node 24, in an empty folder.
import assert from 'node:assert/strict';
import { mkdtempSync } from 'node:fs';
import { test } from 'node:test';
import { TextBlock, Tool, ToolResultBlock, tool } from '@strands-agents/sdk';
import { session } from '../../dist/index.js';
import { cases } from '../guard-sdks/cases.mjs';
import { converse } from '../guard-sdks/converse.mjs';
import * as driver from './driver.mjs';

for (const [name, run] of Object.entries(cases)) test(name, () => run({ driver, home: mkdtempSync('home-') }));

async function guard(t, tools, options) {
  const work = await session({ key: 'chat', home: mkdtempSync('home-') });
  t.after(() => work.close());
  return work.guard(tools, options);
}

test('a generator streams, and code that invokes it gets the stored result with no note', async (t) => {
  let count = 0;
  async function* callback() {
    yield 'half way';
    return { id: ++count };
  }
  const [send] = await guard(t, [
    tool({ name: 'send', description: 'send', inputSchema: { type: 'object' }, callback }),
  ]);
  const stream = send.stream({ toolUse: { toolUseId: 'a', input: {} } });
  assert.equal((await stream.next()).value.data, 'half way');
  assert.deepEqual((await stream.next()).value.content[0].json, { id: 1 });
  assert.deepEqual(await send.invoke({}), { id: 1 });
});

test('a tool of a class of its own is replayed, and its error result leaves the write unknown', async (t) => {
  const ran = [];
  class Send extends Tool {
    name = 'send';
    description = 'send';
    toolSpec = { name: 'send', description: 'send', inputSchema: { type: 'object' } };

    // biome-ignore lint/correctness/useYield: Strands wants a generator
    async *stream({ toolUse: { toolUseId, input } }) {
      return new ToolResultBlock({
        toolUseId,
        status: input.status,
        content: [new TextBlock(`no. ${ran.push(input)}`)],
      });
    }
  }
  const calls = ['success', 'success', 'error', 'error'].map((status) => ['send', { status }]);
  const shown = await converse(driver, await guard(t, [new Send()]), calls);
  assert.match(shown[1], /not run again.*no\. 1/i);
  assert.match(shown[3], /"error".*do not (repeat|call)/i);
  assert.equal(ran.length, 2);
});

test('an interrupt in a read pauses the agent, and the read is not tried again', async (t) => {
  let count = 0;
  const callback = (_, context) => ++count && context.interrupt({ name: 'which' });
  const tools = await guard(t, [tool({ name: 'ask', description: 'ask', callback })], { ask: { effect: 'read' } });
  const { stopReason } = await driver.runAgent(tools, { next: () => ['ask', {}] });
  assert.deepEqual([stopReason, count], ['interrupt', 1]);
});
