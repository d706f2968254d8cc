// What the adapters of the SDKs have in common.
import { BywayError } from '../../../base/errors.js';
import type { CallOutcome, CallTool, ToolCall } from '../adapter.js';

export const hasMethod = (value: unknown, name: string | symbol): boolean =>
  typeof value === 'object' && value !== null && typeof Reflect.get(value, name) === 'function';

export const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> =>
  hasMethod(value, Symbol.asyncIterator);

/** A copy of the same class, with the members that a spread would lose, since the SDKs keep some under symbols. */
export function copyWith<Original extends object>(original: Original, changes: object): Original {
  const members = { ...Object.getOwnPropertyDescriptors(original), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.create(Object.getPrototypeOf(original), members);
}

export function refuseTool(name: unknown, reason: string): never {
  throw new BywayError('bad_input', `guard: ${typeof name === 'string' ? `the tool "${name}"` : 'a tool'} ${reason}`);
}

export const toText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value ?? null));

/** What code gets, as opposed to a model: the result, stored or not, or else a throw. */
export function toValue(outcome: CallOutcome): unknown {
  if (outcome.kind === 'report') throw outcome.error;
  return outcome.value;
}

type Emit = (part: unknown) => void;

/** Runs a generator to its end, and gives what it returns. */
export async function drain(parts: AsyncIterable<unknown>, emit: (part: unknown) => unknown): Promise<unknown> {
  const iterator = parts[Symbol.asyncIterator]();
  for (;;) {
    const { done, value } = await iterator.next();
    if (done) return value;
    await emit(value);
  }
}

/** Yields what `work` emits while it runs, and returns its result. The work goes on whether or not anybody reads. */
export async function* relay<Result>(work: (emit: Emit) => Promise<Result>): AsyncGenerator<unknown, Result> {
  const parts: unknown[] = [];
  let wake = () => {};
  let hasEnded = false;
  const result = work((part) => {
    if (!hasEnded) parts.push(part);
    wake();
  });
  const end = () => {
    hasEnded = true;
    wake();
  };
  result.then(end, end);
  while (parts.length > 0 || !hasEnded) {
    if (parts.length > 0) yield parts.shift();
    else await new Promise<void>((resolve) => (wake = resolve));
  }
  return result;
}

/**
 * Some SDKs pause a run by a throw from within a tool. That throw goes on to the SDK, and the tool is not tried again.
 * The tool's code may have written before it threw, so a write is left unknown, as by any other throw.
 */
export async function callUntilPause(
  call: CallTool,
  { input, invoke, signal, turn }: ToolCall,
  isPause: (error: unknown) => boolean,
): Promise<CallOutcome> {
  const pause = new AbortController();
  return call({
    input,
    turn,
    signal: signal ? AbortSignal.any([signal, pause.signal]) : pause.signal,
    async invoke(...args) {
      try {
        return await invoke(...args);
      } catch (error) {
        if (isPause(error)) pause.abort(error);
        throw error;
      }
    },
  }).finally(() => pause.signal.throwIfAborted());
}
