// Strands' tools. Their `stream` turns a throw into an error result, so the guard goes beneath it where it can.
import type { AdaptedTool, CallOutcome, CallTool, Turn } from '../adapter.js';
import { callUntilPause, copyWith, drain, hasMethod, isAsyncIterable, refuseTool, relay, toValue } from './shared.js';

interface Context {
  agent?: { messages?: { role: string; content: { type: string; toolUseId?: string }[] }[] };
  toolUse: { toolUseId: string; input: unknown };
  cancelSignal?: AbortSignal;
}

interface ResultBlock {
  status: 'success' | 'error';
  content: { text?: string; toJSON(): object }[];
  error?: Error;
}

interface StrandsTool {
  name: string;
  stream(context: Context): AsyncIterable<unknown>;
}

/** What `tool()` makes. With a zod schema it holds a second tool, which does its streaming. */
interface CallbackTool extends StrandsTool {
  _callback(input: unknown, context?: Context): unknown;
  _inputSchema?: { parse(input: unknown): unknown; def: { type: string } };
  _functionTool?: CallbackTool;
}

const isPause = (error: unknown): boolean => error instanceof Error && error.name === 'InterruptError';

const isBlockData = (value: unknown): boolean =>
  /^(text|json|image|video|document)$/.test(Object.keys(Object(value)).join());

/** Strands takes a list of `{ text }` and `{ json }` for the parts of a result. */
function toBlockData(value: unknown): object[] {
  const parts = [value].flat();
  if (parts.length > 0 && parts.every(isBlockData)) return parts as object[];
  if (typeof value !== 'object' || value === null) return [{ text: String(value ?? null) }];
  return [{ json: Array.isArray(value) ? { $value: value } : value }];
}

const toModelValue = (outcome: CallOutcome): unknown =>
  outcome.kind === 'replay' ? [{ text: outcome.note }, ...toBlockData(outcome.value)] : toValue(outcome);

/** Strands adds a reply to the agent's messages only once its tools have run, together with their results. */
function readTurn({ agent, toolUse }: Context): Turn | undefined {
  const reply = agent?.messages?.at(-1);
  if (!agent || !reply) return undefined;
  const blocks = () => agent.messages?.flatMap(({ content }) => content) ?? [];
  return {
    callId: toolUse.toolUseId,
    reply,
    hasResult: (id) => blocks().some(({ type, toolUseId }) => type === 'toolResultBlock' && toolUseId === id),
    hasEnded: () => agent.messages?.at(-1)?.role === 'assistant',
  };
}

function wrapCallback(tool: CallbackTool, call: CallTool): CallbackTool {
  const schema = tool._inputSchema;

  async function guard(args: unknown, context: Context | undefined, emit: (part: unknown) => void) {
    const input = schema && schema.def.type !== 'void' ? schema.parse(args) : args;
    const invoke = (input: unknown, cancelSignal: AbortSignal) => {
      const returned = tool._callback(input, context && { ...context, cancelSignal });
      return isAsyncIterable(returned) ? drain(returned, emit) : returned;
    };
    const turn = context && readTurn(context);
    return callUntilPause(call, { input, invoke, signal: context?.cancelSignal, turn }, isPause);
  }

  const _callback = (args: unknown, context: Context) =>
    relay(async (emit) => toModelValue(await guard(args, context, emit)));
  const streaming = copyWith(tool._functionTool ?? tool, { _callback });
  return copyWith(tool, {
    stream: (context: Context) => streaming.stream(context),
    invoke: async (args: unknown, context?: Context) => toValue(await guard(args, context, () => {})),
  });
}

/** Byway has none of Strands' classes, and Strands goes by `type`. Media could not be rebuilt so, and is left out. */
function makeResultBlock(toolUseId: string, value: unknown): object {
  const parts = toBlockData(value).map((part) => ('text' in part || 'json' in part ? part : { text: '(media)' }));
  const content = parts.map((part) => ({
    type: 'text' in part ? 'textBlock' : 'jsonBlock',
    ...part,
    toJSON: () => part,
  }));
  const toJSON = () => ({ toolResult: { toolUseId, status: 'success', content: parts } });
  return { type: 'toolResultBlock', toolUseId, status: 'success', content, toJSON };
}

/** For a tool that has only `stream`, such as an MCP server's. Its result is the list of its parts. */
function wrapStream(tool: StrandsTool, call: CallTool): StrandsTool {
  async function guard(context: Context, emit: (part: unknown) => void) {
    let own: { block: ResultBlock; value: unknown } | undefined;
    const invoke = async (input: unknown, cancelSignal: AbortSignal) => {
      const parts = tool.stream({ ...context, toolUse: { ...context.toolUse, input }, cancelSignal });
      const block = (await drain(parts, emit)) as ResultBlock;
      if (block.status === 'error') throw block.error ?? new Error(block.content.map(({ text }) => text).join(' '));
      own = { block, value: block.content.map((part) => part.toJSON()) };
      return own.value;
    };
    const { toolUse, cancelSignal } = context;
    const turn = readTurn(context);
    const outcome = await callUntilPause(call, { input: toolUse.input, invoke, signal: cancelSignal, turn }, isPause);
    const value = toModelValue(outcome);
    return own && own.value === value ? own.block : makeResultBlock(toolUse.toolUseId, value);
  }
  return copyWith(tool, { stream: (context: Context) => relay((emit) => guard(context, emit)) });
}

export function adaptStrandsTool(tool: object): AdaptedTool | undefined {
  if (hasMethod(tool, 'listTools')) refuseTool(undefined, 'is an MCP client; guard `await client.listTools()`');
  if (!('toolSpec' in tool) || !hasMethod(tool, 'stream')) return undefined;
  const own = tool as unknown as CallbackTool;
  const wrap = hasMethod(tool, '_callback') ? wrapCallback : wrapStream;
  // Its `invoke` would go around the guard.
  if (wrap === wrapStream && hasMethod(tool, 'invoke')) {
    const invoke = async () => refuseTool(own.name, 'is guarded only where an agent calls it');
    return { name: own.name, wrap: (call) => copyWith(wrapStream(own, call), { invoke }) };
  }
  return { name: own.name, code: own._callback, wrap: (call) => wrap(own, call) };
}
