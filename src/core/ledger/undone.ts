// What the ledger says of a job's writes and their undos.
import { isUndoId, toUndoId, toWriteId } from '../../language/undo.js';
import { mayHaveWritten, writeState } from './results.js';
import { findStep, type JobState, type StepState, splitId } from './state.js';

export const findUndo = (state: JobState, write: StepState): StepState | undefined =>
  findStep(state, toUndoId(write.id));

/** The write that the step `id` takes back, if it is an undo. */
export const findUndoneWrite = (state: JobState, id: string | undefined): StepState | undefined =>
  id !== undefined && isUndoId(id) ? findStep(state, toWriteId(id)) : undefined;

export function isUndone(state: JobState, write: StepState): boolean {
  const undo = findUndo(state, write);
  return undo !== undefined && writeState(undo) === 'applied';
}

/** The step has changed something outside the job, or may have, and nothing has taken that back. */
export function mayStand(state: JobState, step: StepState): boolean {
  if (!mayHaveWritten(step)) return false;
  return isUndoId(step.id) ? writeState(step) !== 'applied' : !isUndone(state, step);
}

export const hasStandingWrite = (state: JobState): boolean =>
  state.steps.some((step) => mayStand(state, step)) || (state.undoneSteps ?? []).some(({ stands }) => stands);

/** The steps as the job lists them, whenever each began. Undos come last, in the order in which they began. */
export function inDeclaredOrder({ steps, rewinds, created }: JobState): StepState[] {
  if (rewinds === 0) return steps;
  const places = new Map(created.job.steps.map(({ id }, index) => [id, index]));
  const placeOf = ({ id }: StepState): number => places.get(splitId(id).name) ?? places.size;
  const indexOf = ({ id }: StepState): number => (isUndoId(id) ? 0 : (splitId(id).index ?? -1));
  return steps.toSorted((a, b) => placeOf(a) - placeOf(b) || indexOf(a) - indexOf(b));
}

/** The job's own write steps, in their order. */
export const listWriteSteps = (state: JobState): StepState[] =>
  inDeclaredOrder(state).filter(({ id, contract }) => contract?.effect === 'write' && !isUndoId(id));

/** What a `retry` does anew: the first write that is undone, and every step and item after it. */
export function listStepsToRedo(state: JobState): StepState[] {
  const steps = inDeclaredOrder(state).filter(({ id }) => !isUndoId(id));
  const first = steps.findIndex((step) => isUndone(state, step));
  return first < 0 ? [] : steps.slice(first);
}
