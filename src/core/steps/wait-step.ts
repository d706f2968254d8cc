// What a `wait` step needs next. All its items wait at once, and are decided together.
import { duration } from '../../base/duration.js';
import type { Failure } from '../../language/failure.js';
import { findAwaiting, findDueTime, findUnjudgedSignal } from '../ledger/awaiting.js';
import type { NewEvent } from '../ledger/events.js';
import { findMissingSender } from '../ledger/senders.js';
import { currentStep, getStep, type JobState, recordKey, type StepState, splitId } from '../ledger/state.js';
import { type Decision, record } from '../move.js';
import { judgeSignal } from '../signals/match.js';
import { stepFailed } from '../wind-down.js';
import type { World } from '../world.js';

/** Each decision goes through all the items, so those that are due end together, as many as fit in a commit. */
const MOST_ENDED_AT_ONCE = 250;

function describeMissingSignal({ signals = [] }: JobState, { id, contract }: StepState): Failure {
  const { signal, maxSeconds = 0 } = contract?.wait ?? {};
  const key = recordKey(splitId(id).name);
  const missing = `no signal "${signal}" counted within ${duration(maxSeconds * 1000)} (wait.maxSeconds)`;
  // What did not count for a list of items need not have been meant for this one.
  const last = splitId(id).index === undefined ? signals.findLast(({ problems }) => problems[key]) : undefined;
  return { class: 'budget', message: last ? `${missing}; of the last that came, ${last.problems[key]}` : missing };
}

function describeMissingSender({ id, alreadyDone }: StepState): Failure {
  const cause = alreadyDone
    ? `took the write of job ${alreadyDone.job} as already done, and the callback goes to that job`
    : 'failed';
  return { class: 'state_conflict', message: `nobody has the address of its callback, because step ${id} ${cause}` };
}

function listEndings(state: JobState, now: number): NewEvent[] {
  const steps = state.active.map((id) => getStep(state, id));
  const isDue = (step: StepState): boolean => findDueTime(step) <= now;
  const done = steps.filter((step) => step.signal || (step.contract?.wait?.signal === undefined && isDue(step)));
  if (done.length > 0)
    return done.slice(0, MOST_ENDED_AT_ONCE).map(({ id }) => ({ type: 'step.ended', step: id, status: 'succeeded' }));
  const isFatal = currentStep(state)?.onFailure === 'fail';
  const missed = steps.filter((step) => isDue(step) || findMissingSender(state, step));
  return missed.slice(0, isFatal ? 1 : MOST_ENDED_AT_ONCE).map((step) => {
    const sender = findMissingSender(state, step);
    const failure = sender ? describeMissingSender(sender) : describeMissingSignal(state, step);
    return stepFailed(step, failure, isFatal, sender?.alreadyDone?.job);
  });
}

/** `step` is the step, or one of its items. They have all begun. */
export async function decideWait(state: JobState, world: World, step: StepState): Promise<Decision> {
  const signal = findUnjudgedSignal(state, step);
  if (signal) return record(await judgeSignal(state, world, splitId(step.id).name, signal));
  const endings = listEndings(state, world.now);
  if (endings.length > 0) return record(...endings);
  return { kind: 'await', forSignal: step.contract?.wait?.signal !== undefined, until: findAwaiting(state)?.until };
}
