// The steps that hand out a job's callbacks: whose address still leads somewhere, and whose never went out.
import { memoize } from '../../base/memoize.js';
import { listCallbacks } from '../../language/callbacks.js';
import type { Job } from '../../language/job.js';
import { mayHaveWritten } from './results.js';
import { findStep, type JobState, type StepState, splitId } from './state.js';

/** The step whose callback a signal came by, or the one that has taken its write as already done since a `retry`. */
export function findSender({ steps, created }: JobState, from: string): StepState | undefined {
  return steps.find(
    ({ key, alreadyDone }) => key === from || (alreadyDone?.job === created.id && alreadyDone.key === from),
  );
}

/**
 * The `$key`s of the writes whose callbacks still count. A write that stands under its step's `key` is not sent again
 * when the step is done anew, so the address that it was sent with stays the only one.
 */
export function listSenderKeys({ steps, undoneSteps = [] }: JobState): Set<string> {
  const held = undoneSteps.flatMap(({ step, undone }) =>
    !undone && step.contract?.key !== undefined && mayHaveWritten(step) ? step : [],
  );
  return new Set([...steps, ...held].flatMap(({ key }) => key ?? []));
}

/** By the id of a declared `wait`, the steps before it that use the callback of its signal. */
const indexSenders = memoize(({ steps }: Job) => {
  const listBefore = (index: number, signal: string): string[] =>
    steps.slice(0, index).flatMap(({ id, input }) => (listCallbacks(input).includes(signal) ? id : []));
  return new Map(steps.map(({ id, wait }, index) => [id, wait?.signal ? listBefore(index, wait.signal) : []]));
});

/** The step was to hand out an address, and nobody got it. A read that failed may have passed it on. */
function hasWithheld({ created }: JobState, { status, contract, attempts, alreadyDone }: StepState): boolean {
  if (alreadyDone) return alreadyDone.job !== created.id && contract?.callbacks !== undefined;
  return status === 'failed' && (contract?.effect === 'write' || attempts.length === 0);
}

/**
 * Gives a step that withheld the callback for which `wait` waits, if no other step has handed it out. A step that was
 * skipped withheld nothing, since its author then expects the signal by another way.
 */
export function findMissingSender(state: JobState, wait: StepState): StepState | undefined {
  const { name, index } = splitId(wait.id);
  const names = indexSenders(state.created.job).get(name) ?? [];
  if (names.length === 0) return undefined;
  const runs =
    index === undefined
      ? state.steps.filter(({ id }) => names.includes(splitId(id).name))
      : names.flatMap((sender) => findStep(state, `${sender}[${index}]`) ?? findStep(state, sender) ?? []);
  const senders = runs.filter(({ status }) => status !== 'skipped');
  return senders.every((step) => hasWithheld(state, step)) ? senders[0] : undefined;
}
