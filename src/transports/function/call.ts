// Calls a route's function and says how that ended, in a form that can pass between processes.
import { messageOf } from '../../base/errors.js';
import type { Json, JsonObject } from '../../base/json.js';
import { LIMITS } from '../../base/limits.js';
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

/** `JSON.stringify` would silently turn these values into null or `{}`. */
function refuseLoss(key: string, value: unknown): unknown {
  const place = key === '' ? 'it is' : `its "${key}" holds`;
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`${place} ${value}`);
  if (typeof value === 'bigint') throw new Error(`${place} a BigInt`);
  if (key === '' && (typeof value === 'function' || typeof value === 'symbol'))
    throw new Error(`it is a ${typeof value}`);
  const type = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (['Map', 'Set', 'Promise', 'Response'].includes(type)) throw new Error(`${place} a ${type}`);
  return value;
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
    return toEnding(await run(input, context));
  } catch (error) {
    const message = messageOf(error);
    if (!isRouteError(error)) return { kind: 'threw', message, mayHaveApplied: true };
    return { kind: 'threw', message, class: error.class, mayHaveApplied: error.applied !== false };
  }
}
