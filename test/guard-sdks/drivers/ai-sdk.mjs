import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';

export const makeTools = (specs) =>
  Object.fromEntries(specs.map(({ name, schema, run }) => [name, tool({ inputSchema: schema, execute: run })]));

export async function runAgent(tools, { next, signal }) {
  let turn = 0;
  const model = new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const last = prompt.at(-1);
      const call = next(last.role === 'tool' ? JSON.stringify(last.content[0].output) : undefined);
      const part = call
        ? {
            type: 'tool-call',
            toolCallId: `${process.pid}-${turn++}`,
            toolName: call[0],
            input: JSON.stringify(call[1]),
          }
        : { type: 'text', text: 'Done.' };
      const finishReason = { unified: call ? 'tool-calls' : 'stop' };
      return { content: [part], finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
    },
  });
  return generateText({ model, tools, prompt: 'Help.', stopWhen: stepCountIs(20), abortSignal: signal });
}
