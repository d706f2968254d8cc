import { type FailureClass, failureClasses } from '../language/failure.js';

/**
 * What a function route throws to classify its own failure. A write stays unknown unless it says `applied: false`.
 *
 * @example
 * ```ts
 * import { RouteError } from 'byway';
 *
 * export function placeOrder({ count }: { count: number }) {
 *   if (count > 10) throw new RouteError('transient', 'too few in stock', { applied: false });
 *   return { ordered: count };
 * }
 * ```
 */
export class RouteError extends Error {
  override readonly name = 'RouteError';
  readonly class: FailureClass;
  readonly applied: boolean | undefined;

  constructor(failureClass: FailureClass, message: string, options?: ErrorOptions & { applied?: boolean }) {
    super(message, options);
    this.class = failureClass;
    this.applied = options?.applied;
  }
}

/** It goes by the name too, since the user's code may have its class from another copy of Byway. */
export function isRouteError(error: unknown): error is RouteError {
  const isNamedSo = error instanceof RouteError || (error instanceof Error && error.name === 'RouteError');
  return isNamedSo && failureClasses.includes((error as RouteError).class);
}
