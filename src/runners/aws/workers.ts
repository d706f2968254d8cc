// Which function or task does a piece of work, and whether there is time left for it.

import type { Work } from '../../engine/driving.js';
import { type Route, timeoutMs, traitsOf } from '../../language/route.js';
import { type Executor, FUNCTION_SECONDS } from './layout.js';

/** What a driver keeps back, after the longest that its work may take, to store the outcome. */
export const MARGIN_MS = 30_000;
/** Beyond the margin, a function needs time to start and to read the ledger before it can take on anything. */
export const LONGEST_IN_FUNCTION_MS = FUNCTION_SECONDS * 1000 - 4 * MARGIN_MS;

export function chooseRouteExecutor(route: Route): Executor {
  const { runsOn } = traitsOf(route);
  if (runsOn !== 'function') return runsOn;
  return timeoutMs(route) > LONGEST_IN_FUNCTION_MS ? 'tools' : 'advance';
}

export function chooseExecutor(work: Work): Executor {
  return work.kind === 'turn' ? 'reason' : chooseRouteExecutor(work.route);
}

export function fits(work: Work, deadline: number): boolean {
  return Date.now() + work.timeoutMs + MARGIN_MS < deadline;
}
