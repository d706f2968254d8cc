// What a driver tells its runner about a piece of work, so that the runner can say where it is done.
import type { PlannedAttempt, Turn } from '../core/move.js';
import { timeoutMs } from '../language/route.js';
import { transportKind } from './attempt.js';
import type { Work } from './driving.js';

const TURN_MS = 300_000;

export function describeWork(decision: PlannedAttempt | Turn, now: number): Work {
  if (decision.kind === 'turn') return { kind: 'turn', timeoutMs: TURN_MS };
  const { step, route, intent } = decision;
  // A takeover has only the time that is left, so it fits into the task that began the attempt.
  const longestMs = intent.takesOver ? Math.max(0, intent.deadline - now) : timeoutMs(route);
  return { kind: transportKind(decision), step, route, timeoutMs: longestMs };
}
