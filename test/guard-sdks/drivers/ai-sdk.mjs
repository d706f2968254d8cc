import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { listCalls } from '../converse.mjs';

export const makeTools = (specs) =>
  Object.fromEntries(specs.map(({ name, schema, run }) => [name, tool({ inputSchema: schema, execute: run })]));

export async function runAgent(tools, { next, signal }) {
  const model = new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const last = prompt.at(-1);
      const call = next(last.role === 'tool' ? JSON.stringify(last.content[0].output) : undefined);
      const parts = listCalls(call).map(([toolName, input]) => ({
        ...{ type: 'tool-call', toolCallId: crypto.randomUUID() },
        ...{ toolName, input: JSON.stringify(input) },
      }));
      const content = call ? parts : [{ type: 'text', text: 'Done.' }];
      const finishReason = { unified: call ? 'tool-calls' : 'stop' };
      return { content, finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    },
  });
  return generateText({ model, tools, prompt: 'Help.', stopWhen: stepCountIs(20), abortSignal: signal });
}
