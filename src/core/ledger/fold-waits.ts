// How signals and `wait` steps change a job's state. A part of the fold.
import type { EventOf, JobEvent } from './events.js';
import { listSenderKeys } from './senders.js';
import { getStep, hasEnded, hasResult, type JobState, type KeptSignal, recordKey, type StepState } from './state.js';

export type SignalEvent = EventOf<'signal.received' | 'signal.taken' | 'signal.ignored'>;

/** These come from outside at any time, and are no sign that the job has moved. */
export const isSignalEvent = (event: JobEvent): event is SignalEvent => event.type.startsWith('signal.');

function getSignal({ signals }: JobState, number: number): KeptSignal {
  const signal = signals?.findLast((one) => one.number === number);
  if (!signal) throw new Error(`the ledger has no signal ${number}`);
  return signal;
}

export function applySignal(state: JobState, event: SignalEvent): void {
  if (event.type === 'signal.received') {
    const { type, signal: number, ...fields } = event;
    state.signals ??= [];
    state.signals.push({ ...fields, number, problems: {} });
    return;
  }
  const signal = getSignal(state, event.signal);
  if (event.type === 'signal.ignored') {
    signal.problems[recordKey(event.step)] = event.problem;
    return;
  }
  signal.isTaken = true;
  const { output = signal.data, at } = event;
  getStep(state, event.step).signal = { number: signal.number, at, output, redacted: signal.redacted };
}

/** A step that a mend begins anew keeps the time that it has waited. */
export function beginWaiting(step: StepState, at: number): void {
  step.waitingSince = step.contract?.wait ? (step.waitingSince ?? at) : undefined;
}

/** A sender does not send twice, so the signal of a step that a mend takes back is offered again. */
export function releaseSignal(state: JobState, step: StepState): void {
  if (step.signal) getSignal(state, step.signal.number).isTaken = undefined;
  step.signal = undefined;
  if (step.status !== 'running') step.waitingSince = undefined;
}

/** Called before a `retry` changes the state. What failed a check may pass now, and a signal gets its whole time again. */
export function retryWaits(state: JobState): void {
  state.lastQuestion = undefined;
  for (const signal of state.signals ?? []) signal.problems = {};
  for (const step of hasEnded(state) ? state.steps : []) {
    if (step.contract?.wait?.signal !== undefined && !hasResult(step)) step.waitingSince = undefined;
  }
}

/** What came for the declared steps `anew` was about writes that are undone, and an equal signal must count again. */
export function forgetSignals(state: JobState, anew: string[]): void {
  const names = state.created.job.steps.filter(({ id }) => anew.includes(id)).map(({ wait }) => wait?.signal);
  // One that came by the callback of a write that stands is still true, and is not sent again.
  const standing = listSenderKeys(state);
  state.signals &&= state.signals.filter(
    ({ name, isTaken, from = '' }) => isTaken || standing.has(from) || !names.includes(name),
  );
}
