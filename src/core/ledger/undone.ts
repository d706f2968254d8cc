// What the ledger says of a job's writes and their undos.
import { isUndoId, toUndoId, toWriteId } from '../../language/undo.js';
import { listPossibleSends, mayHaveWritten, writeState } from './results.js';
import { type Attempt, findStep, type JobState, type StepState, splitId } from './state.js';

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

/** The job's own write steps in the order in which they were made, which a rewind can make another than the listed one. */
export function listWriteSteps(state: JobState): StepState[] {
  // A batch that was stopped by another job's writes has no contract, and undo must come to it all the same.
  const isWrite = ({ contract, relatedJob }: StepState): boolean =>
    contract ? contract.effect === 'write' : relatedJob !== undefined;
  const writes = inDeclaredOrder(state).filter((step) => isWrite(step) && !isUndoId(step.id));
  if (state.rewinds === 0) return writes;
  const turnOf = (step: StepState): number => listPossibleSends(step).at(-1)?.number ?? (step.frozenAfter ?? 0) - 0.5;
  return writes.sort((a, b) => turnOf(a) - turnOf(b));
}

/** The step sent nothing, since another job has made such a write or may have. A provider's own 409 is not that. */
export function hasMetOtherWrite(step: StepState): boolean {
  const { failure, relatedJob, attempts, firstAttemptSinceRetry } = step;
  if (!failure || writeState(step) !== undefined) return false;
  const isRefusal = ({ verdict }: Attempt): boolean =>
    verdict?.outcome === 'failed' && verdict.failure.class === failure.class;
  return (
    relatedJob !== undefined ||
    (failure.class === 'state_conflict' && !attempts.slice(firstAttemptSinceRetry).some(isRefusal))
  );
}

/** What a `retry` does anew: the first write that is undone and all after it, but for writes that were made before any such. */
export function listStepsToRedo(state: JobState): StepState[] {
  const steps = inDeclaredOrder(state).filter(({ id }) => !isUndoId(id));
  const first = steps.findIndex((step) => isUndone(state, step));
  if (first < 0) return [];
  const writes = listWriteSteps(state);
  const older = new Set(
    writes
      .slice(
        0,
        writes.findIndex((step) => isUndone(state, step)),
      )
      .filter(mayHaveWritten),
  );
  return steps.slice(first).filter((step) => !older.has(step));
}

/** A lost driver's late reply can put a write in doubt again after undo has gone past it. */
export const findUnknownToRedo = (state: JobState): StepState | undefined =>
  listStepsToRedo(state).find((step) => writeState(step) === 'unknown');
