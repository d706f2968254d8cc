// What the AI SDK shows of a model's turn. A tool sees the conversation up to its call. Only the SDK's listeners, which
// `registerTelemetryIntegration` adds to a global list, learn whether a later request to the model failed.
import { lazily } from '../../../base/lazily.js';
import type { Turn } from '../adapter.js';
import { Recent } from '../recent.js';

export interface Message {
  role?: string;
  content: string | { type: string; toolCallId?: string }[];
}

interface StepStart {
  model: { modelId: string };
  stepNumber: number;
  messages?: Message[];
  steps: Step[];
}

interface Step extends Pick<StepStart, 'model' | 'stepNumber'> {
  finishReason: string;
  response: { messages: Message[] };
}

const listResults = (messages: Message[]): string[] =>
  messages
    .flatMap(({ content }) => (Array.isArray(content) ? content : []))
    .flatMap(({ type, toolCallId }) => (type === 'tool-result' && toolCallId !== undefined ? [toolCallId] : []));

/** A run that has `stopped` at a tool's result has given it to the program, which may yet send it on to a model. */
type Stage = 'unfinished' | 'stopped' | 'answered';

/** By the id of a guarded call. */
const runs = new Recent<{ stage?: Stage }>();

/** A request that fails is never heard of again, so the oldest are let go. */
const MOST_REQUESTS = 1000;
/** The requests to a model that have not finished, each with the results of earlier runs that it carries. */
const requests: (Pick<Step, 'model' | 'stepNumber'> & { carried: string[] })[] = [];

function noteRuns(ids: string[], stage: Stage): void {
  for (const id of ids) {
    const run = runs.get(id);
    if (run) run.stage = stage;
  }
}

function onStepStart({ model, stepNumber, messages = [], steps }: StepStart): void {
  const own = new Set(listResults(steps.at(-1)?.response.messages ?? []));
  const carried = listResults(messages).filter(
    (id) => !own.has(id) && runs.has(id) && runs.get(id)?.stage !== 'answered',
  );
  if (requests.push({ model, stepNumber, carried }) > MOST_REQUESTS) requests.shift();
  noteRuns([...own, ...carried], 'unfinished');
}

/** A step of `generateText` has the very `model` of its request. That of a stream has a copy, so the latest must do. */
function takeCarried({ model, stepNumber }: Step): string[] {
  const request =
    requests.findLast((one) => one.model === model) ??
    requests.findLast((one) => one.model.modelId === model.modelId && one.stepNumber === stepNumber);
  if (request) requests.splice(requests.indexOf(request), 1);
  return request?.carried ?? [];
}

function onStepFinish(step: Step): void {
  const { messages } = step.response;
  const stage = messages.at(-1)?.role === 'tool' ? 'stopped' : 'answered';
  noteRuns([...listResults(messages), ...takeCarried(step)], step.finishReason === 'error' ? 'unfinished' : stage);
}

/** A run reads the list as it starts, so this is called when a tool is guarded. */
export const listenToRuns = lazily(() => {
  const shared = globalThis as { AI_SDK_TELEMETRY_INTEGRATIONS?: object[] };
  shared.AI_SDK_TELEMETRY_INTEGRATIONS ??= [];
  return shared.AI_SDK_TELEMETRY_INTEGRATIONS.push({ onStepStart, onStepFinish });
});

export function readTurn(callId: string | undefined, messages: Message[] = []): Turn | undefined {
  // No model is asked with an empty conversation, so this call is the program's own.
  if (callId === undefined || messages.length === 0) return undefined;
  const run: { stage?: Stage } = {};
  runs.set(callId, run);
  return {
    callId,
    reply: messages,
    hasResult: (id) => listResults(messages).includes(id),
    hasEnded: () => run.stage && run.stage !== 'unfinished',
  };
}
