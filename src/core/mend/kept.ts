// What a job that was rewound keeps.
import { mayHaveWritten } from '../ledger/results.js';
import { hasResult, type JobState, type StepState, splitId } from '../ledger/state.js';

/** Whether a step that began before the job was mended keeps its contract and its result. */
export function isKept({ rewind }: JobState, step: StepState | undefined): boolean {
  if (!step?.pendingAfterRewind) return false;
  // Rule: a mend keeps a write that was applied, or may have been.
  if (mayHaveWritten(step)) return true;
  if (step.isForgotten) return false;
  // A person's word to pass over an item holds for as long as the item is in the list.
  if (step.status === 'skipped' && step.skippedBy !== undefined) return true;
  return hasResult(step) && !rewind?.redo.includes(splitId(step.id).name);
}
