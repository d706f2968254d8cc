// What stands between `guard` and one kind of tool, such as a plain function or a tool of an agent SDK.
import type { GuardError } from './guard-error.js';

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
  /** It has no code in this process, so `wrap` gives it back as it is. */
  runsElsewhere?: boolean;
  /** Gives a tool of the same kind whose every call goes through `call`. The original is left as it is. */
  wrap(call: CallTool): unknown;
}

/** Gives undefined for a value that is not of its kind. */
export type Adapter = (tool: unknown) => AdaptedTool | undefined;
