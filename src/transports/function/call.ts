// Calls a route's function and says how that ended, in a form that can pass between processes.
import { messageOf } from '../../base/errors.js';
import type { Json, JsonObject } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
import { refuseLoss, refuseUnfinished } from '../../base/returned.js';
import type { FailureClass } from '../../language/failure.js';
import { isRouteError } from '../../replies/route-error.js';
import type { RouteContext, RouteFunction } from './definition.js';

export type Ending =
  | { kind: 'returned'; body: Json }
  /** It returned, and this is why its result cannot be stored. */
  | { kind: 'unstorable'; cause: string }
  | { kind: 'threw'; message: string; class?: FailureClass; mayHaveApplied: boolean }
  /** It was never called. */
  | { kind: 'uncalled'; message: string; class: FailureClass }
  /** It was called, and nothing came back. */
  | { kind: 'lost'; message: string; timedOut?: boolean };

/** A call of a function that a route names as `FILE#EXPORT`. */
export interface ModuleCall {
  reference: string;
  input: JsonObject;
  key: string;
  secret?: string;
  isWrite: boolean;
  deadline: number;
}

function toEnding(value: unknown): Ending {
  try {
    const text = JSON.stringify(value ?? null, refuseLoss);
    if (Buffer.byteLength(text) > LIMITS.responseBytes) return { kind: 'unstorable', cause: 'it is over 64 MB' };
    return { kind: 'returned', body: JSON.parse(text) };
  } catch (error) {
    return { kind: 'unstorable', cause: `it is not JSON: ${messageOf(error)}` };
  }
}

export async function callFunction(run: RouteFunction, input: JsonObject, context: RouteContext): Promise<Ending> {
  try {
    const result = await run(input, context);
    refuseUnfinished(result);
    return toEnding(result);
  } catch (error) {
    const message = messageOf(error);
    if (!isRouteError(error)) return { kind: 'threw', message, mayHaveApplied: true };
    return { kind: 'threw', message, class: error.class, mayHaveApplied: error.applied !== false };
  }
}
