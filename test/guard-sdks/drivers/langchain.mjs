import { AIMessage, createAgent, fakeModel, tool } from 'langchain';
import { listCalls } from '../converse.mjs';

for (const name of Object.keys(process.env)) if (/^LANG(CHAIN|SMITH)_/.test(name)) delete process.env[name];

export const makeTools = (specs) =>
  specs.map(({ name, schema, run }) => tool(run, { name, description: name, schema }));

export async function runAgent(tools, { next, signal }) {
  const model = fakeModel();
  for (let turn = 0; turn < 20; turn++) {
    model.respond((messages) => {
      const last = messages.at(-1);
      const call = next(last.type === 'tool' ? JSON.stringify([last.status, last.content]) : undefined);
      const calls = listCalls(call).map(([name, args]) => ({ id: crypto.randomUUID(), name, args, type: 'tool_call' }));
      return new AIMessage({ content: call ? '' : 'Done.', tool_calls: calls });
    });
  }
  const messages = [{ role: 'user', content: 'Help.' }];
  return createAgent({ model, tools }).invoke({ messages }, { signal, recursionLimit: 50 });
}
