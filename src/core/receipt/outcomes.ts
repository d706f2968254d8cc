// What became of an item or a step, in the five words of a report.
import { writeState } from '../ledger/results.js';
import type { JobState, StepState } from '../ledger/state.js';
import { findUndo, isUndone } from '../ledger/undone.js';

/** Of a row that several steps work on, the report has the first of these that any of them has. */
const OUTCOMES = ['unknown', 'failed', 'applied', 'already done', 'skipped'] as const;

export interface Outcome {
  outcome: (typeof OUTCOMES)[number];
  detail: string;
  /** The job has not come to it. */
  isPending?: boolean;
}

export function describeNotSent({ status }: JobState): Outcome {
  const why = { running: 'yet', waiting: 'yet, as the job waits', cancelled: 'before the job was cancelled' };
  const detail = status === 'failed' || status === 'succeeded' ? 'as the batch was stopped' : why[status];
  return { outcome: 'skipped', detail: `not sent ${detail}`, isPending: true };
}

/** What its write did comes before how the item ended: one that has failed may have moved money all the same. */
export function describeOutcome(state: JobState, run: StepState | undefined): Outcome {
  if (!run) return describeNotSent(state);
  const write = writeState(run);
  const detail = run.failure?.message ?? '';
  if (write === 'unknown') return { outcome: 'unknown', detail: 'it may or may not have been applied' };
  const undo = findUndo(state, run);
  if (write && undo && writeState(undo) === 'unknown')
    return { outcome: 'unknown', detail: 'it was applied, and may or may not have been undone' };
  if (write && isUndone(state, run)) return { outcome: 'failed', detail: 'it was applied, and then undone' };
  if (write) return { outcome: 'applied', detail };
  if (run.alreadyDone) return { outcome: 'already done', detail: `by job ${run.alreadyDone.job}` };
  if (run.status === 'failed') return { outcome: 'failed', detail };
  if (run.status === 'succeeded') return { outcome: 'applied', detail: '' };
  if (run.status !== 'skipped') return describeNotSent(state);
  return { outcome: 'skipped', detail: detail || `passed over by ${run.skippedBy ?? "the step's `if`"}` };
}

export function combineOutcomes(parts: (Outcome & { step: string })[]): Outcome {
  // A row is not done while one of its writes is still to come.
  const words = parts.some(({ isPending }) => isPending) ? (['unknown', 'failed'] as const) : OUTCOMES;
  const outcome = words.find((word) => parts.some((part) => part.outcome === word)) ?? 'skipped';
  const [first] = parts;
  if (parts.every((part) => part.outcome === outcome && part.detail === first?.detail))
    return { outcome, detail: first?.detail ?? '' };
  const described = parts.map((part) => `${part.step}: ${part.outcome}${part.detail && ` (${part.detail})`}`);
  return { outcome, detail: described.join('; ') };
}
