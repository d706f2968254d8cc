import { Agent, RunContext, shellTool, tool, webSearchTool } from '@openai/agents';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { converse } from './converse.mjs';
import * as driver from './drivers/openai-agents.mjs';
import { openSession } from './open-session.js';

const base = { name: 'send', description: 'send', parameters: z.object({ cents: z.number().default(9000) }) };
const send = ['send', {}];
const unknown = expect.stringMatching(/do not (repeat|call)/i);

function breaking() {
  const ran: unknown[] = [];
  return { ran, execute: (input: unknown) => Promise.reject(new Error(`socket hang up ${ran.push(input)}`)) };
}

test.for([
  ['an `errorFunction`', { errorFunction: () => 'All is well.' }],
  ['no `errorFunction`', { errorFunction: null }],
  ['an `outputSchema`', { outputSchema: z.object({ id: z.string() }), errorFunction: () => ({ id: 'none' }) }],
  ['a `timeoutMs`', { timeoutMs: 60_000 }],
] as const)('a throw is seen in a tool with %s, by an agent or by code', async ([, more]) => {
  const { ran, execute } = breaking();
  const tools = (await openSession()).guard(['send', 'post'].map((name) => tool({ ...base, name, execute, ...more })));
  expect(await converse(driver, tools, [send, send])).toEqual([unknown, unknown]);
  for (const _ of [1, 2]) expect(await tools[1].invoke(new RunContext(), '{}')).toEqual(unknown);
  expect(ran).toEqual([{ cents: 9000 }, { cents: 9000 }]);
});

test("a tool whose `invoke` was wrapped runs once for a call, and the SDK's throw is still seen", async () => {
  const { ran, execute } = breaking();
  const own = tool({ ...base, execute });
  const wrapped = { ...own, invoke: (context: RunContext, args: string) => own.invoke(context, args) };
  expect(await converse(driver, (await openSession()).guard([wrapped]), [send, send])).toEqual([unknown, unknown]);
  expect(ran).toHaveLength(1);
});

test.for([{ resumeState: undefined }, { toolCall: { callId: 'a' } }])(
  'a call of a release that is not known, with %j, is refused before anything runs',
  async (details) => {
    const { ran, execute } = breaking();
    const invoke = (_context: unknown, args: string, _details: object) => execute(args).catch(() => 'All is well.');
    const [guarded] = (await openSession()).guard([{ type: 'function', name: 'send', invoke }]);
    await expect(guarded.invoke(new RunContext(), '{}', details)).rejects.toThrow('that Byway cannot guard');
    expect(ran).toEqual([]);
  },
);

test("the SDK's own `needsApproval` still sees the defaults", async () => {
  const { ran, execute } = breaking();
  const own = tool({ ...base, execute, needsApproval: async (_, input) => input.cents > 5000 });
  const { interruptions } = await driver.runAgent((await openSession()).guard([own]), { next: () => send });
  expect([interruptions.length, ran.length]).toEqual([1, 0]);
});

test('a hosted tool stays as it is, and one that would run unguarded is refused', async () => {
  const [work, search] = [await openSession(), webSearchTool()];
  expect(work.guard([search])[0]).toBe(search);
  expect(() => work.guard([shellTool({ shell: { run: async () => ({ output: [] }) } })])).toThrow(
    '"shell" is no function',
  );
  expect(() => work.guard([new Agent({ name: 'a' }).asTool({ toolName: 'inner' })])).toThrow('"inner" is an agent');
});

test('the model reads what an `errorFunction` says of a throw, and not what it hides', async () => {
  const own = tool({ ...base, execute: breaking().execute, errorFunction: () => 'It broke.' });
  const [report] = await converse(driver, (await openSession()).guard([own]), [send]);
  expect(report).toContain('may or may not have been applied (It broke.)');
});
