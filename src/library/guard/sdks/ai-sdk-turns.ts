// What the AI SDK shows of a model's turn. A tool sees the conversation up to its call. Only the SDK's listeners, which
// `registerTelemetryIntegration` adds to a global list, learn whether a later request to the model failed.
import { lazily } from '../../../base/lazily.js';
import type { Turn } from '../adapter.js';
import { Recent } from '../recent.js';

export interface Message {
  content: string | { type: string; toolCallId?: string }[];
}

interface Step {
  finishReason: string;
  response: { messages: Message[] };
}

const listResults = (messages: Message[]): string[] =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap(({ type, toolCallId }) => (type === 'tool-result' && toolCallId !== undefined ? [toolCallId] : []));

/** By the id of a guarded call: whether every step that its run has begun has finished. */
const runs = new Recent<{ hasEnded?: boolean }>();

function noteRun(step: Step | undefined, hasEnded: boolean): void {
  for (const id of listResults(step?.response.messages ?? [])) {
    const run = runs.get(id);
    if (run) run.hasEnded = hasEnded;
  }
}

/** A run reads the list as it starts, so this is called when a tool is guarded. */
export const listenToRuns = lazily(() => {
  const shared = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] };
  shared.AI_SDK_TELEMETRY_INTEGRATIONS ??= [];
  return shared.AI_SDK_TELEMETRY_INTEGRATIONS.push({
    onStepStart: ({ steps }: { steps: Step[] }) => noteRun(steps.at(-1), false),
    onStepFinish: (step: Step) => noteRun(step, step.finishReason !== 'error'),
  });
});

export function readTurn(callId: string | undefined, messages: Message[] = []): Turn | undefined {
  // No model is asked with an empty conversation, so this call is the program's own.
  if (callId === undefined || messages.length === 0) return undefined;
  const run: { hasEnded?: boolean } = {};
  runs.set(callId, run);
  return {
    callId,
    reply: messages,
    hasResult: (id) => listResults(messages).includes(id),
    hasEnded: () => run.hasEnded,
  };
}
