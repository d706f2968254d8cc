// The AI SDK's tools. It parses the arguments before `execute`, and gives a model the message of what that throws.
import type { AdaptedTool, CallTool } from '../adapter.js';
import { listenToRuns, type Message, readTurn } from './ai-sdk-turns.js';
import { copyWith, isAsyncIterable, relay, toValue } from './shared.js';

interface CallOptions {
  toolCallId?: string;
  messages?: Message[];
  abortSignal?: AbortSignal;
}

interface ModelOutput {
  type: string;
  value?: unknown;
}

interface AiSdkTool {
  type?: string;
  execute(input: unknown, options?: CallOptions): unknown;
  toModelOutput?(result: { toolCallId: string; output: unknown }): ModelOutput | PromiseLike<ModelOutput>;
}

function addNote(output: ModelOutput, note: string): ModelOutput {
  const { type, value } = output;
  if (type === 'content') return { ...output, value: [{ type: 'text', text: note }, ...(value as unknown[])] };
  if (type === 'json' || type === 'error-json') return { ...output, value: { note, result: value } };
  return typeof value === 'string' ? { ...output, value: `${note}\n${value}` } : output;
}

/** A tool that streams has its last part as its result. */
async function runToEnd(returned: unknown, emit?: (part: unknown) => void): Promise<unknown> {
  if (!isAsyncIterable(returned)) return returned;
  let last: unknown;
  for await (last of returned) emit?.(last);
  return last;
}

function wrap(tool: AiSdkTool, call: CallTool): AiSdkTool {
  listenToRuns();
  /** The calls whose output is not what the tool gave, by id. The note stays out of the output, which has a type. */
  const standIns = new Map<string | undefined, { note?: string }>();

  async function execute(input: unknown, options: CallOptions = {}, emit?: (part: unknown) => void) {
    let returned: unknown;
    const outcome = await call({
      input,
      signal: options.abortSignal,
      turn: readTurn(options.toolCallId, options.messages),
      async invoke(input, abortSignal) {
        returned = await runToEnd(tool.execute(input, { ...options, abortSignal }), emit);
        return returned;
      },
    });
    const value = toValue(outcome);
    if (outcome.kind === 'replay') standIns.set(options.toolCallId, { note: outcome.note });
    else if (value === returned) standIns.delete(options.toolCallId);
    else standIns.set(options.toolCallId, {});
    return value;
  }

  async function* stream(input: unknown, options?: CallOptions) {
    const streamed: unknown[] = [];
    const value = yield* relay((emit) =>
      execute(input, options, (part) => {
        streamed[0] = part;
        emit(part);
      }),
    );
    if (streamed.length === 0 || streamed[0] !== value) yield value;
  }

  async function toModelOutput(result: { toolCallId: string; output: unknown }): Promise<ModelOutput> {
    const { toolCallId, output } = result;
    const standIn = standIns.get(toolCallId);
    let converted: ModelOutput = { type: typeof output === 'string' ? 'text' : 'json', value: output ?? null };
    try {
      if (tool.toModelOutput) converted = await tool.toModelOutput(result);
    } catch (error) {
      // It was written for the tool's own result. A throw would end the run, and the output may be what it hides.
      if (!standIn) throw error;
      converted = { type: 'text', value: 'The call succeeded.' };
    }
    // A provider reads the fields of its own tools' results, and would refuse any others.
    const isFixed = tool.type === 'provider' && converted.type !== 'text';
    return standIn?.note === undefined || isFixed ? converted : addNote(converted, standIn.note);
  }

  const isStreaming = Reflect.get(tool.execute, Symbol.toStringTag) === 'AsyncGeneratorFunction';
  const plain = (input: unknown, options?: CallOptions) => execute(input, options);
  return copyWith(tool, { execute: isStreaming ? stream : plain, toModelOutput });
}

export function adaptAiSdkTool(tool: object): AdaptedTool | undefined {
  if (!('inputSchema' in tool)) return undefined;
  if (!('execute' in tool) || typeof tool.execute !== 'function') return { runsElsewhere: true, wrap: () => tool };
  return { code: tool.execute, wrap: (call) => wrap(tool as AiSdkTool, call) };
}
