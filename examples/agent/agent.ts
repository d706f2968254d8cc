import { appendFileSync, readFileSync } from 'node:fs';
import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { session } from 'byway';
import * as z from 'zod';

// The payment provider is a file. It makes each refund, and then loses its reply.
const refund = tool({
  description: 'Refund an order',
  inputSchema: z.object({ order: z.string(), cents: z.int().positive().default(1900), reason: z.string() }),
  async execute(input): Promise<{ id: string }> {
    appendFileSync('refunds.txt', `${JSON.stringify(input)}\n`);
    if (process.argv.includes('--crash')) process.kill(process.pid, 'SIGKILL');
    throw new Error('socket hang up');
  },
});

// This model stands in for yours. Whatever it is told, it tries again in other words.
const reasons = ['damaged', 'it arrived broken'];
const tokens = { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0, text: 0, reasoning: 0 };
const model = new MockLanguageModelV3({
  async doGenerate() {
    const reason = reasons.shift();
    const input = JSON.stringify({ order: '1041', reason });
    return {
      content: reason ? [{ type: 'tool-call', toolCallId: crypto.randomUUID(), toolName: 'refund', input }] : [],
      finishReason: { unified: reason ? 'tool-calls' : 'stop', raw: undefined },
      usage: { inputTokens: tokens, outputTokens: tokens },
      warnings: [],
    };
  },
});

const work = await session({ key: 'ticket-77' });
const tools = work.guard({ refund }, { refund: { approve: (input) => input.cents > 5000 } });
const { steps } = await generateText({ model, tools, prompt: 'Refund order 1041.', stopWhen: stepCountIs(5) });
await work.close();

for (const part of steps.flatMap((step) => step.content)) {
  if (part.type === 'tool-error') console.log(`The model was told: ${(part.error as Error).message}\n`);
  if (part.type === 'tool-result') console.log(`The model got: ${JSON.stringify(part.output)}\n`);
}
console.log(`Refunds made: ${readFileSync('refunds.txt', 'utf8').trim().split('\n').length}`);
