// OpenAI Agents' function tools. A throw from `invoke` would end the run, so a report is given as the result.
import { isObject } from '../../../base/json.js';
import type { AdaptedTool, CallTool, Turn } from '../adapter.js';
import {
  type Details,
  type FunctionTool,
  invokeUncaught,
  isMadeBySdk,
  isOfUnknownRelease,
  parseArguments,
} from './openai-invoke.js';
import { copyWith, hasMethod, refuseTool, toText } from './shared.js';

function addNote(value: unknown, note: string): unknown {
  const parts = [value].flat();
  const isPart = (part: unknown) => isObject(part) && ['text', 'image', 'file'].includes(String(part.type));
  return parts.length > 0 && parts.every(isPart)
    ? [{ type: 'text', text: note }, ...parts]
    : `${note}\n${toText(value)}`;
}

/** The SDK parses the arguments anew for each run, so another input can get in only by changing what it parsed. */
function replaceFields(parsed: unknown, input: unknown): void {
  if (parsed === input) return;
  if (!isObject(parsed) || !isObject(input)) throw new Error('the arguments of the earlier call cannot be given again');
  for (const name of Object.keys(parsed)) delete parsed[name];
  Object.assign(parsed, input);
}

interface RunContext {
  usage?: { requests: number };
}

/** By run: its model's latest reply that called a guarded tool, and the guarded calls that the run has made. */
const runs = new WeakMap<RunContext, { reply: { number: number }; calls: Set<string> }>();

/** A tool sees none of the conversation, but its run's context counts the model's replies. */
function readTurn(context: RunContext | undefined, { toolCall }: Details): Turn | undefined {
  const callId = toolCall?.callId;
  const number = context?.usage?.requests;
  if (callId === undefined || !number) return undefined;
  const run = runs.get(context) ?? { reply: { number }, calls: new Set() };
  if (run.reply.number !== number) run.reply = { number };
  runs.set(context, run);
  run.calls.add(callId);
  const hasEnded = () => (context.usage?.requests ?? 0) > run.reply.number;
  return { callId, reply: run.reply, hasResult: (id) => run.calls.has(id), hasEnded };
}

function wrap(tool: FunctionTool, call: CallTool): FunctionTool {
  const canParse = isMadeBySdk(tool);

  async function invoke(context: unknown, args: string, details: Details = {}): Promise<unknown> {
    if (isOfUnknownRelease(details, canParse))
      refuseTool(tool.name, 'is of a release of OpenAI Agents that Byway cannot guard');
    const parsed = canParse ? await parseArguments(tool, context, args, details) : { input: JSON.parse(args || '{}') };
    if ('refusal' in parsed) return parsed.refusal;
    const outcome = await call({
      input: parsed.input,
      signal: details.signal,
      turn: readTurn(context as RunContext | undefined, details),
      invoke(input, signal) {
        const isOther = input !== parsed.input;
        const text = isOther && !canParse ? JSON.stringify(input) : args;
        const onParsed = (anew: unknown) => isOther && canParse && replaceFields(anew, input);
        return invokeUncaught(tool, context, text, details, { signal, onParsed });
      },
    });
    if (outcome.kind === 'report') return outcome.error.message;
    return outcome.kind === 'replay' ? addNote(outcome.value, outcome.note) : outcome.value;
  }

  /** The runner parses the arguments only for an `invoke` that it knows, so here they come without their defaults. */
  async function needsApproval(context: unknown, args: unknown, callId?: string): Promise<boolean> {
    const parsed = await parseArguments(tool, context, JSON.stringify(args), {});
    // Arguments that the schema refuses need nobody's approval, since `invoke` refuses them too.
    return 'input' in parsed && tool.needsApproval(context, parsed.input, callId);
  }

  const readsInput = canParse && tool.needsApproval.length > 0;
  // A note or a report would break the `outputSchema` that the model is told of. `invoke` still checks results by it.
  return copyWith(tool, { invoke, outputSchema: undefined, ...(readsInput && { needsApproval }) });
}

export function adaptOpenAiTool(tool: object): AdaptedTool | undefined {
  if (!('type' in tool) || !('name' in tool) || typeof tool.name !== 'string') return undefined;
  const { type, name } = tool;
  if (type === 'hosted_tool') return { name, runsElsewhere: true, wrap: () => tool };
  if (type === 'computer' || type === 'shell' || type === 'apply_patch')
    refuseTool(name, 'is no function tool, and cannot be guarded; give it to the agent apart');
  if (type !== 'function' || !hasMethod(tool, 'invoke')) return undefined;
  // It returns when its agent pauses for an approval too, which would pass for a write that was made.
  if (hasMethod(tool, 'on')) refuseTool(name, "is an agent; guard that agent's own tools");
  return { name, wrap: (call) => wrap(tool as unknown as FunctionTool, call) };
}
