// What stands between `guard` and one kind of tool, such as a plain function or a tool of an agent SDK.
import type { GuardError } from './guard-error.js';

/** What an SDK shows of the conversation in which a model made a call. */
export interface Turn {
  callId: string;
  /** The same value for the calls that one reply of the model asked for. */
  reply: unknown;
  /** Whether the model had that call's result before it when it made this one. */
  hasResult(callId: string): boolean;
  /** Whether the run has come to rest by now. False if it goes on or broke off, and undefined if that does not show. */
  hasEnded(): boolean | undefined;
}

/** One call of a tool, as its adapter hands it over. */
export interface ToolCall {
  /** The arguments, after the tool's own schema has parsed them. They are data, and must be JSON. */
  input: unknown;
  /**
   * Runs the real tool, and rejects if it throws. It may be called more than once, or never. `input` is the one above,
   * unless the call goes on with an earlier job whose `key` is the same.
   */
  invoke(input: unknown, signal: AbortSignal): unknown;
  /** Aborts when the caller gives the call up. Its result then counts as one that never reached the caller. */
  signal?: AbortSignal;
  turn?: Turn;
}

export type CallOutcome =
  | { kind: 'result'; value: unknown }
  /** Nothing ran. `note` tells a model that `value` is the stored result of an earlier call. */
  | { kind: 'replay'; value: unknown; note: string }
  /** There is no result. A model is given `error.message`, and a plain function throws `error`. */
  | { kind: 'report'; error: GuardError };

/** It rejects only for bad input or a failing store, with a `BywayError`. */
export type CallTool = (call: ToolCall) => Promise<CallOutcome>;

export interface AdaptedTool {
  /** The tool's own name. One that has none goes by its key in the map of tools. */
  name?: string;
  /** The user's own function, where the SDK shows it. */
  code?: object;
  /** It has no code in this process, so `wrap` gives it back as it is. */
  runsElsewhere?: boolean;
  /** Gives a tool of the same kind whose every call goes through `call`. The original is left as it is. */
  wrap(call: CallTool): unknown;
}

/** Gives undefined for a value that is not of its kind. */
export type Adapter = (tool: unknown) => AdaptedTool | undefined;
