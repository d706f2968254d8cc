// Reaches into the `invoke` that OpenAI Agents' `tool()` makes. It closes over the schema and the user's function, and
// turns whatever that throws into a text, which could not be told from a result. Its one opening is a callback in
// `details`, which it calls with the parsed arguments just before the function.
import { promiseHooks } from 'node:v8';
import { isRouteError, RouteError } from '../../../replies/route-error.js';
import { copyWith, toText } from './shared.js';

export interface Details {
  signal?: AbortSignal;
  toolCall?: { callId?: string };
}

export interface FunctionTool {
  name: string;
  invoke(context: unknown, args: string, details?: Details): Promise<unknown>;
  needsApproval(context: unknown, input: unknown, callId?: string): Promise<boolean>;
}

type OnParsed = (input: unknown) => void;

const isCallbackKey = (key: string | symbol): boolean =>
  typeof key === 'symbol' && key.description === 'openai.agents.functionToolParsedInputCallback';

const findCallbackKey = (details: Details): symbol | undefined =>
  Object.getOwnPropertySymbols(details).find(isCallbackKey);

/**
 * Whether `invoke` is the SDK's own, of a release that has the callback. Any other might run the tool when it is only
 * asked to parse. These names are of properties, so a minifier keeps them.
 */
export function isMadeBySdk(tool: FunctionTool): boolean {
  const source = String(tool.invoke);
  const isOwn = ['toolName', 'timeoutBehavior', 'timeoutErrorFunction'].every((name) => source.includes(name));
  return isOwn && 'customDataExtractor' in tool;
}

/**
 * Whether a runner that Byway does not know makes the call. The known one gives every call `resumeState` and the callback.
 * A realtime session gives neither, which does for an `invoke` that is known to look for the callback.
 */
export function isOfUnknownRelease(details: Details, isInvokeKnown: boolean): boolean {
  const needsCallback = 'resumeState' in details || (!isInvokeKnown && details.toolCall !== undefined);
  return needsCallback && !findCallbackKey(details);
}

/** Only the runner has the callback's symbol. Without it, the callback is put in the prototype, which copies keep. */
function withCallback(details: Details, signal: AbortSignal, onParsed: OnParsed): Details {
  const key = findCallbackKey(details);
  if (key) return copyWith(details, { signal, [key]: onParsed });
  const prototype = new Proxy({}, { get: (base, name) => (isCallbackKey(name) ? onParsed : Reflect.get(base, name)) });
  return Object.setPrototypeOf(copyWith(details, { signal }), prototype);
}

/** The parsed arguments, or else what the tool says to bad ones. The user's function does not run. */
export async function parseArguments(
  tool: FunctionTool,
  context: unknown,
  args: string,
  details: Details,
): Promise<{ input: unknown } | { refusal: unknown }> {
  const stop = new AbortController();
  let parsed: { input: unknown } | undefined;
  // The SDK lets the reason of an abort pass by the tool's `errorFunction`.
  const onParsed = (input: unknown) => {
    parsed = { input };
    stop.abort();
    throw stop.signal.reason;
  };
  try {
    const refusal = await tool.invoke(context, args, withCallback(details, stop.signal, onParsed));
    return parsed ?? { refusal };
  } catch (error) {
    if (parsed) return parsed;
    throw error;
  }
}

/** What the SDK gives in place of a throw, unless the tool has an `errorFunction`. */
const DEFAULT_ERROR = 'An error occurred while running the tool.';

/** An `errorFunction` may be there to hide a throw's text from the model, so its own text stands for that. */
function reword(thrown: unknown, text: string): unknown {
  if (text.startsWith(DEFAULT_ERROR)) return thrown;
  const error = isRouteError(thrown)
    ? new RouteError(thrown.class, text, { applied: thrown.applied })
    : new Error(text);
  return Object.assign(error, { cause: thrown });
}

/**
 * Runs the tool, and rejects with what its function throws. The callback is called by an async function that has
 * awaited nothing yet, so the newest promise is that function's own, and it ends as the user's function does.
 */
export async function invokeUncaught(
  tool: FunctionTool,
  context: unknown,
  args: string,
  details: Details,
  { signal, onParsed }: { signal: AbortSignal; onParsed: OnParsed },
): Promise<unknown> {
  let newest: Promise<unknown> | undefined;
  let uncaught: Promise<unknown> | undefined;
  const stopWatching = promiseHooks.onInit((promise) => {
    newest = promise;
  });
  const notePromise = (input: unknown) => {
    uncaught = newest;
    stopWatching();
    onParsed(input);
    const key = findCallbackKey(details);
    if (key) Reflect.get(details, key)(input);
  };
  const call = async () => tool.invoke(context, args, withCallback(details, signal, notePromise));
  const [caught] = await Promise.allSettled([call()]);
  stopWatching();
  await uncaught?.catch((thrown: unknown) => {
    throw caught.status === 'fulfilled' ? reword(thrown, toText(caught.value)) : thrown;
  });
  if (caught.status === 'rejected') throw caught.reason;
  if (typeof caught.value === 'string' && caught.value.startsWith(DEFAULT_ERROR)) throw new Error('the tool threw');
  return caught.value;
}
