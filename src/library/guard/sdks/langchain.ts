// LangChain's tools. `call` parses the arguments and makes the message, so the guard goes around `_call` within it.
import type { AdaptedTool, CallOutcome, CallTool, Turn } from '../adapter.js';
import { callUntilPause, copyWith, drain, hasMethod, isAsyncIterable, refuseTool, toText, toValue } from './shared.js';

interface Message {
  tool_call_id?: string;
  tool_calls?: { id?: string }[];
}

interface Config {
  /** The state of the graph when the call was made. */
  state?: Message[] | { messages?: Message[] };
  /** `__pregel_read` reads the state as it is now. */
  configurable?: { __pregel_read?(channel: string): unknown };
  signal?: AbortSignal;
  toolCall?: { id?: string };
}

interface RunManager {
  handleToolEvent?(part: unknown): Promise<void>;
}

interface LangChainTool {
  name: string;
  responseFormat?: string;
  returnDirect?: boolean;
  invoke(input: unknown, config?: Config): Promise<unknown>;
  _call(input: unknown, manager?: RunManager, config?: Config): unknown;
}

/** A `ToolMessage` or a `Command`, which LangChain passes on as it is. */
interface DirectOutput {
  content?: unknown;
  status?: string;
  update?: { messages?: unknown };
  lc_kwargs?: { status?: string };
}

const hasFlag = (value: unknown, flag: string): boolean => Reflect.get(Object(value), flag) === true;
const isDirect = (value: unknown): value is DirectOutput => hasFlag(value, 'lc_direct_tool_output');

/** What a direct output says to the model. It names one tool call, so it could not itself answer another. */
function readContent(output: DirectOutput): unknown {
  const message = 'content' in output ? output : [output.update?.messages].flat().findLast(isDirect);
  if (message?.status === 'error') throw new Error(toText(message.content));
  return message?.content ?? null;
}

function addNote(content: unknown, note: string): unknown {
  const isBlock = (block: unknown) => ['text', 'image', 'image_url', 'file'].includes(Object(block).type);
  if (Array.isArray(content) && content.every(isBlock) && content.length > 0)
    return [{ type: 'text', text: note }, ...content];
  return `${note}\n${toText(content)}`;
}

function readTurn({ returnDirect }: LangChainTool, { toolCall, state, configurable }: Config): Turn | undefined {
  const callId = toolCall?.id;
  const messages = Array.isArray(state) ? state : state?.messages;
  if (callId === undefined || !Array.isArray(messages)) return undefined;
  const asks = (message: Message) => message.tool_calls?.some(({ id }) => id === callId) === true;
  const reply = messages.findLast(asks);
  if (!reply) return undefined;
  return {
    callId,
    reply,
    hasResult: (id) => messages.some((message) => message.tool_call_id === id),
    hasEnded() {
      const now = returnDirect ? undefined : configurable?.__pregel_read?.('messages');
      const last: Message | undefined = Array.isArray(now) ? now.at(-1) : undefined;
      return last && last.tool_call_id === undefined && !asks(last);
    },
  };
}

async function runToEnd(tool: LangChainTool, input: unknown, manager: RunManager | undefined, config: Config) {
  try {
    const returned = await tool._call(input, manager, config);
    return isAsyncIterable(returned) ? await drain(returned, (part) => manager?.handleToolEvent?.(part)) : returned;
  } catch (error) {
    // On an abort `tool()` rejects at once, while the function may run on and write. So this call has not settled.
    if (config.signal?.aborted) return new Promise<never>(() => {});
    throw error;
  }
}

function wrap(tool: LangChainTool, call: CallTool): LangChainTool {
  const hasArtifact = tool.responseFormat === 'content_and_artifact';
  const reported = new WeakSet<object>();

  /** A record from `confirm`, or a person's output, is no pair even where the tool gives one. */
  function split(value: unknown): unknown[] {
    return hasArtifact && Array.isArray(value) && value.length === 2 ? value : [value, undefined];
  }

  function toResult(outcome: CallOutcome, { toolCall }: Config): unknown[] {
    if (toolCall?.id === undefined) return split(toValue(outcome));
    if (outcome.kind === 'report') {
      // It is not thrown, since an agent adds "Please fix your mistakes" to a throw, and with middleware it fails.
      reported.add(toolCall);
      return [outcome.error.message, undefined];
    }
    const [content, artifact] = split(outcome.value);
    return [outcome.kind === 'replay' ? addNote(content, outcome.note) : content, artifact];
  }

  async function _call(input: unknown, manager?: RunManager, config: Config = {}): Promise<unknown> {
    let direct: unknown;
    const invoke = async (input: unknown, signal: AbortSignal) => {
      direct = undefined;
      const returned = await runToEnd(tool, input, manager, { ...config, signal });
      const [content, artifact] = split(returned);
      if (!isDirect(content)) return returned;
      const said = readContent(content);
      direct = returned;
      return hasArtifact ? [said, artifact] : said;
    };
    const isPause = (error: unknown) => hasFlag(error, 'is_bubble_up');
    const turn = readTurn(tool, config);
    const outcome = await callUntilPause(call, { input, invoke, signal: config.signal, turn }, isPause);
    if (outcome.kind === 'result' && direct) return direct;
    const result = toResult(outcome, config);
    return hasArtifact ? result : result[0];
  }

  async function invoke(input: unknown, config?: Config): Promise<unknown> {
    const output = await tool.invoke.call(guarded, input, config);
    const isReport = [input, config?.toolCall].some((toolCall) => reported.delete(toolCall as object));
    if (isReport && isDirect(output)) {
      output.status = 'error';
      // A checkpoint stores a message from these.
      if (output.lc_kwargs) output.lc_kwargs.status = 'error';
    }
    return output;
  }

  const guarded: LangChainTool = copyWith(tool, { _call, invoke });
  return guarded;
}

export function adaptLangChainTool(tool: object): AdaptedTool | undefined {
  if (!('lc_namespace' in tool) || !('name' in tool) || !('schema' in tool)) return undefined;
  if (!hasMethod(tool, '_call')) refuseTool(tool.name, 'is a runnable; make a tool of it with `tool()`');
  return {
    name: String(tool.name),
    code: Reflect.get(tool, 'func'),
    wrap: (call) => wrap(tool as unknown as LangChainTool, call),
  };
}
