// How a step fails, and how a failing job comes to its end.

import type { Failure } from '../language/failure.js';
import type { NewEventOf } from './ledger/events.js';
import { writeState } from './ledger/results.js';
import { getStep, isFrozen, type JobState, type StepState } from './ledger/state.js';
import { type RecordMove, record } from './move.js';
import { isDone } from './steps/decide-step.js';
import { undoOrEnd } from './undo/ending.js';

export function stepFailed(
  step: StepState,
  failure: Failure,
  fatal?: boolean,
  relatedJob?: string,
): NewEventOf<'step.ended'> {
  // Rule: an open doubt fails the whole job, whatever `onFailure` says.
  const isUnknown = writeState(step) === 'unknown';
  return {
    type: 'step.ended',
    step: step.id,
    status: 'failed',
    failure,
    fatal: fatal || isUnknown || undefined,
    relatedJob,
  };
}

export function isFailing({ fatal, planner }: JobState): boolean {
  return fatal.length > 0 || planner?.failure !== undefined;
}

/** Called once nothing is in flight. It starts nothing new, and keeps what the other items achieved. */
export function windDown(state: JobState): RecordMove {
  const done = state.active.map((id) => getStep(state, id)).find((step) => isFrozen(step) && isDone(step));
  if (done) return record({ type: 'step.ended', step: done.id, status: 'succeeded' });

  const { recovering, failure: plannerFailure, lastFailure } = state.planner ?? {};
  if (plannerFailure && recovering !== undefined) {
    const message = `${plannerFailure.message}; the planner was to recover from: ${lastFailure}`;
    return record(stepFailed(getStep(state, recovering), { class: plannerFailure.class, message }, true));
  }

  const step = state.fatal[0] === undefined ? undefined : getStep(state, state.fatal[0]);
  const cause = step?.failure ?? (plannerFailure as Failure);
  const failure = step ? { class: cause.class, message: `step ${step.id}: ${cause.message}` } : cause;
  return record(undoOrEnd(state, { status: 'failed', failure }));
}
