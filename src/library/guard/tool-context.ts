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

interface Running {
  tool: string;
  context: ToolContext;
  /** The guarded tool that called this one. */
  outer?: Running;
  hasSettled?: boolean;
}

const runs = new AsyncLocalStorage<Running>();

export async function runInContext(tool: string, context: ToolContext, start: () => unknown): Promise<unknown> {
  const running: Running = { tool, context, outer: runs.getStore() };
  try {
    return await runs.run(running, start);
  } finally {
    running.hasSettled = true;
    running.outer = undefined;
  }
}

/** Whether the code that asks was called by a run of that tool which is still under way. */
export function isWithinTool(tool: string): boolean {
  for (let run = runs.getStore(); run; run = run.outer) if (run.tool === tool && !run.hasSettled) return true;
  return false;
}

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
  const context = runs.getStore()?.context;
  if (!context) throw new BywayError('bad_input', 'toolContext() works only inside a tool that `guard` is running');
  return context;
}
