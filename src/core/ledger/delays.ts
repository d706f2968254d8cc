// The times in which a running job does nothing: a step waits for a set time, or nothing drives the job.
import { findWaitStep } from './awaiting.js';
import type { EventOf } from './events.js';
import { type Delay, findStep, getStep, type JobState, type StepState } from './state.js';

/** A shorter wait is neither stored nor shown. */
export const NOTICEABLE_MS = 1000;

export const isNewDelay = (step: StepState, until: number, now: number): boolean =>
  until - now >= NOTICEABLE_MS && step.delay?.until !== until;

export function applyDelay(state: JobState, { step: id, until, reason, queued, at }: EventOf<'job.delayed'>): void {
  if (id === undefined) state.plannerDelay = { until, reason };
  // A mend may have removed the step while a lost driver was still at work on it.
  const step = id === undefined ? undefined : findStep(state, id);
  if (!step) return;
  step.delay = { until, reason, queued };
  if (queued) step.queuedAt ??= at;
}

/** Of the delays that had not passed at the job's last event, the one that ends first. */
export function findJobDelay(state: JobState): (Delay & { step?: string }) | undefined {
  if (state.status !== 'running') return undefined;
  const isAhead = (delay: Delay | undefined): delay is Delay => delay !== undefined && delay.until > state.updatedAt;
  let first: (Delay & { step?: string }) | undefined = isAhead(state.plannerDelay) ? state.plannerDelay : undefined;
  for (const step of state.active) {
    const { delay } = getStep(state, step);
    if (isAhead(delay) && !(first && first.until <= delay.until)) first = { ...delay, step };
  }
  return first;
}

/** For how long the job has had work to do and has not moved. */
export function measureIdleTime(state: JobState, now: number, since = 0): number {
  if (state.status !== 'running' || findWaitStep(state)) return 0;
  return Math.max(0, now - Math.max(since, state.updatedAt, findJobDelay(state)?.until ?? 0));
}
