// What a guarded tool can learn of the call that it is in, without a change to its arguments.
import { AsyncLocalStorage } from 'node:async_hooks';
import { BywayError } from '../../base/errors.js';

/** What {@link toolContext} gives, and the second argument of a tool's `confirm`. */
export interface ToolContext {
  /** The same for every try of one write. Pass it to the provider as an idempotency key. */
  readonly key: string;
  /** Aborts at the tool's timeout, and when its caller gives the call up. */
  readonly signal: AbortSignal;
}

export const contexts = new AsyncLocalStorage<ToolContext>();

/**
 * Gives the idempotency key and the abort signal of the guarded call that is running.
 *
 * @example
 * ```ts
 * import { toolContext } from 'byway';
 *
 * export async function refund({ order }: { order: string }) {
 *   const { key, signal } = toolContext();
 *   const headers = { 'idempotency-key': key };
 *   return (await fetch(`https://pay.example/orders/${order}/refunds`, { method: 'POST', headers, signal })).json();
 * }
 * ```
 */
export function toolContext(): ToolContext {
  const context = contexts.getStore();
  if (!context) throw new BywayError('bad_input', 'toolContext() works only inside a tool that `guard` is running');
  return context;
}
