import { Agent, run, setTraceProcessors, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import { listCalls } from '../converse.mjs';

setTracingDisabled(true);
setTraceProcessors([]);

export const makeTools = (specs) =>
  specs.map(({ name, schema, run }) => tool({ name, description: name, parameters: schema, execute: run }));

export async function runAgent(tools, { next, signal }) {
  const respond = modelResponder(async ({ request }) => {
    const last = request.input.at(-1);
    const call = next(last.type === 'function_call_result' ? JSON.stringify(last.output) : undefined);
    const calls = listCalls(call).map((one) => functionCall(...one, { callId: crypto.randomUUID() }));
    return call ? calls : [assistantMessage('Done.')];
  });
  const model = new ScriptedModel(Array(20).fill(respond));
  return run(new Agent({ name: 'support', model, tools }), 'Help.', { maxTurns: 20, signal });
}
