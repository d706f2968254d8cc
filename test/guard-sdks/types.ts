// Only compiled, against the installed package, by test/package/install.full.test.ts.
import { Agent as OpenAiAgent, tool as openAiTool, webSearchTool } from '@openai/agents';
import { Agent as StrandsAgent, tool as strandsTool } from '@strands-agents/sdk';
import { tool as aiTool } from 'ai';
import { data, run, session } from 'byway';
import { createAgent, tool as langChainTool } from 'langchain';
import * as z from 'zod';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** Compiles only if the two types are the same, so that `any` does not pass. */
declare function expectType<Wanted>(): <Given>(
  value: Given,
  ...proof: Equal<Wanted, Given> extends true ? [] : [never]
) => true;

const work = await session({ key: 'types' });
const schema = z.object({ cents: z.number().default(1) });
const about = { name: 'refund', description: 'Refund an order' } as const;
const execute = async (input: { cents: number }) => ({ id: String(input.cents) });
const isNumber = expectType<number>();

const ai = { refund: aiTool({ inputSchema: schema, execute }) };
expectType<typeof ai>()(work.guard(ai, { refund: { approve: (input) => isNumber(input.cents) } }));
// @ts-expect-error: there is no such tool
work.guard(ai, { refnud: {} });

const openAi = [openAiTool({ ...about, parameters: schema, execute }), webSearchTool()];
const openAiTools = work.guard(openAi, { refund: { approve: (input) => isNumber(input.cents) } });
expectType<typeof openAi>()(openAiTools);
new OpenAiAgent({ name: 'support', tools: openAiTools });

const find = langChainTool(async ({ text }) => text, { name: 'find', schema: z.object({ text: z.string() }) });
const langChain = [langChainTool(execute, { ...about, schema }), find];
const langChainTools = work.guard(langChain, { refund: { approve: (input) => isNumber(input.cents) } });
expectType<typeof langChain>()(langChainTools);
createAgent({ model: 'any', tools: langChainTools });

const refund = strandsTool({ ...about, inputSchema: schema, callback: execute });
new StrandsAgent({ tools: work.guard([refund], { refund: { approve: (input) => isNumber(input.cents) } }) });

// Only a map tells the type checker which of several tools a name means.
const search = strandsTool({
  ...about,
  name: 'search',
  inputSchema: z.object({ text: z.string() }),
  callback: () => 1,
});
const mixed = work.guard({ refund, search }, { refund: { approve: (input) => isNumber(input.cents) } });
new StrandsAgent({ tools: Object.values(mixed) });

const receipt = await work.step({ do: 'list pulls', input: { state: 'open' }, output: z.array(schema.required()) });
if (receipt.status === 'succeeded') isNumber(receipt.output[0].cents);
// @ts-expect-error: a write needs a key
await work.step({ do: 'add note', effect: 'write' });

await run({
  steps: [{ id: 'a', do: 'add note', key: data('k'), input: { text: data('hi'), more: [data({ a: 1 })] } }],
});
