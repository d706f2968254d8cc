import { Agent, Model, tool } from '@strands-agents/sdk';
import { listCalls } from '../guard-sdks/converse.mjs';

export const makeTools = (specs) =>
  specs.map(({ name, schema, run }) => tool({ name, description: name, inputSchema: schema, callback: run }));

/** Strands' package has no mock model, so this is one on its own base class. */
class MockModel extends Model {
  constructor(next) {
    super();
    this.next = next;
  }

  updateConfig() {}

  getConfig() {
    return { modelId: 'mock', contextWindowLimit: 100_000 };
  }

  async *stream(messages) {
    const [last] = messages.at(-1).content;
    const call = this.next(last.type === 'toolResultBlock' ? JSON.stringify(last) : undefined);
    const blocks = listCalls(call).map(([name, input]) => ({
      start: { type: 'toolUseStart', name, toolUseId: crypto.randomUUID() },
      delta: { type: 'toolUseInputDelta', input: JSON.stringify(input) },
    }));
    yield { type: 'modelMessageStartEvent', role: 'assistant' };
    for (const { start, delta } of call ? blocks : [{ delta: { type: 'textDelta', text: 'Done.' } }]) {
      yield { type: 'modelContentBlockStartEvent', start };
      yield { type: 'modelContentBlockDeltaEvent', delta };
      yield { type: 'modelContentBlockStopEvent' };
    }
    yield { type: 'modelMessageStopEvent', stopReason: call ? 'toolUse' : 'endTurn' };
  }
}

export function runAgent(tools, { next, signal }) {
  return new Agent({ model: new MockModel(next), tools, printer: false }).invoke('Help.', { cancelSignal: signal });
}
