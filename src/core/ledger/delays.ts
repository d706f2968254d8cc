// The times in which a running job does nothing: a step waits for a set time, or nothing drives the job.
import type { EventOf } from './events.js';
import { getStep, type JobState, type StepState } from './state.js';

export type Delay = NonNullable<StepState['delay']>;

/** A shorter wait is neither stored nor shown. */
export const NOTICEABLE_MS = 1000;

export const isNewDelay = (step: StepState, until: number, now: number): boolean =>
  until - now >= NOTICEABLE_MS && step.delay?.until !== until;

/** `step` is missing if a mend removed it while a lost driver was still at work. */
export function delayStep(step: StepState | undefined, { until, reason, queued, at }: EventOf<'step.delayed'>): void {
  if (!step) return;
  step.delay = { until, reason, queued };
  if (queued) step.queuedAt ??= at;
}

/** Of the delays of the steps that are under way, the one that ends first. */
export function findJobDelay(state: JobState): (Delay & { step: string }) | undefined {
  if (state.status !== 'running') return undefined;
  let first: (Delay & { step: string }) | undefined;
  for (const step of state.active) {
    const { delay } = getStep(state, step);
    if (!delay || delay.until <= state.updatedAt) continue;
    if (!first || delay.until < first.until) first = { ...delay, step };
  }
  return first;
}

/** For how long the job has had work to do and has not moved. */
export function measureIdleTime(state: JobState, now: number, since = 0): number {
  if (state.status !== 'running') return 0;
  return Math.max(0, now - Math.max(since, state.updatedAt, findJobDelay(state)?.until ?? 0));
}
